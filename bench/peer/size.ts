export interface Trial {
  size: number;
  held: boolean;
  /** The share of the machine's cores that the servers and the agents used. */
  busyShare: number;
}

const mostTrials = 5;
const aimedShare = 0.9;
/** A step smaller than this is not worth a trial. */
const leastStep = 1.12;

/** The next size to try in the search for the largest fleet that holds. Undefined when the search is over. */
export function nextSize(trials: Trial[], most: number): number | undefined {
  const best = trials.filter(({ held }) => held).sort((a, b) => b.size - a.size)[0];
  const failed = Math.min(...trials.filter(({ held }) => !held).map(({ size }) => size));
  if (trials.length === 0) return Math.min(2_000, most);
  if (trials.length >= mostTrials) return undefined;
  if (!best) return failed >= 8 ? Math.floor(failed / 2) : undefined;

  // A busy server spends less on each request, so it is worth trying more even when the cores look full.
  const hoped = best.size * Math.max(aimedShare / best.busyShare, 1.2);
  const size = Math.floor(Math.min(failed < Infinity ? (best.size + failed) / 2 : hoped, most));
  return size >= best.size * leastStep ? size : undefined;
}
