import { z } from 'zod';
import type { Report } from '../liveness/beat.js';
import type { Policy } from '../liveness/policy.js';
import type { Standing } from '../liveness/standing.js';
import { parseWith } from '../protocol/wire.js';
import type { StoredPulse } from '../relay/pulse.js';
import { isOlderVersion } from './versions.js';

/** Holds the `renewTime` that the mirror wrote last. A stock agent keeps the annotation, but changes the time. */
export const mirroredKey = 'rollcall.dev/mirrored-renew-time';

/** Followed by a cluster's name: a Lease as it was first seen, which is no beat, but shows up the next renewal. */
export const baselinePrefix = 'rollcall.v1.hub.baseline.';

const leaseVersionSchema = z.object({
  uid: z.string(),
  version: z.string(),
  renewTime: z.string().optional(),
  mirrored: z.boolean(),
});

/** What tells one renewal of a Lease from the next. Bridged beats carry it, so any replica can see what was missed. */
export type LeaseVersion = z.infer<typeof leaseVersionSchema>;

export const parseLeaseVersion = (body: Uint8Array): LeaseVersion | undefined =>
  parseWith(z.object({ lease: leaseVersionSchema }), body)?.lease;

/**
 * Whether a stock agent renewed between two sights of a Lease. The time may move either way. A new Lease is no
 * renewal: Open Cluster Management's hub creates it, whether or not the agent is alive.
 */
export const isRenewal = (before: LeaseVersion | undefined, now: LeaseVersion): boolean =>
  before?.uid === now.uid && !now.mirrored && now.renewTime !== undefined && now.renewTime !== before.renewTime;

/** What the store lacks, given the last version in it and a Lease that was read afterwards. */
export function owedToStore(stored: LeaseVersion | undefined, now: LeaseVersion): 'beat' | 'baseline' | undefined {
  // A Lease that has gone back in version was restored from a backup, and its old renewal is no sign of life.
  if (stored?.uid !== now.uid || isOlderVersion(now.version, stored.version)) return 'baseline';
  return isRenewal(stored, now) ? 'beat' : undefined;
}

export interface StockCondition {
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

/**
 * Whether the stock agent has just written the condition. rollcall puts its standing on an object before the condition
 * that follows from it, so `standing`, from the same version of the object, tells its own writes apart.
 */
export function isAgentsChange(
  before: StockCondition | undefined,
  now: StockCondition | undefined,
  standing: Standing | undefined,
): boolean {
  if (now?.status !== 'True' && now?.status !== 'False') return false;
  if (
    before?.status === now.status &&
    before.reason === now.reason &&
    before.lastTransitionTime === now.lastTransitionTime
  )
    return false;
  const ours = standing && !standing.viaLease && standing.verdict === (now.status === 'True' ? 'ready' : 'unhealthy');
  return !ours;
}

/** A Lease says nothing of health, so a bridged beat takes it from the condition. An Unknown leaves it as it was. */
export function bridgedHealth(
  condition: StockCondition | undefined,
  last: Report | undefined,
  policy: Policy,
): Pick<Report, 'healthy' | 'reason' | 'message'> {
  // Where ill health is silence, an agent renews only while it is well.
  if (policy.illHealthIsSilence || !condition || condition.status === 'True') return { healthy: true };
  if (condition.status === 'False') return { healthy: false, reason: condition.reason, message: condition.message };
  return { healthy: last?.healthy ?? true, reason: last?.reason, message: last?.message };
}

/**
 * The next pulse's `bridgeSinceMs`. `hearingForMs` is this replica's own spell, which must reach back to the last
 * pulse; or, if that was another replica's, to within the gap that the pulse itself forgives.
 */
export function nextBridgeSinceMs(
  last: StoredPulse | undefined,
  lastIsOurs: boolean,
  hearingForMs: number | undefined,
  nowMs: number,
): number | undefined {
  if (hearingForMs === undefined) return undefined;
  if (last?.bridgeSinceMs === undefined) return nowMs;
  const unbroken = nowMs - hearingForMs <= last.atMs + (lastIsOurs ? 0 : last.maxGapMs);
  return unbroken ? Math.min(last.bridgeSinceMs, nowMs) : nowMs;
}
