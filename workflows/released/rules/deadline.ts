import { countedBeat, type Evidence, isFresh } from './evidence.js';
import { silenceDeadlineMs, thresholdMs } from './judge.js';
import type { Cluster } from './policy.js';
import { evictionDueMs, graceMs, type Standing } from './standing.js';

export interface Deadline {
  kind: 'startUp' | 'grace' | 'hearing' | 'failure' | 'recovery' | 'eviction';
  /** Store time. */
  atMs: number;
}

/** The moments at which the passing of time alone may change this standing. */
export function deadlines(standing: Standing, { policy, accepted, deleting }: Cluster, evidence: Evidence): Deadline[] {
  if (!accepted) return [];
  const { nowMs } = evidence;
  const grace = graceMs(standing, policy, nowMs);
  const beat = countedBeat(standing, evidence);
  const found: Deadline[] = [];

  if (standing.verdict !== 'silent' || (beat && standing.notReadySinceMs === undefined)) {
    const atMs = silenceDeadlineMs(standing, policy, evidence);
    // Hearing can resume no sooner than now, so a look one grace period from now is never late.
    if (atMs === undefined) found.push({ kind: 'hearing', atMs: nowMs + grace });
    else found.push({ kind: standing.verdict === 'waiting' ? 'startUp' : 'grace', atMs });
  }

  if (beat && isFresh(beat, policy, grace, evidence) && thresholdMs(standing, beat, policy) > 0) {
    // Only a beat can meet the threshold, so look when the next one should be in; and less often if it is late.
    const nextBeatMs = Math.max(beat.atMs + 1.25 * policy.heartbeatIntervalMs, nowMs + (nowMs - beat.atMs) / 2);
    const atMs = Math.max(beat.sinceMs + thresholdMs(standing, beat, policy), nextBeatMs);
    found.push({ kind: beat.healthy ? 'recovery' : 'failure', atMs });
  }

  const dueMs = evictionDueMs(standing, policy);
  if (dueMs !== undefined && standing.wait === undefined && !deleting) found.push({ kind: 'eviction', atMs: dueMs });
  return found;
}
