import { leaseResource } from '../../clients/kubernetes/leases.js';
import type { Ref, Resource } from '../../clients/kubernetes/objects.js';

export const nodes: Resource = { group: '', version: 'v1', plural: 'nodes', kind: 'Node' };
export const leaseRef = (name: string): Ref => ({ resource: leaseResource, namespace: 'kube-node-lease', name });
