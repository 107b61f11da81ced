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

/** The part of the pulse that proves hearing. */
export interface Proof {
  epoch: number;
  /** The store time of the pulse before, and the hearing that it proved. Absent on a stream's first pulse. */
  previous?: { atMs: number; hearing: Hearing };
  /** A longer gap between two pulses is a deaf spell. */
  maxGapMs: number;
  /** The Lease bridge has been hearing since then. Absent while it is deaf, or where there is none. */
  bridgeSinceMs?: number;
}
type StoredProof = Proof & Position;

export const maxGapMs = (shortestGraceMs: number): number => Math.max(2_000, shortestGraceMs / 4);

/** Worked out from the two store times, so that a pulse which lay in a buffer cannot claim a hearing that it lacked. */
function provenHearing({ previous, atMs, seq, maxGapMs }: StoredProof): Hearing {
  const unbroken = previous !== undefined && atMs >= previous.atMs && atMs - previous.atMs <= maxGapMs;
  return unbroken ? previous.hearing : { sinceMs: atMs, sinceSeq: seq };
}

/** The hub's hearing at store time `nowMs`. Undefined when it is deaf. */
export function hearingAt(pulse: StoredProof | undefined, nowMs: number): Hearing | undefined {
  if (!pulse || Math.abs(nowMs - pulse.atMs) > pulse.maxGapMs) return undefined;
  const { sinceMs, sinceSeq } = provenHearing(pulse);
  return { sinceMs, sinceSeq, epoch: pulse.epoch };
}

/** What the next pulse says of this one. */
export const asPrevious = (pulse: StoredProof | undefined): Proof['previous'] =>
  pulse && { atMs: pulse.atMs, hearing: provenHearing(pulse) };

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
