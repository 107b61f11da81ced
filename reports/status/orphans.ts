import type { PendingOrphans } from '../../clients/orphans.js';
import { timeOf } from './clusters.js';

export interface ClusterOrphansStatus {
  cluster: string;
  count: number;
  waiting?: string;
  /** Fewer than `count` when their names do not all fit in the store. */
  orphans: { name: string; why: string; deletionDue?: string }[];
}

export interface OrphansStatus {
  count: number;
  braked: boolean;
  clusters: ClusterOrphansStatus[];
}

/** The pending orphans of the clusters that are shown. */
export function orphansStatus(pending: PendingOrphans | undefined, shown: ReadonlySet<string>): OrphansStatus {
  const clusters = (pending?.clusters ?? [])
    .filter(({ cluster }) => shown.has(cluster))
    .map(({ cluster, count, waiting, orphans }) => ({
      cluster,
      count,
      waiting,
      orphans: orphans.map(({ name, why, dueMs }) => ({ name, why, deletionDue: timeOf(dueMs) })),
    }));
  return { count: clusters.reduce((sum, { count }) => sum + count, 0), braked: pending?.braked ?? false, clusters };
}
