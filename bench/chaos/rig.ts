import { join } from 'node:path';
import { sleep } from '../../clients/waiting.js';
import type { SupervisedProcess } from '../../sandbox/process.js';
import { type Proxy, startProxy } from '../../sandbox/proxy.js';
import { type Flags, startService } from '../../sandbox/rollcall.js';
import { startKubernetes } from '../../sandbox/servers/kubernetes.js';
import { startTemporal, type TemporalServer } from '../../sandbox/servers/temporal.js';
import { tunedTemporal } from '../../cli/embedded/tuning.js';
import { auditArguments } from './audit.js';
import { type ChaosNats, startChaosNats } from './nats.js';
import type { Fault, Target } from './schedule.js';

export interface Rig {
  nats: ChaosNats;
  temporal: TemporalServer;
  /** The agents' two ways to NATS, each with a proxy for every node. */
  balancers: { url: string; proxies: Proxy[] }[];
  /** For commands, and past every proxy. */
  env: { NATS_URL: string; TEMPORAL_ADDRESS: string; KUBECONFIG: string };
  hubUrls: string[];
  startHubs(flags: Flags): Promise<void>;
  /** Resolves when the fault is over and its target is up again, and says what was done. */
  inflict(fault: Fault): Promise<string>;
  /** Hubs that ended by themselves. Each was started again, as Kubernetes would. */
  crashes: string[];
  stop(): Promise<void>;
}

/** The real servers and two hub replicas, each of whose links runs through a proxy. */
export async function startRig(dir: string, natsNodes: number): Promise<Rig> {
  const [nats, temporal, kubernetes] = await Promise.all([
    startChaosNats(dir, natsNodes),
    startTemporal({ dir, ...tunedTemporal }),
    startKubernetes({ dir, controllers: [], apiServerArgs: await auditArguments(dir) }),
  ]);
  const links = (port: number): Promise<Proxy[]> => Promise.all([0, 1].map(() => startProxy(port)));
  const [toTemporal, toApiServer] = await Promise.all([links(temporal.port), links(kubernetes.port)]);
  const before = (ends: { port: number }[]): Promise<Proxy[]> => Promise.all(ends.map(({ port }) => startProxy(port)));
  const fromAgents = await before(nats.servers);
  const toNats = [await before(nats.servers), await before(nats.servers), fromAgents];
  const balancers = [await before(fromAgents), await before(fromAgents)];
  const urlOf = (proxies: Proxy[] = []): string => proxies.map(({ port }) => `nats://127.0.0.1:${port}`).join();
  const hubs: SupervisedProcess[] = [];
  const hubUrls: string[] = [];
  const crashes: string[] = [];

  async function partsOf(
    target: Target,
  ): Promise<{ process: SupervisedProcess | undefined; proxies: (Proxy | undefined)[] }> {
    switch (target) {
      case 'nats':
        return { process: (await nats.leader()).process, proxies: toNats.flat() };
      case 'temporal':
        return { process: temporal.process, proxies: toTemporal };
      case 'apiserver':
        return { process: kubernetes.apiServer, proxies: toApiServer };
      case 'etcd':
        return { process: kubernetes.etcd, proxies: [] };
      case 'hub-0':
      case 'hub-1': {
        const replica = Number(target.at(-1));
        return {
          process: hubs[replica],
          proxies: [...(toNats[replica] ?? []), toTemporal[replica], toApiServer[replica]],
        };
      }
    }
  }

  return {
    nats,
    temporal,
    balancers: balancers.map((proxies) => ({ url: urlOf(proxies), proxies })),
    env: { NATS_URL: nats.url, TEMPORAL_ADDRESS: temporal.address, KUBECONFIG: kubernetes.kubeconfigPath },
    hubUrls,
    crashes,

    async startHubs(flags) {
      for (const replica of [0, 1]) {
        const env = {
          NATS_URL: urlOf(toNats[replica]),
          TEMPORAL_ADDRESS: `127.0.0.1:${toTemporal[replica]?.port}`,
          KUBECONFIG: kubernetes.kubeconfigFor('hub', `https://127.0.0.1:${toApiServer[replica]?.port}`),
        };
        const { process: hub, url } = await startService('hub', {
          name: `hub-${replica}`,
          dir: join(dir, 'hubs'),
          env,
          flags,
          until: '/healthz',
        });
        hub.onExit(({ expected }) => {
          if (expected) return;
          crashes.push(`${hub.name} at ${new Date().toISOString()}`);
          hub.start().catch(() => undefined);
        });
        hubs.push(hub);
        hubUrls.push(url);
      }
    },

    async inflict({ target, kind, forMs }) {
      const { process, proxies } = await partsOf(target);
      if (!process) throw new Error(`${target} is not there to be harmed`);
      if (kind === 'kill') await process.kill();
      else if (kind === 'freeze') process.freeze();
      else for (const proxy of proxies) proxy?.[kind]();

      await sleep(forMs);
      if (kind === 'kill') await process.start();
      else if (kind === 'freeze') process.thaw();
      else for (const proxy of proxies) proxy?.heal();
      return `${kind} ${target}`;
    },

    async stop() {
      await Promise.all(hubs.map((hub) => hub.kill()));
      await Promise.all(
        [nats, temporal, kubernetes, ...toNats.flat(), ...balancers.flat(), ...toTemporal, ...toApiServer].map((each) =>
          each.stop(),
        ),
      );
    },
  };
}
