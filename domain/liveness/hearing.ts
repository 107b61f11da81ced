import type { Beat, Position } from './beat.js';
import type { Policy } from './policy.js';
import type { Standing } from './standing.js';

/** The hub's doubt of itself: silence counts only while the hub can prove that it would have heard a beat. */

/** The start of the hub's present, unbroken spell of hearing. */
export interface Hearing {
  sinceMs: number;
  sinceSeq: number;
  /** Of the stream that `sinceSeq` is in. */
  epoch?: number;
}

/** A time without proof, and where hearing began again. Each cluster judges it by its own grace period. */
export interface Gap extends Hearing {
  lengthMs: number;
}

/** The part of the pulse that proves hearing. Its `hearing` and `bridgeSinceMs` are by the strictest measure. */
export interface Proof {
  epoch: number;
  /** The store time of the pulse before, and what it proved. Absent on a stream's first pulse. */
  previous?: { atMs: number; hearing: Hearing; gaps?: Gap[] };
  /** The longest gap that the cluster with the shortest grace period forgives. */
  maxGapMs: number;
  /** The Lease bridge has been hearing since then. Absent while it is deaf, or where there is none. */
  bridgeSinceMs?: number;
  bridge?: { heardAtMs: number; gaps: Gap[] };
  hub?: { defaults: Policy };
}
type StoredProof = Proof & Position;

const shortestGapMs = 2_000;
const endlessMs = 1e14;
const mostGaps = 12;

/** A longer gap is a deaf spell for a cluster with this grace period. */
export const maxGapMs = (graceMs: number): number => Math.max(shortestGapMs, graceMs / 4);

/** Only gaps that are longer than every later one can matter. If those are too many, the oldest two count as one. */
function withGap(gaps: Gap[], gap: Gap): Gap[] {
  const all = [...gaps.filter(({ lengthMs }) => lengthMs > gap.lengthMs), gap];
  const [, second = gap, ...rest] = all;
  return all.length > mostGaps ? [{ ...second, lengthMs: endlessMs }, ...rest] : all;
}

/** From the two store times, so that a pulse which lay in a buffer cannot claim a hearing that it lacked. */
const gapBeforeMs = ({ previous, atMs }: StoredProof): number =>
  previous && atMs >= previous.atMs ? atMs - previous.atMs : endlessMs;

function provenHearing(pulse: StoredProof, forgivenMs: number): Hearing {
  const { previous, atMs, seq } = pulse;
  if (!previous || gapBeforeMs(pulse) > forgivenMs) return { sinceMs: atMs, sinceSeq: seq };
  return previous.gaps?.findLast(({ lengthMs }) => lengthMs > forgivenMs) ?? previous.hearing;
}

/** The hearing at store time `nowMs`, for this grace period or else the hub's own. Undefined when the hub is deaf. */
export function hearingAt(
  pulse: StoredProof | undefined,
  nowMs: number,
  graceMs = pulse?.hub?.defaults.gracePeriodMs,
): Hearing | undefined {
  return hearingWithin(graceMs === undefined ? undefined : maxGapMs(graceMs), pulse, nowMs);
}

/** The hearing for the cluster with the shortest grace period. No other's changes before this does. */
export const strictestHearingAt = (pulse: StoredProof | undefined, nowMs: number): Hearing | undefined =>
  hearingWithin(undefined, pulse, nowMs);

function hearingWithin(gapMs: number | undefined, pulse: StoredProof | undefined, nowMs: number): Hearing | undefined {
  if (!pulse) return undefined;
  const forgivenMs = gapMs ?? pulse.maxGapMs;
  if (Math.abs(nowMs - pulse.atMs) > forgivenMs) return undefined;
  const { sinceMs, sinceSeq } = provenHearing(pulse, forgivenMs);
  return { sinceMs, sinceSeq, epoch: pulse.epoch };
}

/** What the next pulse says of this one. */
export function asPrevious(pulse: StoredProof | undefined): Proof['previous'] {
  if (!pulse) return undefined;
  const { previous, atMs, seq } = pulse;
  const { sinceMs, sinceSeq } = provenHearing(pulse, pulse.maxGapMs);
  const before = previous?.gaps ?? (previous ? [{ ...previous.hearing, lengthMs: endlessMs }] : []);
  const lengthMs = gapBeforeMs(pulse);
  const gaps = lengthMs > shortestGapMs ? withGap(before, { sinceMs: atMs, sinceSeq: seq, lengthMs }) : before;
  return { atMs, hearing: { sinceMs, sinceSeq }, gaps };
}

/** The next pulse's record of the bridge's gaps. One is noticed only after `maxGapMs`, so it is that much longer. */
export function nextBridge(last: StoredProof | undefined, sinceMs: number | undefined, nowMs: number): Proof['bridge'] {
  if (sinceMs === undefined) return last?.bridge;
  const { heardAtMs = Infinity, gaps = [] } = last?.bridge ?? {};
  if (last?.bridge && sinceMs === last.bridgeSinceMs) return { heardAtMs: nowMs, gaps };
  const lengthMs = last && nowMs >= heardAtMs ? nowMs - heardAtMs + last.maxGapMs + 1 : endlessMs;
  return { heardAtMs: nowMs, gaps: withGap(gaps, { sinceMs, sinceSeq: 0, lengthMs }) };
}

/** Since when the bridge has been hearing, for this grace period. Undefined while it is deaf. */
export function bridgeHearingSinceMs(pulse: Proof | undefined, graceMs: number): number | undefined {
  if (pulse?.bridgeSinceMs === undefined) return undefined;
  return pulse.bridge?.gaps.findLast(({ lengthMs }) => lengthMs > maxGapMs(graceMs))?.sinceMs ?? pulse.bridgeSinceMs;
}

/** Where a Lease may be a source, the API server is the hub's ear too: both it and the store must be hearing. */
export function withBridgeHearing(
  hearing: Hearing | undefined,
  bridgeSinceMs: number | undefined,
  policy: Policy,
  standing: Standing | undefined,
  beat: Beat | undefined,
): Hearing | undefined {
  const natsAlone = standing?.heard && !standing.viaLease && !beat?.viaLease;
  if (!policy.hasLease || natsAlone) return hearing;
  if (!hearing || bridgeSinceMs === undefined) return undefined;
  return { ...hearing, sinceMs: Math.max(hearing.sinceMs, bridgeSinceMs) };
}

/**
 * A Lease stops being a source only once the bridge has listened to it in vain for G. Otherwise an outage of the API
 * server would leave a cluster that runs both agents to be judged by its NATS agent alone.
 */
export function keepingLease(
  beat: Beat | undefined,
  standing: Standing | undefined,
  bridgeSinceMs: number | undefined,
  graceMs: number,
): Beat | undefined {
  if (!beat || beat.viaLease || !standing?.viaLease) return beat;
  return beat.atMs - (bridgeSinceMs ?? Infinity) >= graceMs ? beat : { ...beat, viaLease: true };
}
