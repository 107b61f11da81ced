import { reasons } from './beat.js';
import type { Marks } from './evidence.js';
import type { Cluster } from './policy.js';
import type { Standing } from './standing.js';

/** The standing of an object that the hub has not judged: a restored cluster if it has marks, or else a new one. */
export function firstStanding({ uid, policy }: Cluster, marks: Marks | undefined, nowMs: number): Standing {
  const fresh: Standing = {
    version: 1,
    uid,
    revision: 0,
    terms: '',
    verdict: 'waiting',
    reason: '',
    message: '',
    sinceMs: nowMs,
    heard: false,
    gracePeriodMs: policy.gracePeriodMs,
  };
  if (!marks) return fresh;
  const { heard, evicted, clusterId, incident, evictedAtMs, allowedBy } = marks;
  const restored = { ...fresh, restored: true, heard: heard || evicted, clusterId };
  if (!evicted) return { ...restored, incident };
  return {
    ...restored,
    verdict: 'silent',
    reason: reasons.stopped,
    message: 'The cluster was evicted before its object was restored, and has not been heard since.',
    evictedAtMs: Math.max(0, Math.min(evictedAtMs ?? nowMs, nowMs)),
    // With no time for the eviction, it cannot be charged to the last day's budget.
    allowedBy: evictedAtMs === undefined ? 'restore' : allowedBy,
  };
}
