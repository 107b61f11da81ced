import type { ClusterSignal } from '../domain/protocol/signals.js';
import type { Outgoing } from '../domain/relay/relay.js';
import { ClusterWorkflow } from './cluster-workflow.js';
import { FleetWorkflow } from './fleet-workflow.js';
import type { Replica } from './replica.js';
import { Spell } from './time.js';
import type { World } from './world.js';

/** A model of the Temporal server: running workflows, their signals, and a clock that may jump. */
export class Temporal {
  readonly down: Spell;
  readonly workflows = new Map<string, ClusterWorkflow>();
  fleet?: FleetWorkflow;
  private offsetMs = Date.UTC(2030, 0, 3);

  constructor(private readonly world: World) {
    this.down = new Spell(world.time);
  }

  get nowMs(): number {
    return this.world.time.nowMs + this.offsetMs;
  }

  /** Hands a task to some replica, once the server is up and one polls. */
  dispatch(task: (replica: Replica) => void): void {
    const { time, replicas, random } = this.world;
    time.when(
      () => !this.down.on && replicas.some((replica) => replica.takesTasks),
      () => task(random.pick(replicas.filter((replica) => replica.takesTasks))),
    );
  }

  /** Whether the sender is told that it arrived, which in unruly times says little about whether it did. */
  send({ cluster, signal, start }: Omit<Outgoing, 'signal'> & { signal: ClusterSignal }): boolean {
    const { time, random, unruly, counts } = this.world;
    if (this.down.on) return false;
    counts.signals += 1;
    const arrive = (): void => {
      if (start && !this.workflows.has(cluster)) this.workflows.set(cluster, new ClusterWorkflow(this.world, cluster));
      this.workflows.get(cluster)?.signal(signal);
    };
    const copies = unruly.on ? random.pick([0, 1, 1, 2]) : 1;
    for (let copy = 0; copy < copies; copy++)
      time.after(unruly.on ? random.scale(2, 20_000) : this.world.latencyMs(), arrive);
    return !unruly.on || random.chance(0.7);
  }

  wakeFleet(): void {
    (this.fleet ??= new FleetWorkflow(this.world)).wake();
  }

  lose(name: string): void {
    this.workflows.delete(name);
    this.world.truth.workflowLost(name);
  }

  loseDatabase(): void {
    for (const name of this.workflows.keys()) this.lose(name);
    this.fleet = undefined;
    this.world.truth.extraPermits += 1;
  }

  jump(ms: number): void {
    this.offsetMs += ms;
    for (const workflow of this.workflows.values()) workflow.advance();
  }

  skip(ms: number): void {
    this.offsetMs += ms;
  }
}
