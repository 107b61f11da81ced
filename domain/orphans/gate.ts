import type { BrakeThreshold } from '../eviction/brake.js';
import { gate } from '../eviction/gate.js';
import type { Cluster, Delay } from '../liveness/policy.js';
import { type Wait, waits } from '../text/orphan-waits.js';
import { type Census, isBraked } from './census.js';
import { orphanLimits } from './names.js';

/** In store time: when a delay began, and when the hub found that it had. */
export interface Start {
  sinceMs: number;
  foundMs: number;
}

/** An operator's release of the brake, for those orphans of one cluster that were found by `throughMs`. */
export interface Release {
  version: 1;
  uid: string;
  throughMs: number;
}

export function describeWait({ wait, problem }: { wait?: Wait; problem?: string }): string | undefined {
  if (wait === undefined) return problem && `Retrying: ${problem}`;
  return `${wait}: ${waits[wait]}${problem ? ` (${problem})` : ''}`;
}

export interface Conditions {
  nowMs: number;
  paused?: boolean;
  heldSinceMs?: number;
  /** Absent where the brake is off. */
  brake?: {
    census?: Census;
    release?: Release;
    /** When the hub first saw the cluster accepted. */
    watchedSinceMs?: number;
  };
}

/** Works vanish one after another, so the census must be a little newer than an orphan to speak for it. */
const censusLeadMs = 1_000;

export const dueMsOf = ({ sinceMs }: Pick<Start, 'sinceMs'>, delayMs: Delay): number =>
  delayMs === 'never' ? Infinity : sinceMs + delayMs;

export const brakeUnlessOff = (threshold: BrakeThreshold, brake: Conditions['brake']): Conditions['brake'] =>
  threshold === 'off' ? undefined : brake;

export const isReleased = ({ foundMs }: Start, uid: string, release: Release | undefined): boolean =>
  release?.uid === uid && foundMs <= release.throughMs;

function brakeOn(start: Start, { uid, policy }: Cluster, { brake, nowMs }: Conditions): Wait | undefined {
  if (!brake || isReleased(start, uid, brake.release)) return undefined;
  const { census, watchedSinceMs = nowMs } = brake;
  if (isBraked(census)) return 'Braked';
  if (!census || census.unsure || Math.abs(nowMs - census.atMs) > orphanLimits.censusLifeMs) return 'Unsure';
  // The first cluster to join a restored hub is a fleet of one, until the others follow.
  const justJoined = nowMs - watchedSinceMs < policy.gracePeriodMs;
  return justJoined || census.atMs < start.foundMs + censusLeadMs ? 'Unsure' : undefined;
}

/** Of these delays, those that are over and lack only a permit; or else why those that are over must wait. */
export function freeOrphans<T extends Start>(
  starts: T[],
  cluster: Cluster,
  conditions: Conditions,
): { free: T[]; wait?: Wait } {
  const due = starts.filter((start) => dueMsOf(start, cluster.policy.orphanEvictionDelayMs) <= conditions.nowMs);
  const waitOf = (start: T): Wait | undefined =>
    gate(cluster, conditions.heldSinceMs, conditions, brakeOn(start, cluster, conditions));
  const free = due.filter((start) => !waitOf(start));
  if (free.length === 0) return { free, wait: due[0] && waitOf(due[0]) };
  return cluster.policy.mode === 'enforce' ? { free } : { free: [], wait: 'Announced' };
}
