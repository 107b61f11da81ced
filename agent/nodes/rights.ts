import { leaseResource } from '../../clients/kubernetes/leases.js';
import { nodeLeaseNamespace } from '../../domain/nodes/leases.js';

const leases = { group: leaseResource.group, resource: leaseResource.plural, namespace: nodeLeaseNamespace };

/** Everything that `rollcall node-agent` does to its cluster. */
export const nodeAgentRights = [
  { group: '', resource: 'nodes', verbs: ['get'] },
  { ...leases, verbs: ['create', 'patch'] },
];

/** What `--watch-node-agents` adds to the agent's rights. */
export const watchNodeAgentsRights = [{ ...leases, verbs: ['get', 'list', 'watch'] }];
