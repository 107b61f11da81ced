import type { Resource } from '../../clients/kubernetes/objects.js';

export { manifestWorks } from '../../domain/orphans/names.js';

const group = 'cluster.open-cluster-management.io';
const resource = (version: string, kind: string): Resource => ({
  group,
  version,
  plural: `${kind.toLowerCase()}s`,
  kind,
});

export const managedClusters = resource('v1', 'ManagedCluster');
export const placements = resource('v1beta1', 'Placement');
export const placementDecisions = resource('v1beta1', 'PlacementDecision');
export const clusterSets = resource('v1beta2', 'ManagedClusterSet');
export const clusterSetBindings = resource('v1beta2', 'ManagedClusterSetBinding');

export const acceptedCondition = 'HubAcceptedManagedCluster';
export const stockReasons = {
  True: 'ManagedClusterAvailable',
  False: 'ManagedClusterKubeAPIServerUnavailable',
  Unknown: 'ManagedClusterLeaseUpdateStopped',
};
export const leaseName = 'managed-cluster-lease';
export const clusterNameLabel = 'open-cluster-management.io/cluster-name';

export const ocmKeys = {
  /** The stock hub adds these two with NoSelect as soon as a cluster is Unknown or False. */
  unreachable: `${group}/unreachable`,
  unavailable: `${group}/unavailable`,
  clusterSet: `${group}/clusterset`,
  placement: `${group}/placement`,
  replicaSet: 'work.open-cluster-management.io/manifestworkreplicaset',
  workPlacement: 'work.open-cluster-management.io/placementname',
} as const;

export const stockTaintKeys = [ocmKeys.unreachable, ocmKeys.unavailable];
