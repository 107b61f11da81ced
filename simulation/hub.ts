import pino from 'pino';
import type { Logger } from '../clients/log.js';
import { Metrics } from '../clients/metrics.js';
import { type Replica, wireReplica } from '../workers/replica.js';
import { Process } from './process.js';
import type { VirtualApiServer } from './servers/api-server.js';
import type { VirtualMembers } from './servers/members.js';
import type { VirtualStore } from './servers/store.js';
import type { VirtualTemporal, Worker } from './servers/temporal.js';
import { settingsFor } from './setup.js';
import { Spell } from './time.js';
import type { Stage } from './stage.js';

/** A place where the real hub runs, on virtual ports, and is started again whenever it is killed. */
export class Hub implements Worker {
  readonly followerStalled: Spell;
  readonly cutFromTemporal: Spell;
  process: Process;
  /** Set once it has started. */
  replica?: Replica;
  private readonly down: Spell;

  constructor(
    private readonly world: Stage & {
      store: VirtualStore;
      api: VirtualApiServer;
      members: VirtualMembers;
      temporal: VirtualTemporal;
    },
    readonly name: string,
  ) {
    this.followerStalled = new Spell(world.time);
    this.cutFromTemporal = new Spell(world.time);
    this.down = new Spell(world.time);
    this.process = new Process(world);
    world.temporal.workers.push(this);
    this.kill(world.latencyMs());
  }

  get takesTasks(): boolean {
    return this.replica !== undefined && this.process.running && !this.cutFromTemporal.on;
  }

  kill(forMs: number): void {
    const { time } = this.world;
    this.process.kill();
    this.replica = undefined;
    this.down.begin(forMs);
    time.after(forMs, () => {
      if (!this.down.on && !this.process.alive) this.start().catch(time.fail);
    });
  }

  private async start(): Promise<void> {
    const { store, api, members, temporal, setup } = this.world;
    const clock = (this.process = new Process(this.world));
    const ports = {
      clock,
      store: store.portFor(clock, this.followerStalled),
      kube: api.portFor(clock),
      askServer: members.portFor(clock),
      signals: temporal.portFor(clock, this.cutFromTemporal),
    };
    const replica = wireReplica(settingsFor(setup), ports, new Metrics(), this.logger());
    const { roster, view } = replica.core;
    const { signal } = new AbortController();
    await roster.synced;
    this.replica = replica;
    await Promise.all([view.follower.run(signal), replica.run(signal)]);
  }

  /** No fault here calls for an error in the log, so one ends the run. */
  private logger(): Logger {
    const { world, name } = this;
    const write = (line: string): void => {
      world.note(() => `${name} logs ${line.trim()}`);
      if (line.startsWith('{"level":50')) world.time.fail(new Error(`${name} logged an error: ${line.trim()}`));
    };
    return pino({ level: world.trace ? 'info' : 'error', base: null, timestamp: false }, { write });
  }
}
