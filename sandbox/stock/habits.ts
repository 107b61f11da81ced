import type { Kube } from '../../clients/kubernetes/client.js';
import { apiVersionOf, type DraftObject, type KubeObject, type Resource } from '../../clients/kubernetes/objects.js';
import { formatTime } from '../../domain/text/text.js';
import { applyWrite, type Condition, readinessIn, withCondition } from '../../platforms/edits.js';
import { seeds } from '../../platforms/gardener/resources.js';
import { clusters } from '../../platforms/karmada/resources.js';
import { managedClusters } from '../../platforms/ocm/resources.js';
import { conditionsOf } from '../../platforms/stock/adapter.js';

export type StockPlatform = 'ocm' | 'karmada' | 'gardener';
export type Status = 'True' | 'False' | 'Unknown';

/** How a platform's own agent and controller behave. It is written apart from the adapters, so as to check them. */
export interface Habits {
  resource: Resource;
  condition: string;
  reasons: Partial<Record<Status, string>>;
  leaseRef(cluster: string): { namespace: string; name: string };
  lease(cluster: KubeObject, intervalMs: number): DraftObject;
  /** The controller compares the agent's `renewTime` with its own clock, and not with the last that it saw. */
  trustsAgentClock: boolean;
  /** The controller's own taints, by the condition's status. */
  taints: Partial<Record<Status, { key: string; effect: string }>>;
}

function ownedLeases(
  namespace: string,
  owner: Resource,
  intervalsPerLease: number,
): Pick<Habits, 'leaseRef' | 'lease'> {
  return {
    leaseRef: (name) => ({ namespace, name }),
    lease: ({ metadata: { name, uid } }, intervalMs) => ({
      metadata: { ownerReferences: [{ apiVersion: apiVersionOf(owner), kind: owner.kind, name, uid }] },
      spec: { holderIdentity: name, leaseDurationSeconds: Math.ceil((intervalsPerLease * intervalMs) / 1000) },
    }),
  };
}

export const habits: Record<StockPlatform, Habits> = {
  ocm: {
    resource: managedClusters,
    condition: 'ManagedClusterConditionAvailable',
    reasons: {
      True: 'ManagedClusterAvailable',
      False: 'ManagedClusterKubeAPIServerUnavailable',
      Unknown: 'ManagedClusterLeaseUpdateStopped',
    },
    leaseRef: (namespace) => ({ namespace, name: 'managed-cluster-lease' }),
    lease: ({ metadata }) => ({
      metadata: { labels: { 'open-cluster-management.io/cluster-name': metadata.name } },
      spec: { holderIdentity: 'managed-cluster-lease' },
    }),
    trustsAgentClock: true,
    taints: {
      False: { key: 'cluster.open-cluster-management.io/unavailable', effect: 'NoSelect' },
      Unknown: { key: 'cluster.open-cluster-management.io/unreachable', effect: 'NoSelect' },
    },
  },
  karmada: {
    resource: clusters,
    condition: 'Ready',
    reasons: { True: 'ClusterReady', False: 'ClusterNotReady', Unknown: 'ClusterStatusUnknown' },
    ...ownedLeases('karmada-cluster', clusters, 4),
    trustsAgentClock: false,
    taints: {
      False: { key: 'cluster.karmada.io/not-ready', effect: 'NoSchedule' },
      Unknown: { key: 'cluster.karmada.io/unreachable', effect: 'NoSchedule' },
    },
  },
  gardener: {
    resource: seeds,
    condition: 'GardenletReady',
    reasons: { True: 'GardenletReady', Unknown: 'StatusUnknown' },
    ...ownedLeases('gardener-system-seed-lease', seeds, 1),
    trustsAgentClock: true,
    taints: {},
  },
};

export const statusOf = ({ condition }: Habits, cluster: KubeObject): string | undefined =>
  readinessIn(conditionsOf(cluster), condition)?.status;

export function writeStatus(
  kube: Kube,
  { resource, condition: type, reasons }: Habits,
  cluster: KubeObject,
  { status, message, nowMs }: { status: Status; message: string; nowMs: number },
): Promise<KubeObject> {
  const time = formatTime(nowMs);
  const condition: Condition = { type, status, reason: reasons[status], message, lastTransitionTime: time };
  if (resource === seeds) condition.lastUpdateTime = time;
  const patch = { status: { conditions: withCondition(conditionsOf(cluster), type, condition) } };
  return applyWrite(kube, resource, cluster, { subresource: 'status', patch });
}
