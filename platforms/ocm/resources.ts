import type { Resource } from '../../clients/kubernetes/objects.js';

export { manifestWorks } from '../../domain/orphans/names.js';

export const managedClusters: Resource = {
  group: 'cluster.open-cluster-management.io',
  version: 'v1',
  plural: 'managedclusters',
  kind: 'ManagedCluster',
};

export const acceptedCondition = 'HubAcceptedManagedCluster';
export const leaseName = 'managed-cluster-lease';
export const clusterNameLabel = 'open-cluster-management.io/cluster-name';
