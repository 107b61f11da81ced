import { z } from 'zod';
import type { KubeObject, Resource } from '../../clients/kubernetes/objects.js';
import { shaped, taintsSchema } from '../edits.js';

export const clusters: Resource = {
  group: 'cluster.karmada.io',
  version: 'v1alpha1',
  plural: 'clusters',
  kind: 'Cluster',
  aggregated: true,
};

const shape = z.object({ spec: z.object({ syncMode: z.enum(['Push', 'Pull']), taints: taintsSchema }) });

export const specOf = (cluster: KubeObject): z.infer<typeof shape>['spec'] => shaped(shape, cluster).spec;

const group = 'work.karmada.io';
export const works: Resource = { group, version: 'v1alpha1', plural: 'works', kind: 'Work' };
export const resourceBindings: Resource = {
  group,
  version: 'v1alpha2',
  plural: 'resourcebindings',
  kind: 'ResourceBinding',
};
export const clusterResourceBindings: Resource = {
  group,
  version: 'v1alpha2',
  plural: 'clusterresourcebindings',
  kind: 'ClusterResourceBinding',
};

export const clusterTaintPolicies: Resource = {
  group: 'policy.karmada.io',
  version: 'v1alpha1',
  plural: 'clustertaintpolicies',
  kind: 'ClusterTaintPolicy',
};

export const readyCondition = 'Ready';
export const leaseNamespace = 'karmada-cluster';
export const executionPrefix = 'karmada-es-';

export const karmadaKeys = {
  system: 'karmada.io/system',
  clusterFinalizer: 'karmada.io/cluster-controller',
  workFinalizer: 'karmada.io/execution-controller',
  notReady: 'cluster.karmada.io/not-ready',
  unreachable: 'cluster.karmada.io/unreachable',
  appliedPlacement: 'policy.karmada.io/applied-placement',
  policyNamespace: 'propagationpolicy.karmada.io/namespace',
  policyName: 'propagationpolicy.karmada.io/name',
  clusterPolicyName: 'clusterpropagationpolicy.karmada.io/name',
} as const;
