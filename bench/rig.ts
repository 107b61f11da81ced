import { connect, type NatsConnection } from 'nats';
import { parse } from 'yaml';
import { tunedHub, tunedNats, tunedTemporal } from '../cli/embedded/tuning.js';
import { connectKubernetes, type Kube } from '../clients/kubernetes/client.js';
import type { DraftObject } from '../clients/kubernetes/objects.js';
import { Store } from '../clients/store.js';
import { prefixes } from '../domain/protocol/names.js';
import { formatDuration } from '../domain/text/duration.js';
import { clusterResource } from '../platforms/native/crd.js';
import type { SupervisedProcess } from '../sandbox/process.js';
import { installCrds, type Service, startService } from '../sandbox/rollcall.js';
import { type Stack, type StackOptions, startStack } from '../sandbox/servers/stack.js';
import { Build } from './build.js';
import { type Child, startChild } from './child.js';
import type { Agents } from './load/agents.js';
import { Observer } from './measure/observer.js';
import { profilerArgs } from './measure/profile.js';
import { Scrape } from './measure/scrape.js';
import type { Watched } from './measure/verdicts.js';
import { fleetNames } from './names.js';
import { largeFleet, meanBeatGapMs, type Options } from './options.js';
import { inParallel } from './pacing.js';
import { pass, say, until } from './progress.js';

export const patient = { timeoutMs: 60_000 };

export function pidsOf(processes: Record<string, SupervisedProcess | undefined>): Record<string, number> {
  const entries = Object.entries(processes).flatMap(([key, each]) => {
    if (each && each.pid === undefined) throw new Error(`${each.name} has ended. Its log is ${each.logPath}`);
    return each?.pid === undefined ? [] : [[key, each.pid] as const];
  });
  return Object.fromEntries(entries);
}

/** One fleet: the real servers, one build's hub and agents, and a watch on the verdicts. */
export class Rig implements Watched {
  stack!: Stack;
  kube!: Kube;
  store!: Store;
  observer!: Observer;
  agents!: Child<Agents>;
  hub?: Service;
  /** The `spec.apiServer` of the clusters that have a witness, if the build knows of those. */
  witness?: { url: string; caBundle: string };
  private nats?: NatsConnection;

  private constructor(
    public names: string[],
    readonly options: Options,
    readonly build: Build,
  ) {}

  /** Starts the servers and makes the cluster objects. `begin` starts the rest. */
  static async open(
    size: number,
    options: Options,
    dir: string,
    nats: StackOptions['nats'] = tunedNats,
    build: Build = Build.own,
  ): Promise<Rig> {
    const rig = new Rig(fleetNames(size), options, build);
    try {
      await rig.startServers(dir, nats);
      return rig;
    } catch (error) {
      await rig.close();
      throw error;
    }
  }

  private async startServers(dir: string, nats: StackOptions['nats']): Promise<void> {
    const { options, build, names } = this;
    // Only the soak deletes enrolled clusters, and so needs their namespaces to go.
    const controllers = [options.only, options.also].flat().includes('soak') ? ['namespace-controller'] : [];
    const kubernetes = { controllers, auditLog: true };
    this.stack = await startStack({ dir, nats, temporal: tunedTemporal, kubernetes, onProgress: say });
    this.kube = await connectKubernetes({ kubeconfig: this.stack.env.KUBECONFIG });
    this.nats = await connect({ servers: this.stack.nats.url, maxReconnectAttempts: -1 });
    this.store = await Store.open(this.nats);
    const crd = await build.run(['crds']);
    await installCrds(this.kube, [parse(crd) as DraftObject]);

    this.agents = startChild<Agents>(new URL('load/agents.js', import.meta.url));
    const { intervalMs } = options.timings;
    await this.agents.call('configure', {
      natsUrl: this.stack.nats.url,
      intervalMs,
      lean: names.length > largeFleet,
      buildDir: build.dir,
    });
    if (/^\s+apiServer:$/m.test(crd)) this.witness = await this.agents.call('serveWitness');

    this.observer = await Observer.start(this.kube, clusterResource);
    await inParallel(names.entries(), 16, ([index, name]) => {
      if (index % 10_000 === 0) say(`  making cluster objects: ${index} of ${names.length}`);
      return this.create(name, index < options.witnesses ? this.witness : undefined);
    });
  }

  /** The hub comes first, since it makes the stream that takes the beats. */
  async begin(): Promise<void> {
    if (this.hub) return;
    const { intervalMs, graceMs, evictionDelayMs } = this.options.timings;
    this.hub = await startService('hub', {
      name: 'hub',
      main: this.build.main,
      dir: this.stack.dir,
      env: { ...this.stack.env, ...tunedHub, KUBECONFIG: this.stack.kubernetes.kubeconfigFor('hub') },
      nodeArgs: profilerArgs(this),
      flags: {
        heartbeatInterval: formatDuration(intervalMs),
        gracePeriod: formatDuration(graceMs),
        evictionDelay: formatDuration(evictionDelayMs),
      },
    });
    await this.agents.call('start', this.names, meanBeatGapMs(this.options.timings));
  }

  async create(name: string, apiServer?: Rig['witness']): Promise<void> {
    await this.kube.create(clusterResource, { metadata: { name }, spec: { apiServer } }, patient);
  }

  async kill(names: string[]): Promise<void> {
    for (const name of names) this.observer.dead.add(name);
    await this.agents.call('stop', names);
  }

  async revive(names: string[]): Promise<void> {
    await this.agents.call('start', names, this.options.timings.intervalMs);
    for (const name of names) this.observer.dead.delete(name);
  }

  async lastBeatMs(name: string): Promise<number> {
    const read = (): ReturnType<Store['last']> => this.store.last(prefixes.beat + name);
    const beat = await read().catch(read);
    if (!beat) throw new Error(`The store has no beat of ${name}`);
    return beat.atMs;
  }

  /** Of every hub-side process. It throws if one has ended. */
  pids(): Record<string, number> & { rollcall: number } {
    const { nats, temporal, kubernetes } = this.stack;
    const { apiServer, etcd, controllerManager } = kubernetes;
    const servers = { nats: nats.process, temporal: temporal.process, apiServer, etcd, controllerManager };
    return pidsOf({ rollcall: this.hub?.process, ...servers }) as ReturnType<Rig['pids']>;
  }

  async hubMetrics(): Promise<Scrape> {
    return this.hub ? Scrape.of(`${this.hub.url}/metrics`) : new Scrape({});
  }

  /** Waits until the whole fleet beats and is Ready, and the relay has nothing left to say. */
  async settle(): Promise<void> {
    await this.begin();
    const size = this.names.length;
    let state = '';
    const lacks = (count: number, what: string): boolean => {
      state = `settling: ${count} of ${size} ${what}`;
      return count < size;
    };
    const calm = async (): Promise<boolean> => {
      this.pids();
      if (lacks(this.observer.counts.True, 'Ready') || lacks(await this.agents.call('settled'), 'beat')) return false;
      const metrics = await this.hubMetrics();
      const queued = metrics.total('rollcall_relay_queue_length');
      state = `settling: ${queued} signals queued`;
      return queued <= 2 && isRelaying(metrics);
    };
    if (!(await until(calm, this.options.limitMs, () => state, 1_000)))
      throw new Error(`The fleet did not settle within --limit (${state})`);
    await pass(this.options.timings.intervalMs / 5, 'settling');
  }

  async close(): Promise<void> {
    await Promise.all([this.hub?.process.kill(), this.observer?.stop(), this.agents?.stop(), this.nats?.close()]);
    this.kube?.close();
    await this.stack?.stop();
  }
}

export const isRelaying = (metrics: Scrape): boolean =>
  metrics.total('rollcall_relay_active') === 1 && metrics.total('rollcall_deaf') === 0;
