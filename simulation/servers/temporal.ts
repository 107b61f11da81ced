import { fleetActivities } from '../../activities/fleet.js';
import { look } from '../../activities/look.js';
import { askWitness } from '../../activities/witness.js';
import { describeError } from '../../clients/waiting.js';
import { newFleet } from '../../domain/eviction/permits.js';
import type { LookReport } from '../../domain/protocol/looks.js';
import { clusterOfWorkflow } from '../../domain/protocol/names.js';
import { type Input, newClusterState } from '../../domain/protocol/state.js';
import type { Signals } from '../../workers/ports.js';
import type { Replica } from '../../workers/replica.js';
import { type ClusterHost, runCluster } from '../../workflows/cluster/loop.js';
import { type FleetHost, runFleet } from '../../workflows/fleet/loop.js';
import type { Host } from '../../workflows/host.js';
import { noAnswer, type Process } from '../process.js';
import { Spell } from '../time.js';
import type { Stage } from '../stage.js';
import { throughJson, VirtualWorkflow } from './workflow.js';

/** A hub, as the server knows it. */
export interface Worker {
  takesTasks: boolean;
  replica?: Replica;
  process: Process;
  cutFromTemporal: Spell;
}

type Outcome<T> = { result: T } | { failure: string };

/** The Temporal server: it runs the real workflow loops, hands their activities to hubs, and has a clock that may jump. */
export class VirtualTemporal {
  readonly down: Spell;
  readonly workers: Worker[] = [];
  /** Told as each look begins on a hub. */
  onLook?: (cluster: string, hub: Worker) => void;
  /** Told of each result that reaches a workflow. */
  onLooked?: (report: LookReport) => void;
  private readonly clusters = new Map<string, VirtualWorkflow>();
  private fleet?: VirtualWorkflow;
  private offsetMs = Date.UTC(2030, 0, 3);

  constructor(private readonly world: Stage) {
    this.down = new Spell(world.time);
  }

  get nowMs(): number {
    return this.world.time.nowMs + this.offsetMs;
  }

  /** Hands a task to some hub, once the server is up and one polls. */
  dispatch(task: (hub: Worker) => void): void {
    const { world, workers: hubs } = this;
    const { time, random } = world;
    time.after(world.latencyMs(), () =>
      time.when(
        () => !this.down.on && hubs.some((hub) => hub.takesTasks),
        () => task(random.pick(hubs.filter((hub) => hub.takesTasks))),
      ),
    );
  }

  signal(cluster: string, name: string, payload: unknown, start: boolean): void {
    this.world.note(() => `${cluster} is signalled: ${name} ${JSON.stringify(payload)}`);
    (start ? this.started(cluster) : this.clusters.get(cluster))?.signal(name, payload);
  }

  lose(cluster: string): void {
    this.clusters.get(cluster)?.lose();
    this.clusters.delete(cluster);
    this.world.truth.workflowLost(cluster);
  }

  loseDatabase(): void {
    for (const cluster of this.clusters.keys()) this.lose(cluster);
    this.fleet?.lose();
    this.fleet = undefined;
    this.world.truth.extraPermits += 1;
  }

  jump(ms: number): void {
    this.offsetMs += ms;
    for (const workflow of [...this.clusters.values(), this.fleet]) workflow?.resetTimers();
  }

  portFor(process: Process, cutOff: Spell): Signals {
    const { random, unruly, setup } = this.world;
    const reachable = (): boolean => !this.down.on && !cutOff.on;
    const call = (serve: () => void, timeoutMs = 5_000): Promise<void> => process.call({ reachable, timeoutMs }, serve);
    return {
      signalCluster: ({ cluster, signal, start }) =>
        call(() => {
          this.send(cluster, signal.name, setup.backlog ? { ...signal.payload, backlog: true } : signal.payload, start);
          if (unruly.on && random.chance(0.3)) throw noAnswer;
        }),
      wakeFleet: () => call(() => (this.fleet ??= this.startFleet()).signal('due', null)),
      revive: (workflowId) => {
        const cluster = clusterOfWorkflow(workflowId);
        return call(() => cluster !== undefined && this.started(cluster), 2_000).catch(() => undefined);
      },
      isReachable: reachable,
    };
  }

  /** In unruly times a signal is lost, late or repeated, whatever its sender is told. */
  private send(cluster: string, name: string, payload: unknown, start: boolean): void {
    const { time, random, unruly, counts } = this.world;
    counts.signals += 1;
    if (!unruly.on) return this.signal(cluster, name, payload, start);
    for (let copies = random.pick([0, 1, 1, 2]); copies > 0; copies--)
      time.after(random.scale(2, 20_000), () => this.signal(cluster, name, payload, start));
  }

  private started(cluster: string): VirtualWorkflow {
    const running = this.clusters.get(cluster);
    if (running) return running;
    const workflow = new VirtualWorkflow(this.world, this);
    this.clusters.set(cluster, workflow);
    workflow.start(
      newClusterState(cluster),
      (state, host) => runCluster(state, this.clusterHost(cluster, workflow, host)),
      (late) => {
        this.clusters.delete(cluster);
        for (const [name, payload] of late) this.signal(cluster, name, payload, true);
      },
    );
    return workflow;
  }

  private clusterHost(cluster: string, workflow: VirtualWorkflow, host: Host): ClusterHost {
    const { world } = this;
    return {
      ...host,
      look: async (purpose, request, { timeoutMs: startToCloseMs }): Promise<Input> => {
        const startedAtMs = host.nowMs();
        world.counts.looks += 1;
        const outcome = await this.attempt(workflow, startToCloseMs, ({ looks }, hub) => {
          this.onLook?.(cluster, hub);
          return look(looks, purpose, throughJson(request), { startToCloseMs });
        });
        world.note(
          () => `${cluster} looked: ${purpose}, ${'result' in outcome ? outcome.result.outcome : outcome.failure}`,
        );
        if ('failure' in outcome) {
          world.counts.failedLooks += 1;
          return { kind: 'failed', purpose, message: outcome.failure };
        }
        if (outcome.result.outcome !== 'gone') this.onLooked?.(outcome.result);
        return { kind: 'looked', purpose, startedAtMs, result: outcome.result };
      },
      ask: async (): Promise<Input> => {
        const outcome = await this.attempt(workflow, 12_000, async ({ core }) => ({
          answer: await askWitness(core, cluster),
        }));
        return { kind: 'asked', ...('result' in outcome ? outcome.result : outcome) };
      },
      deliver: async ({ transition }) => {
        await this.retried(workflow, host, ({ core }) => core.events.transition(transition).then(() => true));
      },
      show: () => undefined,
    };
  }

  private startFleet(): VirtualWorkflow {
    const workflow = new VirtualWorkflow(this.world, this);
    const fleetHost = (host: Host): FleetHost => ({
      ...host,
      choosePermits: (granted) =>
        this.retried(workflow, host, ({ fleet }) => fleetActivities(fleet).choosePermits(throughJson(granted))),
      sendPermit: (workflowId, permit) =>
        workflow.outcomeOf((finish) => {
          const cluster = clusterOfWorkflow(workflowId);
          if (cluster !== undefined) this.send(cluster, 'permit', permit, false);
          finish();
        }),
      show: () => undefined,
    });
    workflow.start(
      newFleet,
      (state, host) => runFleet(state, fleetHost(host)),
      () => (this.fleet = undefined),
    );
    return workflow;
  }

  /** One attempt of an activity. It times out if its hub dies, freezes or cannot report. */
  private attempt<T>(
    workflow: VirtualWorkflow,
    startToCloseMs: number,
    activity: (replica: Replica, hub: Worker) => Promise<T>,
  ): Promise<Outcome<T>> {
    const { time } = this.world;
    return workflow.outcomeOf((finish) =>
      this.dispatch((hub) => {
        let open = true;
        const close = (outcome: Outcome<T>): void => {
          if (open) finish(outcome);
          open = false;
        };
        const report = (outcome: Outcome<T>): void => {
          if (!this.down.on && !hub.cutFromTemporal.on) close(outcome);
        };
        time.after(startToCloseMs, () => close({ failure: 'the activity timed out' }));
        activity(hub.replica as Replica, hub).then(
          (result) => report({ result: throughJson(result) }),
          (error: unknown) =>
            error instanceof TypeError || error instanceof RangeError
              ? time.fail(error)
              : report({ failure: describeError(error) }),
        );
      }),
    );
  }

  private async retried<T>(
    workflow: VirtualWorkflow,
    host: Host,
    activity: (replica: Replica) => Promise<T>,
  ): Promise<T> {
    for (let pauseMs = 1_000; ; pauseMs = Math.min(2 * pauseMs, 5_000)) {
      const outcome = await this.attempt(workflow, 5_000, activity);
      if ('result' in outcome) return outcome.result;
      await host.sleep(pauseMs, 'retry');
    }
  }
}
