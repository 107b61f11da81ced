import type { Evidence } from '../liveness/evidence.js';
import { outageStartMs, type Reply, type Standing } from '../liveness/standing.js';
import { endsInSilence, type Recorded } from './trace.js';

/**
 * Answers, incidents and approvals belong to one outage, which other settings begin and end at other times. A what-if
 * takes each to hold for as long as the real outage lasted.
 */

export interface Replied extends Recorded {
  /** What its witness had last said, or was about to. */
  reply?: Reply;
}

/** A hub that came to its verdict sooner would have asked sooner, and is taken to have had the same answer. */
export function withLaterReplies(observations: Recorded[]): Replied[] {
  let later: Reply | undefined;
  return observations
    .toReversed()
    .map((observation) => {
      const { standing, evidence } = observation;
      const well = standing.verdict === 'ready' && evidence.beat?.healthy && !endsInSilence(observation);
      later = standing.reply ?? (well ? undefined : later);
      return { ...observation, reply: later };
    })
    .reverse();
}

type OfOutage = Pick<Evidence, 'answer' | 'otherAgentWell' | 'incident' | 'approval'>;

/** What a look at `nowMs` would have found, as the last observation has it. An eviction keeps the leave that it had. */
export function outageEvidence({ cluster, standing, evidence, reply }: Replied, nowMs: number): OfOutage {
  const { allowedBy } = standing;
  const outageMs = outageStartMs(standing) ?? -1;
  const action = allowedBy === 'approval' ? 'approve' : allowedBy === 'operator' ? 'evict' : undefined;
  const given = evidence.approval?.outageMs === outageMs ? evidence.approval : undefined;
  return {
    answer: reply && { ...reply, uid: cluster.uid, atMs: nowMs },
    otherAgentWell: evidence.otherAgentWell,
    incident: evidence.incident,
    approval:
      given ??
      (action && { action, outageMs }) ??
      (allowedBy === 'incidentDelay' && !evidence.incident ? { action: 'approve', outageMs } : undefined),
  };
}

/** The same evidence, with its approval naming the outage as this standing has it. */
export const inOutage = (evidence: Evidence, standing: Standing): Evidence => ({
  ...evidence,
  approval: evidence.approval && { ...evidence.approval, outageMs: outageStartMs(standing) ?? evidence.nowMs },
});
