import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connectKubernetes, type Kube } from '../clients/kubernetes/client.js';
import type { PlatformName } from '../platforms/platform.js';
import { joinWithAgent, joinWithoutAgent, type Voice } from './members.js';
import { platformFixture } from './platforms/index.js';
import { findPrograms } from './programs/find.js';
import { type Proxy, startProxy } from './proxy.js';
import { installCrds, startService } from './rollcall.js';
import { type Stack, startStack } from './servers/stack.js';

export const regions = ['eu', 'us', 'ap'] as const;
export type Region = (typeof regions)[number];
export const clustersIn = (region: Region): string[] => [1, 2, 3, 4].map((number) => `${region}-${number}`);

/** Short enough to watch. The defaults on native are 10s, 40s and 5m. */
export const timings = { heartbeatInterval: '1s', gracePeriod: '5s', evictionDelay: '5s', recoveryThreshold: '0s' };

export interface Sandbox {
  stack: Stack;
  kube: Kube;
  /** Where it could be had. */
  kubectl: string | undefined;
  /** A shell file that points rollcall, kubectl and the servers' own tools at the sandbox. */
  envFile: string;
  hubUrl: string;
  consoleUrl: string;
  /** Its clusters have no agents. */
  probed: boolean;
  agents: Map<string, Voice>;
  /** Each region's way to NATS, or the hub's way to its API servers. */
  networks: Map<Region, Proxy>;
  /** Rejects if the hub or a server ends by itself. */
  broken: Promise<never>;
  stop(): Promise<void>;
}

export const shellQuote = (text: string): string =>
  /^[\w./:@=-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** Starts the servers, a hub and a small fleet of real agents. No process of it outlives this one. */
export async function startSandbox(platform: PlatformName, onProgress: (message: string) => void): Promise<Sandbox> {
  const stack = await startStack({ onProgress, temporal: { ui: true } });
  const { kubectl } = await findPrograms([], { optional: ['kubectl'], onProgress });
  const { dir, env, nats, temporal, kubernetes } = stack;
  const kube = await connectKubernetes({ kubeconfig: env.KUBECONFIG });

  onProgress(`Starting a hub on platform ${platform}`);
  const fixture = platformFixture(platform);
  await installCrds(kube, fixture.crds);
  await fixture.prepare(kube);
  const flags = { platform, mode: 'enforce', evictionsPerMinute: 60, temporalUiUrl: temporal.uiUrl, ...timings };
  const hub = await startService('hub', {
    name: 'hub',
    dir,
    env,
    flags: { ...flags, mirrorLeases: platform !== 'native' && platform !== 'argocd' },
  });

  const page = await startService('console', { name: 'console', dir, env, until: '/healthz' });

  const probed = platform === 'argocd';
  onProgress(
    `Starting ${regions.flatMap(clustersIn).length} ${probed ? 'clusters with no agent' : 'agents'} in ${regions.length} regions`,
  );
  const agents = new Map<string, Voice>();
  const networks = new Map<Region, Proxy>();
  for (const region of regions) {
    const network = await startProxy(probed ? kubernetes.port : nats.port);
    networks.set(region, network);
    const labels = { 'topology.kubernetes.io/region': region };
    const joining = clustersIn(region).map(async (cluster) => {
      const options = { ...timings, stack, kube, fixture, cluster, labels, network };
      agents.set(cluster, await (probed ? joinWithoutAgent : joinWithAgent)(options));
    });
    await Promise.all(joining);
  }

  const envFile = join(dir, 'env');
  const variables = { ...env, ROLLCALL_PLATFORM: platform };
  await writeFile(
    envFile,
    Object.entries(variables).map(([name, value]) => `export ${name}=${shellQuote(value)}\n`),
  );

  const vital = [hub.process, nats.process, temporal.process, kubernetes.etcd, kubernetes.apiServer];
  const broken = new Promise<never>((_, reject) => {
    for (const each of vital) {
      each.onExit(({ expected }) => {
        if (!expected)
          void each.logTail().then((tail) => reject(new Error(`${each.name} has ended. Its log ends:\n${tail}`)));
      });
    }
  });

  async function stop(): Promise<void> {
    await Promise.all([hub.process, page.process, ...agents.values()].map((each) => each.kill()));
    await Promise.all([...networks.values()].map((network) => network.stop()));
    kube.close();
    await stack.stop();
  }
  return {
    stack,
    kube,
    kubectl,
    envFile,
    hubUrl: hub.url,
    consoleUrl: page.url,
    probed,
    agents,
    networks,
    broken,
    stop,
  };
}
