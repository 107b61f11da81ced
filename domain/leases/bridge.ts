import { z } from 'zod';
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

/**
 * The time between two renewals, by the agent's own clock. An outage or a step of that clock makes one gap long, so a
 * stock agent's pace is the shorter of its last two.
 */
export function renewalGapMs(before: LeaseVersion, now: LeaseVersion): number | undefined {
  const gapMs = Date.parse(now.renewTime ?? '') - Date.parse(before.renewTime ?? '');
  return gapMs > 0 && !before.mirrored ? gapMs : undefined;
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
