import {
  apiVersionOf,
  type DraftObject,
  type OwnerReference,
  type Resource,
} from '../../clients/kubernetes/objects.js';
import type { Cluster, Mode } from '../../domain/liveness/policy.js';
import type { LeaseModel, PlatformOptions, Right } from '../platform.js';

export function leaseDraft(metadata: DraftObject['metadata'], spec: object): DraftObject {
  return { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata, spec };
}

/** Leases in one namespace, each named after its cluster, held by it and owned by its object. */
export function leasesIn(namespace: string, owner: Resource, durationMs: (cluster: Cluster) => number): LeaseModel {
  return {
    selection: { namespace },
    refOf: (name) => ({ namespace, name }),
    clusterOf: ({ metadata }) => (metadata.namespace === namespace ? metadata.name : undefined),
    draft(cluster) {
      const { name, uid } = cluster;
      const reference: OwnerReference = { apiVersion: apiVersionOf(owner), kind: owner.kind, name, uid };
      return leaseDraft(
        { namespace, name, ownerReferences: [reference] },
        { holderIdentity: name, leaseDurationSeconds: Math.ceil(durationMs(cluster) / 1000) },
      );
    },
  };
}

/** What the bridge and the mirror need of the Leases in `scope`. */
export function leaseRights(
  scope: Pick<Right, 'namespace' | 'name'>,
  mode: Mode,
  { mirrorLeases }: PlatformOptions,
): Right[] {
  const leases = { group: 'coordination.k8s.io', resource: 'leases' };
  const read = { ...leases, ...scope, verbs: ['get', 'list', 'watch'] };
  if (!mirrorLeases || mode === 'observe') return [read];
  // RBAC cannot confine a create to one name.
  return [
    read,
    { ...leases, ...scope, verbs: ['patch'] },
    { ...leases, namespace: scope.namespace, verbs: ['create'] },
  ];
}
