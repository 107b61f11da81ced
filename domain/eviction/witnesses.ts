import { isDoubt, reasons } from '../liveness/beat.js';
import { countedBeat, type Evidence, type Observation } from '../liveness/evidence.js';
import type { Cluster } from '../liveness/policy.js';
import { graceMs, outageStartMs, type Reply, type Standing } from '../liveness/standing.js';
import { limits } from '../protocol/limits.js';
import type { Next } from '../protocol/looks.js';
import { hashFraction } from '../text/text.js';

/** A witness reaches a cluster's API server without the agent that has stopped. It can only delay an eviction. */

/** The reasons of rollcall's agent, and of Open Cluster Management's and Karmada's, that are about the API server. */
const sawItFail: string[] = [reasons.apiServerUnhealthy, 'ManagedClusterKubeAPIServerUnavailable', 'ClusterNotReady'];
const didNotReachIt: string[] = [reasons.stopped, reasons.apiServerUnreachable, 'ClusterNotReachable'];

/** What an API server's status says of it. */
export const replyTo = (status: number): Reply['says'] =>
  status === 200 ? 'alive' : [401, 403, 429].includes(status) ? 'refused' : status >= 500 ? 'ill' : 'none';

/** The replies that overrule a reason. None overrules a sender's own, such as DiskFull. */
const overruledBy = (reason: string): Reply['says'][] =>
  didNotReachIt.includes(reason) ? ['alive', 'refused'] : sawItFail.includes(reason) ? ['alive'] : [];

/** Where ill health is silence, the verdict hides the reason that the beats still give. */
function reasonOf(standing: Standing, { policy }: Cluster, evidence: Evidence): string {
  const beat = policy.illHealthIsSilence ? countedBeat(standing, evidence) : undefined;
  const ill = beat?.healthy === false && evidence.nowMs - beat.atMs < graceMs(standing, policy, evidence.nowMs);
  return ill && standing.reason === reasons.stopped ? (beat.reason ?? reasons.unhealthy) : standing.reason;
}

/** Takes in what the witnesses say of a cluster that is down. */
export function judgeWitnesses(standing: Standing, cluster: Cluster, evidence: Evidence): Standing {
  if (standing.notReadySinceMs === undefined)
    return { ...standing, reply: undefined, aliveBy: undefined, aliveUntilMs: undefined };
  if (standing.evictedAtMs !== undefined) return { ...standing, aliveBy: undefined, aliveUntilMs: undefined };

  const answer = answerOf({ cluster, standing, evidence });
  const kept = standing.reply?.id === cluster.witness?.id ? standing.reply : undefined;
  // The wording of a failure may differ each time, and is not worth a write.
  const reply =
    answer && answer.says !== kept?.says ? { id: answer.id, says: answer.says, detail: answer.detail } : kept;
  const overruling = overruledBy(reasonOf(standing, cluster, evidence));
  const byAgent = evidence.otherAgentWell && overruling.length > 0;
  const aliveBy = reply && overruling.includes(reply.says) ? 'direct' : byAgent ? 'agent' : undefined;
  const aliveUntilMs = aliveBy ? undefined : standing.aliveBy ? evidence.nowMs : standing.aliveUntilMs;
  return { ...standing, reply, aliveBy, aliveUntilMs };
}

/** The workflow's answer, if it is of this object, this address and this outage. */
function answerOf({ cluster, standing, evidence: { answer } }: Observation): Evidence['answer'] {
  const fits = answer?.uid === cluster.uid && answer.id === cluster.witness?.id;
  return fits && answer.atMs >= (outageStartMs(standing) ?? Infinity) ? answer : undefined;
}

/** When `agentDownDelay` ends, and witnesses no longer count. */
function patienceEndsMs({ notReadySinceMs = Infinity }: Standing, { policy }: Cluster): number {
  const { agentDownDelayMs = 'never' } = policy;
  return agentDownDelayMs === 'never' ? Infinity : notReadySinceMs + agentDownDelayMs;
}

/** Until when witnesses keep the eviction waiting: while one says alive, and for a grace period more. */
export function stillAnswersUntilMs(standing: Standing, cluster: Cluster): number {
  const untilMs = standing.aliveBy ? Infinity : (standing.aliveUntilMs ?? -Infinity) + standing.gracePeriodMs;
  return Math.min(untilMs, patienceEndsMs(standing, cluster));
}

/** Whether an answer could still change anything. */
const isWorthAsking = ({ cluster, standing, evidence }: Observation): boolean =>
  cluster.witness !== undefined &&
  !cluster.deleting &&
  standing.notReadySinceMs !== undefined &&
  standing.evictedAtMs === undefined &&
  evidence.nowMs < patienceEndsMs(standing, cluster) &&
  overruledBy(reasonOf(standing, cluster, evidence)).length > 0;

/** Whether an eviction now would rest on no answer, or on an old one. */
export function lacksAnswer(seen: Observation): boolean {
  const ageMs = seen.evidence.nowMs - (answerOf(seen)?.atMs ?? -Infinity);
  return isWorthAsking(seen) && Math.abs(ageMs) > limits.answerAgeMs;
}

/**
 * When the workflow asks: at the verdict, each grace period while the cluster answers, and after a permit. In a mass
 * outage only a sample is asked at the verdict, and less often, so that the rest cannot hold up a question that counts.
 */
export function nextQuestion(seen: Observation): Next['ask'] {
  if (!isWorthAsking(seen)) return undefined;
  const { cluster, standing, evidence } = seen;
  const crowding = Math.max(1, (evidence.fleetDown ?? 0) / limits.clustersAsked);
  if (standing.aliveBy === 'direct') return { againAfterMs: Math.round(cluster.policy.gracePeriodMs * crowding) };
  return standing.reply === undefined && hashFraction(cluster.name) * crowding < 1 ? { againAfterMs: 1_000 } : {};
}

/** Who saw what, for a cluster that is down beyond doubt. Undefined too while its witness has not been asked. */
export function diagnosisOf(
  standing: Standing,
  { witness, agentless }: Pick<Cluster, 'witness' | 'agentless'>,
): string | undefined {
  const { reason, reply, aliveBy } = standing;
  if (standing.notReadySinceMs === undefined || isDoubt(reason)) return undefined;
  const source = agentless ? 'the probe' : 'the agent';
  const agent = reason === reasons.stopped ? `${source} is silent` : `${source} reports ${reason}`;
  if (aliveBy === 'agent')
    return `AgentDown: the stock agent reports ${reason}, but rollcall's agent finds the API server well`;
  if (overruledBy(reason).length === 0) return `NoWitness: ${agent}, which no witness can overrule`;
  if (!witness) return `NoWitness: ${agent}, and the hub has no address and CA for the API server`;
  switch (reply?.says) {
    case undefined:
      return undefined;
    case 'alive':
    case 'refused':
      return !aliveBy && sawItFail.includes(reason) && reply.says === 'refused'
        ? `ApiServerIll: ${agent}, and ${witness.url} answered the hub only ${reply.detail}`
        : `AgentDown: ${agent}, but ${witness.url} answered the hub ${reply.detail}`;
    case 'ill':
      return `ApiServerIll: ${agent}, and ${witness.url} answered the hub ${reply.detail}`;
    case 'none':
      return `Unreachable: ${agent}, and the hub had no answer from ${witness.url}: ${reply.detail}`;
    case 'unasked':
      return `NoWitness: ${agent}, and the hub cannot ask ${witness.url}: ${reply.detail}`;
  }
}
