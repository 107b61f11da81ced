import type { Kube } from '../clients/kubernetes/client.js';
import { secretDataFrom } from './platforms/argocd.js';
import type { PlatformFixture } from './platforms/fixture.js';
import { LOOPBACK } from './ports.js';
import { type Proxy, startProxy } from './proxy.js';
import { startService } from './rollcall.js';
import type { Stack } from './servers/stack.js';

/** What makes a cluster heard: its agent, or for one that has none, the way to its API server. */
export interface Voice {
  kill(): Promise<unknown>;
  start(): Promise<unknown>;
}

export interface Joining {
  stack: Stack;
  kube: Kube;
  fixture: PlatformFixture;
  cluster: string;
  labels: Record<string, string>;
  heartbeatInterval: string;
  /** Its region's network. */
  network: Proxy;
}

/** One API server stands in for every member's, so each agent is given an id of its own. */
export async function joinWithAgent(joining: Joining): Promise<Voice> {
  const { stack, kube, fixture, cluster, labels, heartbeatInterval, network } = joining;
  const agent = await startService('agent', {
    name: `agent-${cluster}`,
    dir: stack.dir,
    env: { ...stack.env, NATS_URL: `nats://${LOOPBACK}:${network.port}` },
    flags: { cluster, clusterId: `id-${cluster}` },
  });
  await fixture.createCluster(kube, cluster, { labels, timings: { heartbeatInterval } });
  return agent.process;
}

/** The same API server, at an address that is this cluster's alone. */
export async function joinWithoutAgent({ stack, kube, fixture, cluster, labels, network }: Joining): Promise<Voice> {
  const way = await startProxy(network.port);
  const kubeconfig = stack.kubernetes.kubeconfigFor('agent', `https://${LOOPBACK}:${way.port}`);
  await fixture.createCluster(kube, cluster, { labels, spec: secretDataFrom(kubeconfig) });
  return { kill: () => Promise.resolve(way.cut()), start: () => Promise.resolve(way.heal()) };
}
