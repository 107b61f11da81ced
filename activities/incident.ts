import { incidentOf, type Incidents } from '../domain/eviction/incident.js';
import { reportOn } from '../domain/eviction/notices.js';
import type { Cluster } from '../domain/liveness/policy.js';
import type { IncidentNotice, IncidentReport } from '../domain/protocol/incident.js';
import type { Members } from '../domain/relay/fleet.js';
import type { Moment } from '../domain/relay/member.js';
import type { BeatStore } from '../clients/store.js';

export interface IncidentActivities {
  readIncident(opened: IncidentNotice): Promise<IncidentReport>;
}

export function clustersIn(id: string, incidents: Incidents, members: Members): Cluster[] {
  return [...members.counts.down]
    .filter(([, down]) => !down.evicted && incidentOf(incidents, down)?.incident.id === id)
    .map(([{ cluster }]) => cluster);
}

export const incidentActivities = (
  store: BeatStore,
  view: { members: Members; moment(): Moment | undefined },
): IncidentActivities => ({
  async readIncident(opened) {
    // From the stream's leader: a replica that has not read of the opening yet must not call it closed.
    const incidents = (await store.lastPulse())?.incidents;
    const moment = view.moment();
    if (!incidents || !moment) throw new Error('this replica is behind the beat store');
    view.members.advance(moment);
    return reportOn(opened, incidents, clustersIn(opened.incident, incidents, view.members), moment.nowMs);
  },
});
