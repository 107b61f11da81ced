import type { Outage, Past } from './past.js';
import { lengthOf, type Span, touch, within } from './spans.js';

/** Time in which the hub was deaf, or in doubt, counts neither for a cluster nor against it. */
export interface Availability {
  /** The share of the known time in which it was Ready. Absent when none is known. */
  availability?: number;
  readyMs: number;
  downMs: number;
  unknownMs: number;
  outages: number;
  evictions: number;
  /** Of the outages that ended in recovery, and whose length is known. */
  timeToRecover?: { count: number; medianMs: number; p90Ms: number; longestMs: number };
}

export const outagesIn = ({ outages }: Past, period: Span): Outage[] =>
  outages.filter((outage) => touch(outage, period) && outage.untilMs > period.fromMs);

export const recoveryTimes = (outages: (Span & { end?: string; measured: boolean })[]): number[] =>
  outages
    .filter(({ end, measured }) => end === 'recovered' && measured)
    .map(({ fromMs, untilMs }) => untilMs - fromMs)
    .sort((a, b) => a - b);

/** The part of the period in which the cluster existed, as far as the journal knows. */
export function lifeIn({ records, spells }: Past, period: Span): Span[] {
  const verdicts = records.filter((record) => record.kind === 'verdict');
  const last = verdicts.at(-1);
  const fromMs = Math.min(verdicts[0]?.atMs ?? Infinity, spells[0]?.fromMs ?? Infinity);
  return within([period], { fromMs, untilMs: last?.verdict === 'deleted' ? last.atMs : Infinity });
}

/** Of one cluster, or of several together. */
export function availabilityOf(pasts: Past[], period: Span): Availability {
  let [readyMs, downMs, livedMs] = [0, 0, 0];
  for (const past of pasts) {
    const heard = within(past.heard, period);
    livedMs += lengthOf(lifeIn(past, period));
    for (const spell of past.spells) {
      if (spell.down) downMs += lengthOf(within(heard, spell));
      else readyMs += lengthOf(within(heard, spell));
    }
  }
  const outages = pasts.flatMap((past) => outagesIn(past, period));
  const times = recoveryTimes(outages);
  const rank = (share: number): number => times[Math.ceil(share * times.length) - 1] ?? 0;
  return {
    availability: readyMs + downMs > 0 ? readyMs / (readyMs + downMs) : undefined,
    readyMs,
    downMs,
    unknownMs: livedMs - readyMs - downMs,
    outages: outages.length,
    evictions: outages.filter(({ eviction }) => eviction && eviction.atMs >= period.fromMs).length,
    timeToRecover:
      times.length > 0 ? { count: times.length, medianMs: rank(0.5), p90Ms: rank(0.9), longestMs: rank(1) } : undefined,
  };
}

export const flapping = { outages: 3, withinMs: 24 * 3_600_000 } as const;

/** The most of these outages that began within any one day. */
export function mostInADay(outages: Span[]): number {
  let [first, most] = [0, 0];
  for (const [last, { fromMs }] of outages.entries()) {
    while (fromMs - (outages[first]?.fromMs ?? fromMs) >= flapping.withinMs) first += 1;
    most = Math.max(most, last - first + 1);
  }
  return most;
}
