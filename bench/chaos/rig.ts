import { join } from 'node:path';
import { connect } from 'nats';
import { sleep } from '../../clients/waiting.js';
import { streamName } from '../../domain/protocol/names.js';
import type { SupervisedProcess } from '../../sandbox/process.js';
import { type Proxy, startProxy } from '../../sandbox/proxy.js';
import { type Flags, startService } from '../../sandbox/rollcall.js';
import { startKubernetes } from '../../sandbox/servers/kubernetes.js';
import { type NatsServer, startNats, startNatsCluster } from '../../sandbox/servers/nats.js';
import { startTemporal } from '../../sandbox/servers/temporal.js';
import { tunedNats, tunedTemporal } from '../tuning.js';
import { auditArguments } from './audit.js';
import type { Fault, Target } from './schedule.js';

export interface Rig {
  /** The agents' two ways to NATS. With several NATS nodes there is no proxy. */
  balancers: { url: string; proxy?: Proxy }[];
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
    natsNodes > 1 ? startNatsCluster({ dir, size: natsNodes, ...tunedNats }) : startNats({ dir, ...tunedNats }),
    startTemporal({ dir, ...tunedTemporal }),
    startKubernetes({ dir, controllers: [], apiServerArgs: await auditArguments(dir) }),
  ]);
  const natsServers = 'servers' in nats ? nats.servers : [nats];
  const links = (port: number): Promise<Proxy[]> => Promise.all([0, 1].map(() => startProxy(port)));
  const [toTemporal, toApiServer] = await Promise.all([links(temporal.port), links(kubernetes.port)]);
  // A NATS cluster tells its clients the other nodes' addresses, so no proxy can stand in front of it.
  const toNats = 'port' in nats ? [...(await links(nats.port)), await startProxy(nats.port)] : [];
  const balancers = toNats[2] ? await links(toNats[2].port) : [];
  const urlOf = (proxy: Proxy | undefined): string => (proxy ? `nats://127.0.0.1:${proxy.port}` : nats.url);
  const hubs: SupervisedProcess[] = [];
  const hubUrls: string[] = [];
  const crashes: string[] = [];

  async function partsOf(
    target: Target,
  ): Promise<{ process: SupervisedProcess | undefined; proxies: (Proxy | undefined)[] }> {
    switch (target) {
      case 'nats':
        return { process: (await leaderOf(natsServers))?.process, proxies: toNats };
      case 'temporal':
        return { process: temporal.process, proxies: toTemporal };
      case 'apiserver':
        return { process: kubernetes.apiServer, proxies: toApiServer };
      case 'etcd':
        return { process: kubernetes.etcd, proxies: [] };
      case 'hub-0':
      case 'hub-1': {
        const replica = Number(target.at(-1));
        return { process: hubs[replica], proxies: [toNats[replica], toTemporal[replica], toApiServer[replica]] };
      }
    }
  }

  return {
    balancers: [0, 1].map((index) => ({ url: urlOf(balancers[index]), proxy: balancers[index] })),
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

    async inflict({ target, kind: planned, forMs }) {
      const { process, proxies } = await partsOf(target);
      if (!process) throw new Error(`${target} is not there to be harmed`);
      const kind = proxies.length === 0 && (planned === 'cut' || planned === 'stall') ? 'kill' : planned;
      if (kind === 'kill') await process.kill();
      else if (kind === 'freeze') process.freeze();
      else for (const proxy of proxies) proxy?.[kind]();

      await sleep(forMs);
      if (kind === 'kill') await process.start();
      else if (kind === 'freeze') process.thaw();
      else for (const proxy of proxies) proxy?.heal();
      return `${kind} ${target === 'nats' && natsNodes > 1 ? 'nats leader' : target}`;
    },

    async stop() {
      await Promise.all(hubs.map((hub) => hub.kill()));
      await Promise.all(
        [nats, temporal, kubernetes, ...toNats, ...balancers, ...toTemporal, ...toApiServer].map((each) => each.stop()),
      );
    },
  };
}

/** The server that leads the beat store, once there is one. */
async function leaderOf(servers: NatsServer[]): Promise<NatsServer | undefined> {
  if (servers.length === 1) return servers[0];
  for (let attempts = 0; attempts < 30; attempts++) {
    for (const server of servers) {
      const nats = await connect({ servers: server.url, reconnect: false, timeout: 2_000 }).catch(() => undefined);
      const info = await nats
        ?.jetstreamManager({ timeout: 2_000 })
        .then((manager) => manager.streams.info(streamName))
        .catch(() => undefined);
      const leads = info !== undefined && info.cluster?.leader === nats?.info?.server_name;
      await nats?.close();
      if (leads) return server;
    }
    await sleep(500);
  }
  return undefined;
}
