import { isDoubt } from './beat.js';
import { countedBeat, type Evidence, isFresh } from './evidence.js';
import type { Cluster } from './policy.js';
import { evictionDueMs, graceMs, type Standing, type WaitReason } from './standing.js';
import { formatTime } from './text.js';

/** How far a workflow's own timer may lag behind store time. Beyond that, the store's clock has jumped. */
export const clockToleranceMs = 2_000;

/** Evicts a cluster whose delay has passed, or notes why it must wait. */
export function judgeEviction(standing: Standing, cluster: Cluster, evidence: Evidence): Standing {
  const idle = { ...standing, wait: undefined, heldSinceMs: undefined, announcedAtMs: undefined };
  if (!isDue(standing, cluster, evidence)) return idle;

  const { nowMs } = evidence;
  const holdAsked = cluster.hold !== undefined && nowMs < cluster.hold.untilMs;
  const due = { ...standing, heldSinceMs: holdAsked ? (standing.heldSinceMs ?? nowMs) : undefined };
  const wait = obstacle(due, cluster, evidence);
  if (wait) return { ...due, wait };

  const permitted = nowMs < (evidence.permitUntilMs ?? -Infinity) && evidence.paused === false;
  if (!permitted) return { ...due, wait: 'RateLimited' };
  if (cluster.policy.mode === 'enforce') return { ...idle, evictedAtMs: nowMs };
  return { ...due, wait: 'Announced', announcedAtMs: nowMs };
}

function isDue(standing: Standing, { policy, deleting }: Cluster, { nowMs, countdown }: Evidence): boolean {
  const dueMs = evictionDueMs(standing, policy);
  if (deleting || dueMs === undefined || nowMs < dueMs) return false;
  if (countdown === undefined || countdown.sinceMs !== standing.notReadySinceMs) return true;
  return countdown.sinceMs + countdown.elapsedMs + clockToleranceMs >= dueMs;
}

/** When a hold stops protecting an eviction that it has kept waiting since `heldSinceMs`. */
export function holdEndMs({ hold, policy }: Cluster, heldSinceMs: number): number {
  return Math.min(hold?.untilMs ?? -Infinity, heldSinceMs + policy.maxHoldMs);
}

/** What, other than the lack of a permit, keeps a due eviction from happening. */
export function obstacle(standing: Standing, cluster: Cluster, evidence: Evidence): WaitReason | undefined {
  const { policy } = cluster;
  const { nowMs, hearing } = evidence;
  const grace = graceMs(standing, policy, nowMs);
  const beat = countedBeat(standing, evidence);

  if (standing.announcedAtMs !== undefined && policy.mode !== 'enforce') return 'Announced';
  if (beat && isFresh(beat, policy, grace, evidence) && (beat.healthy || isDoubt(beat.reason))) return 'Recovering';
  if (!hearing || nowMs - hearing.sinceMs < grace) return 'HubDeaf';
  if (beat && policy.illHealthIsSilence && !beat.healthy && nowMs - beat.sinceMs < grace) return 'Recovering';
  if (nowMs < holdEndMs(cluster, standing.heldSinceMs ?? nowMs)) return 'Held';
  if (evidence.paused) return 'Paused';
  return evidence.brake ? 'Braked' : undefined;
}

/** Why a due eviction has not happened, for people. */
export function describeWait(standing: Standing, cluster: Cluster): string | undefined {
  switch (standing.wait) {
    case undefined:
      return undefined;
    case 'Recovering':
      return 'Recovering: the cluster is beating again';
    case 'HubDeaf':
      return 'HubDeaf: the hub has not been hearing for a whole grace period';
    case 'Held': {
      const endMs = holdEndMs(cluster, standing.heldSinceMs ?? standing.sinceMs);
      const until = Number.isFinite(endMs) ? `until ${formatTime(endMs)}` : 'just released';
      return `Held: ${until}${cluster.hold?.reason ? ` (${cluster.hold.reason})` : ''}`;
    }
    case 'Paused':
      return 'Paused: evictions are paused, or the pause cannot be read';
    case 'Braked':
      return 'Braked: too much of the fleet, or of its group, is or just was not Ready';
    case 'RateLimited':
      return 'RateLimited: waiting for a permit';
    case 'Announced':
      return `Announced: it would have been evicted, but the mode is ${cluster.policy.mode}`;
  }
}
