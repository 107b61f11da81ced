import type { Delay } from '../liveness/policy.js';
import { parseDuration } from '../text/duration.js';
import { outagesIn } from './availability.js';
import { type Outage, type Past, stillAnswered } from './past.js';
import type { Span } from './spans.js';

/** What other timings would have made of a fleet's own outages. Only longer ones: a shorter gap leaves no record. */

export interface Timing {
  gracePeriodMs: number;
  evictionDelayMs: Delay;
}

export interface Option extends Timing {
  /** Verdicts on clusters that came back. */
  verdicts: number;
  /** Evictions that fell due for clusters that came back. */
  evictions: number;
  /** What it costs with a cluster that really dies. */
  noticedLaterMs: number;
  evictedLaterMs: number;
}

export interface Advice {
  /** Outages that ended in recovery and whose length is known, of clusters that have the fleet's usual timings. */
  outages: number;
  /** Clusters that are left out, since they have timings of their own. */
  ownTimings: number;
  current: Option;
  recommended: Option;
  /** The clusters that the recommendation would have spared something, the most spared first. */
  spared: string[];
  /** Other grace periods with the present delay, and other delays with the recommended period. */
  gracePeriods: Option[];
  evictionDelays: Option[];
}

const adviceRules = {
  /** An outage longer than this many times a setting is a real one, which no setting should hide. */
  reach: { gracePeriod: 4, evictionDelay: 6 },
  /** A longer grace period slows every verdict, so it must spare at least this many, and this share of what it could. */
  fewestVerdicts: 3,
  share: 0.9,
} as const;

const roundTimes = '1s 2s 3s 5s 10s 15s 20s 30s 45s 1m 90s 2m 3m 5m 10m 15m 20m 30m 45m 1h 2h 3h 6h 12h 24h 48h 168h'
  .split(' ')
  .flatMap((text) => parseDuration(text) ?? []);
const longerThan = (ms: number, times: number): number[] =>
  roundTimes.filter((each) => each > ms && each <= ms * times);

/** When the verdict would have come. From the real one, so that a deaf spell or a slow hub delays both alike. */
function verdictMs({ verdict, heardAgainMs = Infinity, untilMs }: Outage, gracePeriodMs: number): number {
  if (verdict.verdict !== 'silent') return verdict.atMs;
  const atMs = verdict.atMs + gracePeriodMs - (verdict.settings?.gracePeriodMs ?? gracePeriodMs);
  // One that came back ill would have had its verdict for that.
  return heardAgainMs < untilMs ? Math.min(atMs, heardAgainMs) : atMs;
}

export function outcomeOf(
  outage: Outage,
  { gracePeriodMs, evictionDelayMs }: Timing,
): { verdict: boolean; eviction: boolean } {
  const atMs = verdictMs(outage, gracePeriodMs);
  const verdict = atMs < outage.untilMs || atMs <= outage.verdict.atMs;
  const due = evictionDelayMs !== 'never' && atMs + evictionDelayMs < outage.untilMs;
  return { verdict, eviction: due && !stillAnswered(outage) };
}

const timingOf = ({ latest: { settings } }: Past): string => `${settings?.gracePeriodMs} ${settings?.evictionDelayMs}`;

/** Undefined for an empty fleet. */
export function advise(pasts: Past[], period: Span): Advice | undefined {
  const counts = new Map<string, number>();
  for (const past of pasts) counts.set(timingOf(past), (counts.get(timingOf(past)) ?? 0) + 1);
  const [commonest] = [...counts].sort(([, a], [, b]) => b - a)[0] ?? [];
  const usual = pasts.filter((past) => timingOf(past) === commonest);
  const present = usual[0]?.latest.settings;
  if (!present) return undefined;
  const outages = usual
    .flatMap((past) => outagesIn(past, period))
    .filter(({ end, measured }) => end === 'recovered' && measured);

  const finite = (delay: Delay): number => (delay === 'never' ? 0 : delay);
  const option = (gracePeriodMs: number, evictionDelayMs: Delay): Option => {
    const outcomes = outages.map((outage) => outcomeOf(outage, { gracePeriodMs, evictionDelayMs }));
    const noticedLaterMs = gracePeriodMs - present.gracePeriodMs;
    const delayedMs = finite(evictionDelayMs) - finite(present.evictionDelayMs);
    return {
      gracePeriodMs,
      evictionDelayMs,
      verdicts: outcomes.filter(({ verdict }) => verdict).length,
      evictions: outcomes.filter(({ eviction }) => eviction).length,
      noticedLaterMs,
      evictedLaterMs: evictionDelayMs === 'never' ? 0 : noticedLaterMs + delayedMs,
    };
  };

  const { reach, fewestVerdicts, share } = adviceRules;
  const current = option(present.gracePeriodMs, present.evictionDelayMs);
  const gracePeriods = [
    current,
    ...longerThan(present.gracePeriodMs, reach.gracePeriod).map((ms) => option(ms, present.evictionDelayMs)),
  ];
  const sparedBy = (other = current): number => current.verdicts - other.verdicts;
  const enough = Math.max(fewestVerdicts, share * sparedBy(gracePeriods.at(-1)));
  const withGrace = gracePeriods.find((each) => sparedBy(each) >= enough) ?? current;

  // An eviction destroys data, so one that could have been spared is enough.
  const delayMs = finite(present.evictionDelayMs);
  const longer =
    present.evictionDelayMs === 'never'
      ? []
      : longerThan(delayMs, Infinity).filter(
          (ms) => ms <= reach.evictionDelay * Math.max(delayMs, present.gracePeriodMs),
        );
  const evictionDelays = [withGrace, ...longer.map((ms) => option(withGrace.gracePeriodMs, ms))];
  const recommended =
    evictionDelays.find(({ evictions }) => evictions === evictionDelays.at(-1)?.evictions) ?? withGrace;

  const spared = new Map<string, number>();
  for (const outage of outages) {
    const [before, after] = [outcomeOf(outage, current), outcomeOf(outage, recommended)];
    if (before.verdict !== after.verdict || before.eviction !== after.eviction)
      spared.set(outage.cluster, (spared.get(outage.cluster) ?? 0) + 1);
  }
  return {
    outages: outages.length,
    ownTimings: pasts.length - usual.length,
    current,
    recommended,
    spared: [...spared].sort(([, a], [, b]) => b - a).map(([cluster]) => cluster),
    gracePeriods,
    evictionDelays,
  };
}
