import type { Beat } from '../../domain/liveness/beat.js';
import type { Evidence } from '../../domain/liveness/evidence.js';
import type { Cluster, Policy } from '../../domain/liveness/policy.js';

export const startMs = Date.UTC(2030, 0);
export const epoch = startMs - 3_600_000;
export const at = (second: number) => startMs + second * 1000;
export const seeded = { seed: 7, numRuns: 300 };

export const fleetOf = (size: number) => Array.from({ length: size }, (_, index) => `c${index}`);

export const defaults: Policy = {
  heartbeatIntervalMs: 10_000,
  gracePeriodMs: 40_000,
  startupGracePeriodMs: 60_000,
  evictionDelayMs: 300_000,
  failureThresholdMs: 30_000,
  recoveryThresholdMs: 0,
  orphanEvictionDelayMs: 3_600_000,
  mode: 'enforce',
  maxHoldMs: 86_400_000,
};

export const clusterOf = (policy: Partial<Policy> = {}, fields: Partial<Cluster> = {}): Cluster => ({
  name: 'a',
  uid: `uid-${fields.name ?? 'a'}`,
  accepted: true,
  deleting: false,
  policy: { ...defaults, ...policy },
  ...fields,
});

export const beatAt = (second: number, fields: Partial<Beat> = {}): Beat => ({
  healthy: true,
  epoch,
  seq: second + 10,
  atMs: at(second),
  sinceMs: at(second),
  sinceSeen: true,
  ...fields,
});

/** Of a hub that has been hearing, and has known the object, from the start. */
export const evidenceAt = (second: number, beat?: Beat, fields: Partial<Evidence> = {}): Evidence => ({
  nowMs: at(second),
  hearing: { sinceMs: startMs, sinceSeq: 1 },
  firstSeenMs: startMs,
  paused: false,
  beat,
  ...fields,
});
