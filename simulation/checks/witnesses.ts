import type { Standing } from '../../domain/liveness/standing.js';
import { lookTimeoutMs } from '../../domain/protocol/looks.js';
import { type Life, longestGraceMs, Violation } from '../truth.js';
import type { World } from '../world.js';

/** Checks evictions against what each cluster's own API server was really doing. */

export const questionMs = 4_000;
/** An eviction may rest on an answer this old. */
const answerAgeMs = 10_000;

const didNotReachIt = ['HeartbeatStopped', 'APIServerUnreachable', 'ClusterNotReachable'];
const sawItFail = ['APIServerUnhealthy', 'ManagedClusterKubeAPIServerUnavailable', 'ClusterNotReady'];

const overrules = (status: number | undefined, reason: string): boolean =>
  didNotReachIt.includes(reason) ? status === 200 || status === 401 : sawItFail.includes(reason) && status === 200;

/** Where ill health is silence, the standing does not give the reason of the beats that still come. */
function reasonsOf(life: Life, { reason }: Standing, sinceMs: number): string[] {
  const recent = life.beats.filter(({ atMs }) => atMs > sinceMs - longestGraceMs(life));
  return [reason, ...(life.cluster.policy.illHealthIsSilence ? recent.flatMap((beat) => beat.reason ?? []) : [])];
}

/** When `agentDownDelay` ends, if it ran from then. */
export function patienceEndsMs({ cluster }: Life, fromMs: number): number {
  const { agentDownDelayMs = 'never' } = cluster.policy;
  return agentDownDelayMs === 'never' ? Infinity : fromMs + agentDownDelayMs;
}

/** Whether a question now might show the cluster to be alive. */
export function mayAnswer({ members, truth, time }: World, life: Life): boolean {
  const { name } = life.cluster;
  if (!life.shown || !truth.witnessed.has(name)) return false;
  return reasonsOf(life, life.shown, time.nowMs).some((reason) => overrules(members.stateOf(name).status, reason));
}

/** For an eviction that nobody has ordered. What happened in the last `actMs` cannot be held against it. */
export function checkUnreachable(world: World, life: Life, standing: Standing, actMs: number): void {
  const { members, truth, time } = world;
  const { name, policy } = life.cluster;
  // The delay began when a look read its evidence, and that look's write may have been slower than this one's.
  const downAtMs = (life.downAtMs ?? time.nowMs) - Math.max(actMs, lookTimeoutMs);
  if (!truth.witnessed.has(name) || time.nowMs + truth.gainedMs(downAtMs) >= patienceEndsMs(life, downAtMs)) return;

  const { status, sinceMs } = members.stateOf(name);
  const alive = reasonsOf(life, standing, time.nowMs - actMs).every((reason) => overrules(status, reason));
  if (alive && time.nowMs - sinceMs > answerAgeMs + questionMs + actMs)
    throw new Violation('reachable cluster evicted', name, `it has answered ${status} for ${time.nowMs - sinceMs} ms`);

  const fromMs = life.shownAliveAtMs - actMs;
  if (time.nowMs - fromMs + truth.gainedMs(fromMs) < policy.gracePeriodMs)
    throw new Violation('evicted soon after an answer', name, `${time.nowMs - life.shownAliveAtMs} ms after`);
}
