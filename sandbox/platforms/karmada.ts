import {
  clusterResourceBindings,
  clusters,
  clusterTaintPolicies,
  leaseNamespace,
  readyCondition,
  resourceBindings,
  works,
} from '../../platforms/karmada/resources.js';
import { clusterColumns, conditions, fields, smallCrd, taints, text } from './crd.js';
import { annotated, ensureNamespace, patiently, type PlatformFixture } from './fixture.js';

const clusterCrd = smallCrd(
  clusters,
  'Cluster',
  {
    spec: fields({ syncMode: text, taints: taints(['NoSchedule', 'NoExecute']) }),
    status: fields({ conditions: conditions() }),
  },
  clusterColumns(readyCondition),
);

export const karmadaFixture: PlatformFixture = {
  crds: [
    clusterCrd,
    smallCrd(works, 'Namespaced', {}),
    smallCrd(resourceBindings, 'Namespaced', {}),
    smallCrd(clusterResourceBindings, 'Cluster', {}),
    smallCrd(clusterTaintPolicies, 'Cluster', {}),
  ],
  resource: clusters,
  prepare: (kube) => ensureNamespace(kube, leaseNamespace),
  createCluster: (kube, name, options = {}) =>
    kube.create(
      clusters,
      { metadata: annotated(name, options), spec: { syncMode: 'Pull', ...options.spec } },
      patiently,
    ),
};
