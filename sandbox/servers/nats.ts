import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK, withFreePorts, type Ports } from '../ports.js';
import { startProcess, type SupervisedProcess } from '../process.js';
import { findPrograms } from '../programs/find.js';
import { allOrNone, probe, stopAll, type Server, type ServerOptions } from './server.js';

export interface NatsOptions extends ServerOptions {
  /** A preferred port. One that is taken gives way to a free one. */
  port?: number;
  /** On by default. */
  jetstream?: boolean;
  /** More lines for the server's configuration file, such as accounts or limits. */
  config?: string;
  /** For the server's environment, such as GOMAXPROCS. */
  variables?: NodeJS.ProcessEnv;
}

export interface NatsServer extends Server {
  url: string;
  port: number;
  /** The HTTP monitoring endpoints: /varz, /connz, /jsz. */
  monitorUrl: string;
  storeDir: string;
  configPath: string;
  process: SupervisedProcess;
}

export interface NatsCluster extends Server {
  /** Every member's URL, joined by commas. */
  url: string;
  servers: NatsServer[];
}

interface Member {
  name: string;
  command: string;
  clustered: boolean;
}

/** The monitoring port needs no credentials, so this works whatever `config` demands of clients. */
async function isReady(monitorUrl: string, child: SupervisedProcess, clustered: boolean): Promise<boolean> {
  const { server_name } = JSON.parse(await probe(`${monitorUrl}/varz`)) as { server_name?: string };
  if (server_name !== child.name) return false;
  // A member must count as ready without its peers, or a stopped cluster could not be started one by one.
  await probe(`${monitorUrl}/healthz${clustered ? '?js-enabled=true&js-enabled-only=true' : ''}`);
  return true;
}

async function launch({ name, command, clustered }: Member, options: NatsOptions, ports: Ports): Promise<NatsServer> {
  const { dir, jetstream = true, config = '' } = options;
  const [port, monitorPort] = [await ports.take(options.port), await ports.take()];
  const monitorUrl = `http://${LOOPBACK}:${monitorPort}`;
  const storeDir = resolve(dir, `${name}-store`);
  const configPath = join(dir, `${name}.conf`);
  const lines = [`server_name: ${name}`, `listen: ${LOOPBACK}:${port}`, `http: ${LOOPBACK}:${monitorPort}`, config];
  await mkdir(dir, { recursive: true });
  await writeFile(configPath, `${lines.join('\n')}\n`);

  const process = await startProcess({
    name,
    command,
    args: ['--config', configPath, ...(jetstream ? ['--jetstream', '--store_dir', storeDir] : [])],
    dir,
    env: options.variables,
    ready: (child) => isReady(monitorUrl, child, clustered),
  });
  const stop = (): Promise<void> => process.kill().then(ports.release);
  return { url: `nats://${LOOPBACK}:${port}`, port, monitorUrl, storeDir, configPath, process, stop };
}

export async function startNats(options: NatsOptions): Promise<NatsServer> {
  const { 'nats-server': command } = await findPrograms(['nats-server'], options);
  return withFreePorts((ports) => launch({ name: 'nats', command, clustered: false }, options, ports));
}

const ELECTION_TIMEOUT_MS = 120_000;

async function jetStreamElected(servers: readonly NatsServer[]): Promise<void> {
  const deadline = performance.now() + ELECTION_TIMEOUT_MS;
  for (;;) {
    try {
      await Promise.all(servers.map(({ monitorUrl }) => probe(`${monitorUrl}/healthz`)));
      const reports = await Promise.all(servers.map(({ monitorUrl }) => probe(`${monitorUrl}/jsz`)));
      const views = reports.map(
        (report) => JSON.parse(report) as { meta_cluster?: { replicas?: { current: boolean }[] } },
      );
      // Only the leader lists its peers, and it can place a stream only on those that it has heard from.
      const peers = views.flatMap((view) => view.meta_cluster?.replicas ?? []).filter((peer) => peer.current);
      if (peers.length >= servers.length - 1) return;
      throw new Error(`the leader has ${peers.length} current peers`);
    } catch (cause) {
      if (performance.now() > deadline) throw new Error('The NATS cluster elected no JetStream leader', { cause });
      await sleep(100);
    }
  }
}

export interface NatsClusterOptions extends NatsOptions {
  size: number;
  /** Whether members tell clients of each other. On by default, though not in NATS's Helm chart. */
  advertise?: boolean;
  /** Gives the port by which member `from` reaches member `to`, such as a proxy's for `port`. They have no other way. */
  routeVia?: (from: number, to: number, port: number) => Promise<number>;
}

function clusterBlock(port: number, routePorts: number[], advertise = true, more = ''): string {
  const routes = routePorts.map((each) => `"nats://${LOOPBACK}:${each}"`).join(', ');
  return `cluster { name: sandbox, listen: "${LOOPBACK}:${port}", routes: [${routes}], no_advertise: ${!advertise}${more} }`;
}

/** A member of a cluster that takes clients, and whose route leads nowhere. */
export async function startLoneNatsNode(options: NatsOptions): Promise<NatsServer> {
  const { 'nats-server': command } = await findPrograms(['nats-server'], options);
  return withFreePorts(async (ports) => {
    const config = `${clusterBlock(await ports.take(), [await ports.take()])}\n${options.config ?? ''}`;
    return launch({ name: 'nats-lone', command, clustered: true }, { ...options, config }, ports);
  });
}

/** Resolves once JetStream has a leader that knows every member. */
export async function startNatsCluster(options: NatsClusterOptions): Promise<NatsCluster> {
  const { size, advertise, routeVia, jetstream = true, config = '' } = options;
  if (!Number.isInteger(size) || size < 2) throw new RangeError(`A NATS cluster needs 2 or more servers, not ${size}`);
  const { 'nats-server': command } = await findPrograms(['nats-server'], options);

  return withFreePorts(async (ports) => {
    const routePorts = await Promise.all(Array.from({ length: size }, () => ports.take()));
    // Members also dial the address that another gives for itself, so that must lead nowhere.
    const deadEnd = routeVia && `, advertise: "${LOOPBACK}:${await ports.take()}"`;
    const servers = await allOrNone(
      routePorts.map(async (port, index) => {
        const routes = routePorts.map(async (each, to) =>
          routeVia && to !== index ? routeVia(index, to, each) : each,
        );
        const cluster = clusterBlock(port, await Promise.all(routes), advertise, deadEnd);
        const member = { name: `nats-${index + 1}`, command, clustered: true };
        return withFreePorts((own) => launch(member, { ...options, config: `${cluster}\n${config}` }, own));
      }),
    );
    const stop = (): Promise<void> => stopAll(servers).then(ports.release);
    try {
      if (jetstream) await jetStreamElected(servers);
    } catch (error) {
      await stop();
      throw error;
    }
    return { url: servers.map(({ url }) => url).join(','), servers, stop };
  });
}
