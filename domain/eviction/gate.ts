import { isDoubt } from '../liveness/beat.js';
import { countedBeat, type Evidence, isFresh } from '../liveness/evidence.js';
import type { Cluster } from '../liveness/policy.js';
import {
  evictionDueMs,
  graceMs,
  isDownVerdict,
  type Membership,
  outageStartMs,
  type Standing,
  type WaitReason,
} from '../liveness/standing.js';
import { formatTime } from '../text/text.js';
import { stillAnswersUntilMs } from './witnesses.js';

/** How far a workflow's own timer may lag behind store time. Beyond that, the store's clock has jumped. */
export const clockToleranceMs = 2_000;

/** Evicts a cluster whose delay has passed, or notes why it must wait. */
export function judgeEviction(standing: Standing, cluster: Cluster, evidence: Evidence): Standing {
  const allowedBefore = standing.evictedAtMs === undefined ? undefined : standing.allowedBy;
  const idle = {
    ...standing,
    wait: undefined,
    heldSinceMs: undefined,
    dataAtRisk: undefined,
    announcedAtMs: undefined,
    allowedBy: allowedBefore,
  };
  const allowedBy = allowance(standing, cluster, evidence);
  const ordered = allowedBy === 'operator';
  if (!ordered && !isDue(standing, cluster, evidence)) return idle;

  const { nowMs } = evidence;
  const holdAsked = cluster.hold !== undefined && nowMs < cluster.hold.untilMs;
  const due = {
    ...standing,
    heldSinceMs: holdAsked ? (standing.heldSinceMs ?? nowMs) : undefined,
    dataAtRisk: (evidence.dataAtRisk ?? standing.dataAtRisk) || undefined,
  };
  const wait = obstacle(due, cluster, evidence);
  if (wait) return { ...due, wait };

  const permitted = (ordered || nowMs < (evidence.permitUntilMs ?? -Infinity)) && evidence.paused === false;
  if (!permitted) return { ...due, wait: 'RateLimited' };
  if (cluster.policy.mode === 'enforce')
    return { ...idle, evictedAtMs: nowMs, allowedBy, incident: undefined, aliveBy: undefined, aliveUntilMs: undefined };
  return { ...due, wait: 'Announced', announcedAtMs: nowMs, allowedBy, incident: undefined };
}

/** Who has allowed the eviction for this very outage, if anyone. */
export function allowance(
  standing: Standing,
  { policy, deleting }: Cluster,
  { nowMs, approval, incident }: Evidence,
): Standing['allowedBy'] {
  if (standing.evictedAtMs !== undefined || deleting) return undefined;
  if (approval && approval.outageMs === outageStartMs(standing)) {
    if (approval.action === 'approve') return 'approval';
    if (policy.mode === 'enforce') return 'operator';
  }
  return nowMs >= (incident?.approvedFromMs ?? Infinity) ? 'incidentDelay' : undefined;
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

  const allowedBy = allowance(standing, cluster, evidence);
  const ordered = allowedBy === 'operator';
  const fresh = beat !== undefined && isFresh(beat, policy, grace, evidence);

  if (standing.announcedAtMs !== undefined && policy.mode !== 'enforce') return 'Announced';
  if (fresh && (beat.healthy || (isDoubt(beat.reason) && !ordered))) return 'Recovering';
  if (!hearing || nowMs - hearing.sinceMs < grace) return 'HubDeaf';
  if (ordered) return evidence.paused ? 'Paused' : undefined;
  if (beat && policy.illHealthIsSilence && !beat.healthy && nowMs - beat.sinceMs < grace) return 'Recovering';
  if (nowMs < stillAnswersUntilMs(standing, cluster)) return 'StillAnswers';
  if (fresh && beat.stale) return 'StaleHealth';
  const braked = !allowedBy && (standing.incident ?? evidence.incident ?? evidence.brake) !== undefined;
  return (
    gate(cluster, standing.heldSinceMs, evidence, braked ? 'Braked' : undefined) ??
    (standing.dataAtRisk ? 'WouldLoseData' : undefined)
  );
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
export function gateDeadlines(
  standing: Standing,
  cluster: Cluster,
  { nowMs, hearing, beat, incident }: Evidence,
): number[] {
  if (!isDownVerdict(standing) || standing.evictedAtMs !== undefined) return [];
  const dueMs = evictionDueMs(standing, cluster.policy) ?? Infinity;
  const grace = graceMs(standing, cluster.policy, nowMs);
  const afterGrace = [hearing?.sinceMs, beat?.atMs, beat?.sinceMs].flatMap((ms) =>
    ms === undefined ? [] : ms + grace,
  );
  const holdEnds = cluster.hold ? [cluster.hold.untilMs, holdEndMs(cluster, standing.heldSinceMs ?? dueMs)] : [];
  return [
    dueMs,
    ...afterGrace,
    ...holdEnds,
    stillAnswersUntilMs(standing, cluster),
    incident?.approvedFromMs ?? Infinity,
  ];
}

export function describeMembership({ id, rule, group }: Membership): string {
  const why = {
    share: `too much of ${group === undefined ? 'the fleet' : `group ${group}`} is down`,
    together: 'it went down together with others',
    budget: "the day's eviction budget is spent",
  }[rule];
  return `incident ${id}, since ${why}. To let it go: rollcall approve ${id}`;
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
    case 'StillAnswers':
      return standing.aliveBy
        ? 'StillAnswers: a witness finds the cluster alive, so mend its agent'
        : `StillAnswers: its witness has just stopped answering, and has until ${formatTime(stillAnswersUntilMs(standing, cluster))}`;
    case 'StaleHealth':
      return 'StaleHealth: its ill health was reported before an outage, and its agent has not had time to report again';
    case 'Held': {
      const endMs = holdEndMs(cluster, standing.heldSinceMs ?? standing.sinceMs);
      const until = Number.isFinite(endMs) ? `until ${formatTime(endMs)}` : 'just released';
      return `Held: ${until}${cluster.hold?.reason ? ` (${cluster.hold.reason})` : ''}`;
    }
    case 'Paused':
      return 'Paused: evictions are paused, or the pause cannot be read';
    case 'Braked':
      return `Braked: ${standing.incident ? describeMembership(standing.incident) : 'too much of the fleet, or of its group, is down'}`;
    case 'WouldLoseData':
      return `WouldLoseData: ${standing.dataAtRisk}. To evict all the same: rollcall evict ${cluster.name}`;
    case 'RateLimited':
      return 'RateLimited: waiting for a permit';
    case 'Announced':
      return `Announced: it would have been evicted, but the mode is ${cluster.policy.mode}`;
  }
}
