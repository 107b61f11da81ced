import type { Cluster, Mode } from '../liveness/policy.js';
import type { Transition } from '../liveness/transition.js';
import type { IncidentNotice, IncidentReport } from '../protocol/incident.js';
import { limits } from '../protocol/limits.js';
import { codeSpan, formatTime } from '../text/text.js';
import { describeEnding, describeIncident, groupOf, type Incident, type Incidents } from './incident.js';

/** What an incident's Event, webhook and page say. */

const mostNamed = 50;

const firstByName = (clusters: Cluster[]): IncidentNotice['clusters'] =>
  clusters
    .map(({ name, uid }) => ({ name, uid }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .slice(0, mostNamed);

/** While many clusters are in incidents, a verdict on one of them gets no Event of its own. An eviction always does. */
export const isToldByIncident = ({ kind }: Pick<Transition, 'kind'>, inIncidents: number): boolean =>
  inIncidents > limits.largeIncident && ['ready', 'unhealthy', 'silent'].includes(kind);

export function openingOf(incident: Incident, members: Cluster[], mode: Mode): IncidentNotice {
  const { id, causes, size, openedMs } = incident;
  return {
    id: `${id}-opened`,
    kind: 'opened',
    incident: id,
    rules: [...new Set(causes.map(({ rule }) => rule))],
    group: groupOf(incident),
    size,
    clusters: firstByName(members),
    message: `${describeIncident(incident)}. Their evictions wait for: rollcall approve ${id}`,
    atMs: openedMs,
    mode,
  };
}

/** How the incident that began with this notice stands now. */
export function reportOn(
  opened: IncidentNotice,
  { open, closed }: Incidents,
  members: Cluster[],
  nowMs: number,
): IncidentReport {
  const id = opened.incident;
  const list = (...lines: string[]): string =>
    [`**Opened:** ${formatTime(opened.atMs)}`, ...lines].map((line) => `- ${line}`).join('\n');
  const incident = open.find((each) => each.id === id);
  if (!incident) {
    const ending = closed.find((each) => each.id === id);
    const atMs = ending?.atMs ?? nowMs;
    const message = `Incident ${id} is closed: ${describeEnding(ending)}.`;
    return {
      details: list(
        `**Cause:** ${codeSpan(opened.message)}`,
        `**Closed:** ${formatTime(atMs)}, since ${describeEnding(ending)}`,
      ),
      closed: { ...opened, id: `${id}-closed`, kind: 'closed', message, atMs },
    };
  }
  const named = firstByName(members).map(({ name }) => codeSpan(name));
  const more = members.length > named.length ? `, and ${members.length - named.length} more` : '';
  const { approvedFromMs } = incident;
  return {
    details: list(
      `**Cause:** ${codeSpan(describeIncident(incident))}`,
      `**Still in it (${members.length}):** ${named.join(', ')}${more}`,
      `**To evict them:** ${codeSpan(`rollcall approve ${id}`)}`,
      ...(approvedFromMs === undefined ? [] : [`**incidentDelay approves it at:** ${formatTime(approvedFromMs)}`]),
    ),
  };
}
