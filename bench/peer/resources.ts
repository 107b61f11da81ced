import type { Ref, Resource } from '../../clients/kubernetes/objects.js';

export const nodes: Resource = { group: '', version: 'v1', plural: 'nodes', kind: 'Node' };
export const leases: Resource = { group: 'coordination.k8s.io', version: 'v1', plural: 'leases', kind: 'Lease' };
export const leaseRef = (name: string): Ref => ({ resource: leases, namespace: 'kube-node-lease', name });
