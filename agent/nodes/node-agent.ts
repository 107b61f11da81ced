import { serveEndpoints } from '../../clients/endpoints.js';
import { Gauges } from '../../clients/gauges.js';
import { connectKubernetes, type Kube } from '../../clients/kubernetes/client.js';
import { isNotFound } from '../../clients/kubernetes/errors.js';
import { leaseResource } from '../../clients/kubernetes/leases.js';
import { microTime, type OwnerReference } from '../../clients/kubernetes/objects.js';
import type { Logger } from '../../clients/log.js';
import { describeError, repeat } from '../../clients/waiting.js';
import { nodeLeaseNamespace as namespace, nodeLeasePrefix } from '../../domain/nodes/leases.js';

export interface NodeAgentSettings {
  node: string;
  nodeLeaseDurationMs: number;
  kubeconfig?: string;
  context?: string;
  listen: { host: string; port: number };
}

export const nodeResource = { group: '', version: 'v1', plural: 'nodes', kind: 'Node' };

const retryWithinMs = 2_000;

class NoSuchNode extends Error {
  override name = 'NoSuchNode';
}

/** Renews one node's Lease until `signal` aborts. The Lease is left behind, to go stale or to go with its Node. */
export async function runNodeAgent(settings: NodeAgentSettings, log: Logger, signal: AbortSignal): Promise<void> {
  const kube = await connectKubernetes({ ...settings, userAgent: 'rollcall-node-agent', warn: (why) => log.warn(why) });
  const renew = renewer(kube, settings, signal);
  let problem: string | undefined = 'the Lease has not been renewed yet';
  const gauges = new Gauges();
  gauges.single('node_agent_renewing', '1 while the Lease is being renewed.', () => !problem);
  const metrics = (): Promise<string> => gauges.registry.metrics();
  const stopServing = await serveEndpoints(
    settings.listen,
    { problems: () => (problem ? [problem] : []), metrics },
    log,
  );

  const periodMs = settings.nodeLeaseDurationMs / 4;
  let startedAtMs = 0;
  async function attempt(): Promise<void> {
    startedAtMs = performance.now();
    try {
      await renew();
    } catch (error) {
      problem = describeError(error);
      throw error;
    }
    if (problem) log.info('renewing the Lease');
    problem = undefined;
  }
  const pauseMs = (): number =>
    Math.max(0, startedAtMs + (problem ? Math.min(periodMs, retryWithinMs) : periodMs) - performance.now());
  await repeat('renew the Lease', pauseMs, attempt, log, signal);
  kube.close();
  stopServing();
}

function renewer(
  kube: Kube,
  { node, nodeLeaseDurationMs }: NodeAgentSettings,
  signal: AbortSignal,
): () => Promise<void> {
  const name = nodeLeasePrefix + node;
  const call = { signal, timeoutMs: Math.min(Math.max(nodeLeaseDurationMs / 4, 2_000), 10_000) };
  let owner: OwnerReference | undefined;

  async function draft(): Promise<{ metadata: { ownerReferences: OwnerReference[] }; spec: object }> {
    if (!owner) {
      const found = await kube.get({ resource: nodeResource, name: node }, call);
      if (!found) throw new NoSuchNode(`there is no Node named ${node}; is --node right?`);
      owner = { apiVersion: 'v1', kind: 'Node', name: node, uid: found.metadata.uid, controller: true };
    }
    const leaseDurationSeconds = Math.ceil(nodeLeaseDurationMs / 1000);
    return {
      metadata: { ownerReferences: [owner] },
      spec: { holderIdentity: name, leaseDurationSeconds, renewTime: microTime(Date.now()) },
    };
  }

  return async () => {
    try {
      await kube.patch({ resource: leaseResource, namespace, name }, await draft(), call);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      // The Lease may have gone with its Node, and one that named the old UID would be collected again.
      owner = undefined;
      const { metadata, spec } = await draft();
      await kube.create(leaseResource, { metadata: { ...metadata, name, namespace }, spec }, call);
    }
  };
}
