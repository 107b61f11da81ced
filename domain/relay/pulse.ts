import { groupOf, type Incidents } from '../eviction/incident.js';
import type { Position } from '../liveness/beat.js';
import type { Proof } from '../liveness/hearing.js';
import type { Policy } from '../liveness/policy.js';

export const pulsePeriodMs = 1_000;
export const takeoverAfterMs = 3_000;

/** Until when evictions are stopped, for the fleet and each group. Format 1 decides by it, and this release shows it. */
export interface Brakes {
  fleetUntilMs?: number;
  groups: { name: string; untilMs: number }[];
}

/** The relay's lock, its proof that it keeps up, and the hub's proof that it can hear. */
export interface Pulse extends Proof {
  version: 1;
  holder: string;
  /** `ailing`: the holder cannot do its work, and a replica that can may take over. `released`: any may. */
  tenure: 'held' | 'ailing' | 'released';
  brakes: Brakes;
  /** Absent from a pulse of format 1. */
  incidents?: Incidents;
  hub?: HubFacts;
}

/** How the hub is set up. Commands read cluster objects by it, and replicas its mode and grace period. */
export interface HubFacts {
  platform: string;
  defaults: Policy;
  brakeGroupLabel: string;
  witnessSecretNamespaces?: string[];
  argocdNamespace?: string;
  argocdSkip?: boolean;
  publishClusterProfiles?: string;
  mirrorLeases: boolean;
  manageLifecycle: boolean;
  guard?: boolean;
  judgePush?: boolean;
  temporalUiUrl?: string;
}

export type StoredPulse = Pulse & Pick<Position, 'seq' | 'atMs'>;

/** Whether `replica`, which has read the store up to date, should try to write the next pulse now. */
export function shouldPulse(pulse: StoredPulse | undefined, replica: string, able: boolean, nowMs: number): boolean {
  if (!pulse || pulse.tenure === 'released') return true;
  const ageMs = Math.abs(nowMs - pulse.atMs);
  if (pulse.holder === replica) return ageMs >= pulsePeriodMs;
  return ageMs >= takeoverAfterMs || (pulse.tenure === 'ailing' && able);
}

/** The scopes of the open incidents as brakes, each of which outlasts this pulse by a grace period. */
export function brakesOf({ open }: Incidents, untilMs: number): Brakes {
  const scoped = open.filter(({ membersOnly }) => !membersOnly);
  const groups = new Set(scoped.flatMap(({ causes }) => causes.flatMap(({ group }) => group ?? [])));
  return {
    fleetUntilMs: scoped.some((each) => groupOf(each) === undefined) ? untilMs : undefined,
    groups: [...groups].map((name) => ({ name, untilMs })),
  };
}

/** The brakes that are on at store time `nowMs`. */
export const brakesAt = (brakes: Brakes | undefined, nowMs: number): { fleet: boolean; groups: string[] } => ({
  fleet: brakeOn(brakes, undefined, nowMs) === 'fleet',
  groups: brakes?.groups.filter(({ untilMs }) => nowMs < untilMs).map(({ name }) => name) ?? [],
});

export function brakeOn(
  brakes: Brakes | undefined,
  group: string | undefined,
  nowMs: number,
): 'fleet' | 'group' | undefined {
  if (nowMs < (brakes?.fleetUntilMs ?? -Infinity)) return 'fleet';
  return brakes?.groups.some(({ name, untilMs }) => name === group && nowMs < untilMs) ? 'group' : undefined;
}
