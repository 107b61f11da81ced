import { isDoubt } from '../liveness/beat.js';
import { countedBeat, type Evidence, isFresh } from '../liveness/evidence.js';
import type { Cluster } from '../liveness/policy.js';
import { evictionDueMs, graceMs, type Standing, type WaitReason } from '../liveness/standing.js';
import { formatTime } from '../text/text.js';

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
  return gate(cluster, standing.heldSinceMs, evidence, evidence.brake && 'Braked');
}

/** The operators' controls, and then the brake. Whatever rollcall removes, a cluster or an orphan, passes here. */
export function gate<Brake extends string>(
  cluster: Cluster,
  heldSinceMs: number | undefined,
  { nowMs, paused }: Pick<Evidence, 'nowMs' | 'paused'>,
  brake: Brake | undefined,
): 'Held' | 'Paused' | Brake | undefined {
  if (nowMs < holdEndMs(cluster, heldSinceMs ?? nowMs)) return 'Held';
  return paused ? 'Paused' : brake;
}

/** The moments at which the passing of time alone may make an eviction due, or take an obstacle away. */
export function gateDeadlines(standing: Standing, cluster: Cluster, { nowMs, hearing, beat }: Evidence): number[] {
  const dueMs = evictionDueMs(standing, cluster.policy);
  if (dueMs === undefined) return [];
  const grace = graceMs(standing, cluster.policy, nowMs);
  const afterGrace = [hearing?.sinceMs, beat?.atMs, beat?.sinceMs].flatMap((ms) =>
    ms === undefined ? [] : ms + grace,
  );
  const holdEnds = cluster.hold ? [cluster.hold.untilMs, holdEndMs(cluster, standing.heldSinceMs ?? dueMs)] : [];
  return [dueMs, ...afterGrace, ...holdEnds];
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
