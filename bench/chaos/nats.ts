import { connect } from 'nats';
import { sleep } from '../../clients/waiting.js';
import { streamName } from '../../domain/protocol/names.js';
import { type Proxy, startProxy } from '../../sandbox/proxy.js';
import { type NatsCluster, type NatsServer, startNats, startNatsCluster } from '../../sandbox/servers/nats.js';
import { tunedNats } from '../../cli/embedded/tuning.js';

export interface ChaosNats extends NatsCluster {
  /** Waits for one of these servers to lead the beat store. */
  leader(among?: NatsServer[]): Promise<NatsServer>;
  /** The proxies between a node and the others. */
  routesOf(server: NatsServer): Proxy[];
}

/** One server, or a cluster that advertises no address, so that nobody finds a way round a proxy. */
export async function startChaosNats(dir: string, size: number): Promise<ChaosNats> {
  const routes: { ends: number[]; proxy: Proxy }[] = [];
  async function routeVia(from: number, to: number, port: number): Promise<number> {
    const proxy = await startProxy(port);
    routes.push({ ends: [from, to], proxy });
    return proxy.port;
  }
  const nats =
    size > 1
      ? await startNatsCluster({ dir, size, advertise: false, routeVia, ...tunedNats })
      : await startNats({ dir, ...tunedNats });
  const servers = 'servers' in nats ? nats.servers : [nats];
  return {
    url: nats.url,
    servers,
    leader: (among = servers) => leaderOf(among),
    routesOf: (server) => routes.filter(({ ends }) => ends.includes(servers.indexOf(server))).map(({ proxy }) => proxy),
    async stop() {
      await Promise.all([nats.stop(), ...routes.map(({ proxy }) => proxy.stop())]);
    },
  };
}

async function leaderOf(servers: NatsServer[]): Promise<NatsServer> {
  for (const endMs = Date.now() + 90_000; Date.now() < endMs; await sleep(200)) {
    for (const server of servers) {
      const nats = await connect({ servers: server.url, reconnect: false, timeout: 2_000 }).catch(() => undefined);
      const info = await nats
        ?.jetstreamManager({ timeout: 2_000 })
        .then((manager) => manager.streams.info(streamName))
        .catch(() => undefined);
      const leads = !nats?.info?.cluster || info?.cluster?.leader === nats.info.server_name;
      await nats?.close();
      if (info && leads) return server;
    }
  }
  throw new Error('no NATS server leads the beat store');
}
