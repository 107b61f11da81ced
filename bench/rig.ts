import { connect, type NatsConnection } from 'nats';
import { connectKubernetes, type Kube } from '../clients/kubernetes/client.js';
import { Store } from '../clients/store.js';
import { prefixes } from '../domain/protocol/names.js';
import { formatDuration } from '../domain/text/duration.js';
import { clusterCrd, clusterResource } from '../platforms/native/crd.js';
import type { SupervisedProcess } from '../sandbox/process.js';
import { type Flags, installCrds, type Service, startService } from '../sandbox/rollcall.js';
import { type Stack, type StackOptions, startStack } from '../sandbox/servers/stack.js';
import { type Child, startChild } from './child.js';
import type { Agents } from './load/agents.js';
import { Observer } from './measure/observer.js';
import { profilerArgs } from './measure/profile.js';
import { Scrape } from './measure/scrape.js';
import type { Watched } from './measure/verdicts.js';
import { fleetNames } from './names.js';
import { meanBeatGapMs, type Options } from './options.js';
import { batches, inParallel } from './pacing.js';
import { pass, say, until } from './progress.js';
import { claimFleetDir } from './state-dir.js';
import { tunedNats, tunedTemporal } from './tuning.js';

export const patient = { timeoutMs: 60_000 };

export class FleetNotReady extends Error {
  override name = 'FleetNotReady';
}

export function pidsOf(processes: Record<string, SupervisedProcess | undefined>): Record<string, number> {
  const entries = Object.entries(processes).flatMap(([key, each]) => {
    if (each && each.pid === undefined) throw new Error(`${each.name} has ended. Its log is ${each.logPath}`);
    return each?.pid === undefined ? [] : [[key, each.pid] as const];
  });
  return Object.fromEntries(entries);
}

/** One fleet of one size: the real servers, a hub, simulated agents, and a watch on the verdicts. */
export class Rig implements Watched {
  readonly names: string[];
  stack!: Stack;
  kube!: Kube;
  store!: Store;
  observer!: Observer;
  agents!: Child<Agents>;
  hub?: Service;
  connectionPerAgent = false;
  private nats?: NatsConnection;
  private release?: () => void;

  private constructor(
    readonly size: number,
    readonly options: Options,
  ) {
    this.names = fleetNames(size);
  }

  /** Starts the servers and makes the cluster objects that are missing. `begin` starts the rest. */
  static async open(
    size: number,
    options: Options,
    stateDir: string,
    nats: StackOptions['nats'] = tunedNats,
  ): Promise<Rig> {
    const rig = new Rig(size, options);
    try {
      await rig.startServers(stateDir, nats);
      return rig;
    } catch (error) {
      await rig.close();
      throw error;
    }
  }

  private async startServers(stateDir: string, nats: StackOptions['nats']): Promise<void> {
    const { dir, release } = claimFleetDir(stateDir, this.size, this.options.timings);
    this.release = release;
    // Only the soak deletes clusters, and so needs their namespaces to go.
    const controllers = this.options.phases.includes('soak') ? ['namespace-controller'] : [];
    const kubernetes = { controllers, auditLog: true };
    this.stack = await startStack({ dir, nats, temporal: tunedTemporal, kubernetes, onProgress: say });
    this.kube = await connectKubernetes({ kubeconfig: this.stack.env.KUBECONFIG });
    this.nats = await connect({ servers: this.stack.nats.url, maxReconnectAttempts: -1 });
    this.store = await Store.open(this.nats);
    await installCrds(this.kube, [clusterCrd]);
    this.observer = await Observer.start(this.kube, clusterResource);

    const missing = this.names.filter((name) => !this.observer.has(name));
    say(`  ${this.size - missing.length} cluster objects were kept; making ${missing.length}`);
    await inParallel(missing, 16, (name) => this.create(name));
  }

  async begin(): Promise<void> {
    if (this.hub) return;
    // A hub that found a kept fleet silent would begin with a storm of signals. A new fleet has no stream to beat into.
    const kept = this.observer.everReady.size > 0;
    if (!kept) await this.startHub();
    await this.startAgents(this.options.connectionPerAgent);
    if (kept) await this.startHub();
  }

  async create(name: string): Promise<void> {
    await this.kube.create(clusterResource, { metadata: { name }, spec: {} }, patient);
  }

  /** In place of the hub that is running. */
  async startHub(more: Flags = {}): Promise<void> {
    const { intervalMs, graceMs, evictionDelayMs } = this.options.timings;
    await this.hub?.process.stop();
    this.hub = await startService('hub', {
      name: 'hub',
      dir: this.stack.dir,
      env: { ...this.stack.env, KUBECONFIG: this.stack.kubernetes.kubeconfigFor('hub') },
      nodeArgs: profilerArgs(this.options),
      flags: {
        heartbeatInterval: formatDuration(intervalMs),
        gracePeriod: formatDuration(graceMs),
        evictionDelay: formatDuration(evictionDelayMs),
        ...more,
      },
    });
  }

  /** In place of the agents that are running, which beat on until these do. */
  async startAgents(connectionPerAgent: boolean): Promise<void> {
    const { timings } = this.options;
    const former = this.agents as Child<Agents> | undefined;
    this.agents = startChild<Agents>(new URL('load/agents.js', import.meta.url));
    this.connectionPerAgent = connectionPerAgent;
    try {
      await this.agents.call('configure', { natsUrl: this.stack.nats.url, ...timings, connectionPerAgent });
      for (const batch of batches(this.names)) await this.agents.call('start', batch, meanBeatGapMs(timings));
      if (former) await pass(meanBeatGapMs(timings), 'changing agents');
    } finally {
      await former?.stop();
    }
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
    return { rollcall: 0, ...pidsOf({ rollcall: this.hub?.process, ...servers }) };
  }

  hubMetrics(): Promise<Scrape> {
    return Scrape.of(`${this.hub?.url}/metrics`);
  }

  temporalMetrics(): Promise<Scrape> {
    return Scrape.of(this.stack.temporal.metricsUrl);
  }

  /** Waits until the whole fleet beats and is Ready, and the relay has nothing left to say. */
  async settle(): Promise<void> {
    await this.begin();
    let state = '';
    const calm = async (): Promise<boolean> => {
      this.pids();
      const [ready, beating] = [this.observer.count(this.names, 'True'), await this.agents.call('settled')];
      state = `settling: ${ready} Ready and ${beating} beating of ${this.size}`;
      if (ready < this.size || beating < this.size) return false;
      const metrics = await this.hubMetrics();
      const queued = metrics.total('rollcall_relay_queue_length');
      state = `settling: ${queued} signals queued`;
      return queued <= 2 && metrics.total('rollcall_relay_active') === 1 && metrics.total('rollcall_deaf') === 0;
    };
    if (!(await until(calm, this.options.limitMs, () => state, 500)))
      throw new FleetNotReady(`The fleet of ${this.size} did not settle within --limit (${state})`);
    await pass(this.options.timings.intervalMs / 5, 'settling');
  }

  /** NATS is stopped cleanly, so that a kept store needs no repair. */
  async close(): Promise<void> {
    await Promise.all([this.hub?.process.stop(), this.observer?.stop()]);
    await Promise.all([this.agents?.stop(), this.nats?.close()]);
    this.kube?.close();
    await this.stack?.nats.process.stop();
    await this.stack?.stop();
    this.release?.();
  }
}
