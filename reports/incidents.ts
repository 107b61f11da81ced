import { allowance, describeWait, obstacle } from '../domain/eviction/gate.js';
import { type Cause, describeEnding, describeIncident, groupOf } from '../domain/eviction/incident.js';
import { reasons } from '../domain/liveness/beat.js';
import type { Approval, Evidence } from '../domain/liveness/evidence.js';
import { evictionDueMs, outageStartMs, type State, stateOf, takenOutAtMs } from '../domain/liveness/standing.js';
import { assess, isDown, type Moment } from '../domain/relay/member.js';
import { formatTime } from '../domain/text/text.js';
import { timeOf } from './status/clusters.js';
import type { Listed } from './status/fleet.js';

/** One cluster in `incidents -o json`. */
export interface IncidentMember {
  name: string;
  state: State;
  reason?: string;
  group?: string;
  /** Absent until its verdict, and until then it cannot be approved. */
  downSince?: string;
  approved: boolean;
  /** Whether the incident is all that keeps it from being evicted once its delay has passed. */
  evictedOnApproval: boolean;
  /** What approval would lead to, for people. */
  onApproval: string;
}

export interface IncidentStatus {
  id: string;
  opened: string;
  /** Absent when it is of the whole fleet. */
  group?: string;
  causes: Cause[];
  message: string;
  /** When `incidentDelay` approves it. */
  approvedFrom?: string;
  clusters: IncidentMember[];
}

export interface IncidentsStatus {
  open: IncidentStatus[];
  /** Those of the last minutes. */
  closed: { id: string; closed: string; message: string; into?: string }[];
}

/** The incidents that have been announced, with those of these clusters that are in them. */
export function incidentsStatus(listed: Listed[], moment: Moment): IncidentsStatus {
  const { open = [], closed = [] } = moment.pulse?.incidents ?? {};
  const members = new Map(open.map(({ id }): [string, IncidentMember[]] => [id, []]));
  for (const entry of open.length > 0 ? listed : []) {
    const { cluster, standing } = entry;
    if (
      !standing?.heard ||
      !cluster.accepted ||
      cluster.deleting ||
      takenOutAtMs(standing, cluster.policy) !== undefined
    )
      continue;
    const assessment = assess({ ...entry, drifted: false }, moment);
    const { evidence } = assessment;
    if (!evidence.incident || !isDown(assessment)) continue;
    members.get(evidence.incident.id)?.push({
      name: cluster.name,
      state: stateOf(standing),
      reason: standing.reason === reasons.received ? 'overdue' : standing.reason,
      group: cluster.group,
      downSince: timeOf(outageStartMs(standing)),
      approved: allowance(standing, cluster, evidence) !== undefined,
      ...outlook({ cluster, standing }, evidence),
    });
  }
  return {
    open: open
      .filter(({ announced }) => announced)
      .map((incident) => ({
        id: incident.id,
        opened: formatTime(incident.openedMs),
        group: groupOf(incident),
        causes: incident.causes,
        message: describeIncident(incident),
        approvedFrom: timeOf(incident.approvedFromMs),
        clusters: (members.get(incident.id) ?? []).sort((a, b) => (a.name < b.name ? -1 : 1)),
      })),
    closed: closed.map((each) => ({
      id: each.id,
      closed: formatTime(each.atMs),
      message: describeEnding(each),
      into: each.into,
    })),
  };
}

/** By the gate itself, as if the approval were there. */
function outlook(
  { cluster, standing }: Required<Pick<Listed, 'cluster' | 'standing'>>,
  evidence: Evidence,
): Pick<IncidentMember, 'evictedOnApproval' | 'onApproval'> {
  const kept = (onApproval: string): ReturnType<typeof outlook> => ({ evictedOnApproval: false, onApproval });
  const outageMs = outageStartMs(standing);
  const dueMs = evictionDueMs(standing, cluster.policy);
  if (outageMs === undefined) return kept('not approved: it has no verdict yet');
  if (standing.notReadySinceMs === undefined) return kept(`kept: ${standing.reason} is doubt`);
  if (dueMs === undefined) return kept('kept: its evictionDelay is never');

  const approval: Approval = { action: 'approve', outageMs };
  const wait = obstacle(standing, cluster, { ...evidence, approval });
  if (wait)
    return kept(
      `kept while ${describeWait({ ...standing, wait, heldSinceMs: standing.heldSinceMs ?? evidence.nowMs }, cluster)}`,
    );
  if (cluster.policy.mode !== 'enforce') return kept(`only announced, in mode ${cluster.policy.mode}`);
  return {
    evictedOnApproval: true,
    onApproval: dueMs > evidence.nowMs ? `evicted from ${formatTime(dueMs)}` : 'evicted',
  };
}
