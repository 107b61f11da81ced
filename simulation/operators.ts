import { approvalsRef } from '../platforms/approvals.js';
import type { Clusters } from './clusters.js';
import type { VirtualApiServer } from './servers/api-server.js';
import type { Stage } from './stage.js';
import { isDown, type Word } from './truth.js';

/** What `rollcall approve` and `rollcall evict` write, for the outage that the cluster's object shows now. */
export function giveWord(
  world: Stage & { api: VirtualApiServer; clusters: Clusters },
  name: string,
  action: Word['action'],
): void {
  const { api, clusters, truth, time } = world;
  const { standing } = clusters.shown(name);
  const life = truth.clusters.get(name);
  if (!life || !isDown(standing) || standing?.downSinceMs === undefined || life.word?.action === 'evict') return;

  const { resource, ...metadata } = approvalsRef;
  if (!api.get(approvalsRef)) api.create(resource, { metadata });
  api.patch(approvalsRef, { data: { [standing.uid]: `${action} ${new Date(standing.downSinceMs).toISOString()}` } });
  world.note(() => `an operator says: ${action} ${name}`);
  if (standing.uid === life.cluster.uid) life.word = { action, atMs: time.nowMs, outageMs: standing.downSinceMs };
}
