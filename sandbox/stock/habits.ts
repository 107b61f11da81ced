import type { Kube } from '../../clients/kubernetes/client.js';
import { apiVersionOf, type DraftObject, type KubeObject, type Resource } from '../../clients/kubernetes/objects.js';
import { formatTime } from '../../domain/text/text.js';
import { applyWrite, readinessIn, withCondition } from '../../platforms/edits.js';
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
  /** The status that a cluster without the condition is tainted for. */
  absentIs?: Status;
  /** The controller sets this condition to False for an agent whose clock is off, which then writes no status. */
  clockCondition?: string;
  /** What the agent's first report leaves in the status for good. */
  joined: { condition?: string; fields?: object };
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
    absentIs: 'Unknown',
    clockCondition: 'ManagedClusterConditionClockSynced',
    joined: { condition: 'ManagedClusterJoined' },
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
    absentIs: 'False',
    joined: { fields: { kubernetesVersion: 'v1.34.0' } },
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
    joined: { fields: { kubernetesVersion: '1.34.0' } },
    taints: {},
  },
};

export const statusOf = (cluster: KubeObject, type: string | undefined): string | undefined =>
  readinessIn(conditionsOf(cluster), type ?? '')?.status;

export interface Told {
  type: string;
  status: Status;
  reason?: string;
  message: string;
}

/** Sets these conditions, and these other fields of the status. */
export function writeStatus(
  kube: Kube,
  { resource }: Habits,
  cluster: KubeObject,
  nowMs: number,
  told: Told[],
  fields?: object,
): Promise<KubeObject> {
  const time = formatTime(nowMs);
  const times = { lastTransitionTime: time, ...(resource === seeds && { lastUpdateTime: time }) };
  const conditions = told.reduce(
    (all, each) => withCondition(all, each.type, { ...each, ...times }),
    conditionsOf(cluster),
  );
  return applyWrite(kube, resource, cluster, { subresource: 'status', patch: { status: { ...fields, conditions } } });
}
