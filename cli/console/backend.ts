import type { TemporalSettings } from '../../clients/temporal.js';
import type { Backend } from '../../console/backend.js';
import { workflowUrl } from '../../domain/protocol/names.js';
import { readImpact } from '../../reports/impact.js';
import { type HubValues, type Servers, withServers } from '../connect.js';
import { planApproval, planEviction, shownBy } from '../operator/approvals.js';
import { StatusFollower } from '../operator/status/follow.js';
import { act } from './actions.js';
import { Pasts, readClosedIncidents } from './past.js';

export type ConsoleValues = HubValues & TemporalSettings & { temporalUiUrl?: string };

/** Each request connects afresh, as a command does, so a server that was away is simply there again. */
export async function openBackend(servers: Servers<ConsoleValues>): Promise<Backend> {
  const { values } = servers;
  const [kube, hub] = await Promise.all([servers.kube(), servers.hub()]);
  const follower = new StatusFollower(values, kube, {}, hub);
  const pasts = new Pasts(values);
  return {
    apiServer: new URL(kube.server).host,
    readFleet: () => follower.read(),
    workflowUrl: ({ facts }, id) =>
      workflowUrl({ ...values, temporalUiUrl: values.temporalUiUrl ?? facts.temporalUiUrl }, id),
    readPast: (cluster) => pasts.read(cluster),
    whatIf: (cluster, settings) => pasts.whatIf(cluster, settings),
    readImpact: ({ reading }, cluster) => readImpact(kube, reading.platform, cluster),
    readClosedIncidents: () => withServers(values, readClosedIncidents),
    async planApproval(id, selector) {
      const plan = await withServers(values, (fresh) => planApproval(fresh, id, { selector }));
      return { shown: shownBy(plan), members: plan.incident.clusters };
    },
    async planEviction(cluster) {
      const plan = await withServers(values, (fresh) => planEviction(fresh, cluster, ''));
      return { shown: shownBy(plan), remarks: plan.remarks };
    },
    act: (action) => withServers(values, (fresh) => act(fresh, action)),
  };
}
