import type { Resource } from '../../clients/kubernetes/objects.js';

export const managedClusters: Resource = {
  group: 'cluster.open-cluster-management.io',
  version: 'v1',
  plural: 'managedclusters',
  kind: 'ManagedCluster',
};

export const manifestWorks: Resource = {
  group: 'work.open-cluster-management.io',
  version: 'v1',
  plural: 'manifestworks',
  kind: 'ManifestWork',
};

export const acceptedCondition = 'HubAcceptedManagedCluster';
export const leaseName = 'managed-cluster-lease';
export const clusterNameLabel = 'open-cluster-management.io/cluster-name';
