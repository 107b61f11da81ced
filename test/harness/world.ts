import { execFile } from 'node:child_process';
import { connect } from 'nats';
import { afterAll, beforeAll, beforeEach, expect, vi } from 'vitest';
import { connectKubernetes } from '../../clients/kubernetes/client.js';
import { watchResource } from '../../clients/kubernetes/watch.js';
import { createLogger } from '../../clients/log.js';
import { Store } from '../../clients/store.js';
import { connectTemporal } from '../../clients/temporal.js';
import { hearingAt } from '../../domain/liveness/hearing.js';
import { clusterCrd, clusterResource } from '../../platforms/native/crd.js';
import { cleanEnvironment } from '../../sandbox/process.js';
import { installCrds, rollcallMain, startService, type Flags, type Service } from '../../sandbox/rollcall.js';
import { eventually, Member } from './member.js';
import { borrowStack, type StackWishes } from './servers.js';

export const silentLog = createLogger({ level: 'silent', format: 'json' });

/** Short timings that a loaded machine can still keep. */
export const G = 3_000;
export const E = 3_000;
export const quick = {
  heartbeatInterval: '400ms',
  gracePeriod: `${G}ms`,
  startupGracePeriod: '4s',
  evictionDelay: `${E}ms`,
  failureThreshold: '0s',
  evictionsPerMinute: 600,
  brakeThreshold: 'off',
};

/** How late a write may be on a busy machine. An idle one takes about a second. */
const roomMs = 9_000;

export interface WorldOptions {
  stack?: StackWishes;
  /** The first hub's settings, over `quick`. With false, none is started. */
  hub?: Flags | false;
  /** For other platforms: their CRDs, and the resource of their cluster objects. */
  crds?: any[];
  resource?: typeof clusterResource;
}

export interface CommandResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** Runs the built command to its end, with no server of the user's in its environment. */
export function rollcall(args: string[], env: NodeJS.ProcessEnv = {}, input = ''): Promise<CommandResult> {
  return new Promise((resolve) => {
    const options = { env: { ...cleanEnvironment(process.env), ...env }, timeout: 90_000, maxBuffer: 2 ** 26 };
    execFile(process.execPath, [rollcallMain, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
    ).stdin!.end(input);
  });
}

/** Real servers, clients of them, and a record of every version of every cluster object. */
export async function startWorld(options: WorldOptions = {}) {
  const { crds = [clusterCrd], resource = clusterResource } = options;
  const stack = await borrowStack(options.stack);
  const kube = await connectKubernetes({ kubeconfig: stack.env.KUBECONFIG });
  const nats = await connect({ servers: stack.nats.url, maxReconnectAttempts: -1, reconnectTimeWait: 100 });
  const temporal = await connectTemporal({
    temporalAddress: stack.temporal.address,
    temporalNamespace: stack.temporal.namespace,
  });
  await installCrds(kube, crds);

  const versions = new Map<string, { atMs: number; object: any }[]>();
  const watch = watchResource(kube, {
    resource,
    log: silentLog,
    onDelete: () => undefined,
    onUpsert(object) {
      const { name } = object.metadata;
      if (!versions.has(name)) versions.set(name, []);
      versions.get(name)!.push({ atMs: Date.now(), object });
    },
  });
  await watch.synced;

  const services: Service[] = [];
  const members: Member[] = [];
  let started = 0;
  const world = {
    stack,
    kube,
    nats,
    temporal,
    resource,
    versions,
    services,
    store: await Store.open(nats),
    hub: undefined as unknown as Service,

    async start(
      command: Parameters<typeof startService>[0],
      flags: Flags,
      more: Partial<Parameters<typeof startService>[1]> = {},
    ) {
      const env = { ...stack.env, KUBECONFIG: stack.kubernetes.kubeconfigFor('hub'), ...more.env };
      const service = await startService(command, {
        name: `${command}-${started++}`,
        dir: stack.dir,
        flags,
        ...more,
        env,
      });
      services.push(service);
      return service;
    },
    startHub: (flags: Flags = {}, more: Partial<Parameters<typeof startService>[1]> = {}) =>
      world.start('hub', { ...quick, ...(options.hub || {}), ...flags }, more),
    run: (...args: string[]) => rollcall(args, stack.env),

    /** A handle on a name, whether or not it has an object. */
    member(name: string) {
      const member = new Member(world, name);
      members.push(member);
      return member;
    },
    async create(name: string, spec: object = {}, metadata: object = {}) {
      await kube.create(resource, { metadata: { name, ...metadata }, spec }, { timeoutMs: 30_000 });
      return world.member(name);
    },
    /** A new cluster that beats, once it is Ready. */
    async ready(name: string, spec: object = {}, metadata: object = {}) {
      const member = await world.create(name, spec, metadata);
      member.startBeating();
      await member.reaches('ready');
      return member;
    },
    /** A new cluster that was Ready and is silent, and the start of its eviction delay. */
    async dies(name: string, evictionDelay: string) {
      const cluster = await world.ready(name, { evictionDelay });
      cluster.stopBeating();
      await cluster.passes('silent');
      return { cluster, sinceMs: cluster.object.status.standing.notReadySinceMs as number };
    },
    readyFleet: (prefix: string, size: number, spec: object = {}, metadata: object = {}) =>
      Promise.all(Array.from({ length: size }, (_, index) => world.ready(`${prefix}-${index}`, spec, metadata))),

    /** The sum of the series whose name and labels start with this text. */
    async metric(series: string, service: Service = world.hub) {
      const lines = (await (await fetch(`${service.url}/metrics`)).text()).split('\n');
      return lines
        .filter((line) => line.startsWith(series))
        .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
    },
    writesBy: (user: string) => stack.kubernetes.writes().filter((entry) => entry.user.username === user),

    /** The spell of hearing that the last pulse proves, if any. */
    async hearing() {
      const pulse = await world.store.lastPulse();
      const hearing = pulse && hearingAt(pulse, pulse.atMs);
      return hearing && { sinceMs: hearing.sinceMs, untilMs: pulse.atMs };
    },
    /** Shows that a whole spell of hearing has passed, so that "nothing happened" is not for lack of time. */
    async hearsFor(ms: number) {
      const from = Date.now();
      const heardMs = async () => {
        const hearing = await world.hearing();
        return hearing ? hearing.untilMs - Math.max(from, hearing.sinceMs) : 0;
      };
      await vi.waitFor(async () => expect(await heardMs()).toBeGreaterThanOrEqual(ms), {
        interval: 250,
        timeout: ms + 60_000,
      });
    },

    /** Neither early nor late. A hub that was starved into deafness rightly waits a grace period from then. */
    async expectOnTime(atMs: number, dueMs: number, graceMs = G) {
      const hearingSinceMs = await eventually(async () => (await world.hearing())!.sinceMs);
      expect(atMs, 'too early').toBeGreaterThanOrEqual(dueMs);
      expect(atMs - Math.max(dueMs, hearingSinceMs + graceMs), 'ms late').toBeLessThan(roomMs);
    },

    /** Removes every cluster, for a test that needs the fleet to itself. */
    async clear() {
      for (const member of members.splice(0)) member.stopBeating();
      const { items } = await kube.list(resource, { timeoutMs: 30_000 });
      await Promise.all(items.map(({ metadata }) => new Member(world, metadata.name).remove()));
    },

    async stop() {
      for (const member of members) member.stopBeating();
      await Promise.all(services.map((service) => service.process.kill()));
      await Promise.all([watch.stop(), nats.close(), temporal.connection.close()]);
      kube.close();
      await stack.stop();
    },
  };
  if (options.hub !== false) world.hub = await world.startHub();
  return world;
}

export type World = Awaited<ReturnType<typeof startWorld>>;

/** One world for the tests of this file or `describe`. A failing test prints the end of each hub's and agent's log. */
export function useWorld(options: WorldOptions = {}): World {
  let world: World | undefined;
  beforeAll(async () => void (world = await startWorld(options)));
  afterAll(() => world?.stop());
  beforeEach(({ onTestFailed }) =>
    onTestFailed(async () => {
      for (const { process } of world?.services ?? []) console.error(`--- ${process.name}\n${await process.logTail()}`);
    }),
  );
  return new Proxy({} as World, {
    get: (_, key) => Reflect.get(world!, key),
    set: (_, key, value) => Reflect.set(world!, key, value),
  });
}
