import { describeMembership } from '../eviction/gate.js';
import type { Answer, Observation } from '../liveness/evidence.js';
import type { Cluster } from '../liveness/policy.js';
import { outageStartMs, type Reply } from '../liveness/standing.js';
import { isSameData } from '../text/same-data.js';
import type { Told } from './lines.js';

/** The lines of a cluster's story that tell of witnesses, incidents and approvals. */

const replyWords: Record<Reply['says'], (url: string, detail: string) => string> = {
  alive: (url, detail) => `${url} answered the hub ${detail}: alive`,
  refused: (url, detail) => `${url} answered the hub ${detail}: alive, though it refused the question`,
  ill: (url, detail) => `${url} answered the hub ${detail}: ill`,
  none: (url, detail) => `${url} gave the hub no answer: ${detail}`,
  unasked: (url, detail) => `the hub cannot ask ${url}: ${detail}`,
};

export function onReply({ answer, failure }: { answer?: Answer; failure?: string }, cluster?: Cluster): Told[] {
  if (failure !== undefined) return [{ kind: 'failed', text: `could not ask its witness: ${failure}` }];
  const url = answer && cluster?.witness?.id === answer.id ? cluster.witness.url : 'its API server';
  return answer ? [{ kind: 'witness', text: replyWords[answer.says](url, answer.detail) }] : [];
}

export const onOtherAgent = (before: Observation | undefined, { standing }: Observation): Told[] =>
  standing.aliveBy === 'agent' && before?.standing.aliveBy !== 'agent'
    ? [{ kind: 'witness', text: "rollcall's agent finds the API server well, whatever the stock agent says: alive" }]
    : [];

export function onIncident(before: Observation | undefined, { standing, evidence }: Observation): Told[] {
  const [was, is] = [before?.standing.incident, standing.incident];
  if (was?.id === is?.id) return [];
  if (is) return [{ kind: 'incident', text: `is in ${describeMembership(is)}` }];
  const closed = evidence.incidentClosed && standing.notReadySinceMs !== undefined;
  return [
    {
      kind: 'incident',
      text: closed ? `incident ${was?.id} has closed, so the eviction delay starts again` : `left incident ${was?.id}`,
    },
  ];
}

export function onApproval(before: Observation | undefined, { standing, evidence: { approval } }: Observation): Told[] {
  if (approval?.outageMs !== (outageStartMs(standing) ?? -1) || isSameData(approval, before?.evidence.approval))
    return [];
  const text = `an operator has ${approval.action === 'evict' ? 'ordered' : 'approved'} its eviction`;
  return [{ kind: 'approval', text: approval.reason ? `${text} (${approval.reason})` : text }];
}
