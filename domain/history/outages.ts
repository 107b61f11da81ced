import { type Change, isEviction } from './changes.js';

/** From a verdict that ends Ready to the next Ready. Its times are those of the hub's verdicts. */
interface Outage {
  verdict: Change;
  eviction?: Change;
  /** Absent when the history ends first. */
  end?: Change;
}

function outagesOf(changes: Change[]): Outage[] {
  const outages: Outage[] = [];
  let open: Outage | undefined;
  for (const change of changes) {
    if (change.to === 'silent' || change.to === 'unhealthy') {
      if (!open) outages.push((open = { verdict: change }));
    } else if (isEviction(change)) {
      if (open) open.eviction ??= change;
    } else if (open) {
      open.end = change;
      open = undefined;
    }
  }
  return outages;
}

export interface Count {
  happened: number;
  avoided: number;
  added: number;
}

/** How two outcomes of the same evidence differ. An announced eviction counts as an eviction. */
export interface Difference {
  verdicts: Count;
  evictions: Count;
  /** For each outage that both notice, how much later the other does. Below zero when it is sooner. */
  noticedLaterMs: number[];
  /** The same for real deaths only: outages from which the cluster did not come back. */
  deathsNoticedLaterMs: number[];
  evictedLaterMs: number[];
}

export const noDifference = (): Difference => ({
  verdicts: { happened: 0, avoided: 0, added: 0 },
  evictions: { happened: 0, avoided: 0, added: 0 },
  noticedLaterMs: [],
  deathsNoticedLaterMs: [],
  evictedLaterMs: [],
});

const overlap = (a: Outage, b: Outage): boolean =>
  a.verdict.atMs <= (b.end?.atMs ?? Infinity) && b.verdict.atMs <= (a.end?.atMs ?? Infinity);

/** Adds the difference between one cluster's two outcomes to `sum`. What is only still ahead is put off, not avoided. */
export function addDifference(sum: Difference, actual: Change[], other: Change[]): Difference {
  const tally = (count: Count, was: Change | undefined, wouldBe: Change | undefined): number[] => {
    if (was && !was.ahead) count.happened += 1;
    if (was && !was.ahead && !wouldBe) count.avoided += 1;
    if (wouldBe && !wouldBe.ahead && !was) count.added += 1;
    return was && wouldBe && !(was.ahead && wouldBe.ahead) ? [wouldBe.atMs - was.atMs] : [];
  };

  const unmatched = new Set(outagesOf(other));
  for (const outage of outagesOf(actual)) {
    const twin = [...unmatched].find((each) => overlap(outage, each));
    if (twin) unmatched.delete(twin);
    const later = tally(sum.verdicts, outage.verdict, twin?.verdict);
    sum.noticedLaterMs.push(...later);
    if (outage.end?.to !== 'ready') sum.deathsNoticedLaterMs.push(...later);
    sum.evictedLaterMs.push(...tally(sum.evictions, outage.eviction, twin?.eviction));
  }
  for (const outage of unmatched) {
    tally(sum.verdicts, undefined, outage.verdict);
    tally(sum.evictions, undefined, outage.eviction);
  }
  return sum;
}
