import type { Position } from '../liveness/beat.js';
import type { Hearing } from '../liveness/evidence.js';
import type { Policy } from '../liveness/policy.js';

export const pulsePeriodMs = 1_000;
export const takeoverAfterMs = 3_000;

/** Until when evictions are stopped, in store time: for the whole fleet, and for each group. */
export interface Brakes {
  fleetUntilMs?: number;
  groups: { name: string; untilMs: number }[];
}

/** The relay's lock, its proof that it keeps up, and the hub's proof that it can hear. */
export interface Pulse {
  version: 1;
  holder: string;
  epoch: number;
  /** The store time of the pulse before, and the hearing that it proved. Absent on a stream's first pulse. */
  previous?: { atMs: number; hearing: Hearing };
  /** A longer gap between two pulses is a deaf spell. */
  maxGapMs: number;
  /** `ailing`: the holder cannot do its work, and a replica that can may take over. `released`: any may. */
  tenure: 'held' | 'ailing' | 'released';
  brakes: Brakes;
  /** The Lease bridge has been hearing since then. Absent while it is deaf, or where there is none. */
  bridgeSinceMs?: number;
  hub?: HubFacts;
}

/** How the hub is set up, so that operator commands read cluster objects as it does. */
export interface HubFacts {
  platform: string;
  defaults: Policy;
  brakeGroupLabel: string;
  mirrorLeases: boolean;
  manageLifecycle: boolean;
  temporalUiUrl?: string;
}

export type StoredPulse = Pulse & Pick<Position, 'seq' | 'atMs'>;

export const maxGapMs = (shortestGraceMs: number): number => Math.max(2_000, shortestGraceMs / 4);

/** Worked out from the two store times, so that a pulse which lay in a buffer cannot claim a hearing that it lacked. */
function provenHearing({ previous, atMs, seq, maxGapMs }: StoredPulse): Hearing {
  const unbroken = previous !== undefined && atMs >= previous.atMs && atMs - previous.atMs <= maxGapMs;
  return unbroken ? previous.hearing : { sinceMs: atMs, sinceSeq: seq };
}

/** The hub's hearing at store time `nowMs`. Undefined when it is deaf. */
export function hearingAt(pulse: StoredPulse | undefined, nowMs: number): Hearing | undefined {
  if (!pulse || Math.abs(nowMs - pulse.atMs) > pulse.maxGapMs) return undefined;
  const { sinceMs, sinceSeq } = provenHearing(pulse);
  return { sinceMs, sinceSeq, epoch: pulse.epoch };
}

/** What the next pulse says of this one. */
export const asPrevious = (pulse: StoredPulse | undefined): Pulse['previous'] =>
  pulse && { atMs: pulse.atMs, hearing: provenHearing(pulse) };

/** Whether `replica`, which has read the store up to date, should try to write the next pulse now. */
export function shouldPulse(pulse: StoredPulse | undefined, replica: string, able: boolean, nowMs: number): boolean {
  if (!pulse || pulse.tenure === 'released') return true;
  const ageMs = Math.abs(nowMs - pulse.atMs);
  if (pulse.holder === replica) return ageMs >= pulsePeriodMs;
  return ageMs >= takeoverAfterMs || (pulse.tenure === 'ailing' && able);
}

export function brakeOn(
  brakes: Brakes | undefined,
  group: string | undefined,
  nowMs: number,
): 'fleet' | 'group' | undefined {
  if (nowMs < (brakes?.fleetUntilMs ?? -Infinity)) return 'fleet';
  return brakes?.groups.some(({ name, untilMs }) => name === group && nowMs < untilMs) ? 'group' : undefined;
}
