import { Agent } from './agent.js';
import { ApiServer } from './api-server.js';
import { Random } from './random.js';
import { Replica } from './replica.js';
import { drawPace, drawSetup, type Setup } from './setup.js';
import { BeatStore } from './store.js';
import { Temporal } from './temporal.js';
import { Spell, Time } from './time.js';
import { Truth } from './truth.js';

export const newCounts = (): Record<
  'incidents' | 'faults' | 'beats' | 'signals' | 'looks' | 'failedLooks' | 'writes' | 'verdicts' | 'evictions',
  number
> => ({
  incidents: 0,
  faults: 0,
  beats: 0,
  signals: 0,
  looks: 0,
  failedLooks: 0,
  writes: 0,
  verdicts: 0,
  evictions: 0,
});

/** One fleet, its hub, and models of the three servers between them. */
export class World {
  readonly time = new Time();
  readonly random: Random;
  readonly setup: Setup;
  readonly counts = newCounts();
  /** Beats, signals and results get lost, come late, repeat and cross. */
  readonly unruly = new Spell(this.time);
  readonly truth: Truth;
  readonly store: BeatStore;
  readonly api: ApiServer;
  readonly temporal: Temporal;
  readonly replicas: Replica[];
  readonly agents: Agent[];
  skippedMs = 0;

  constructor(
    seed: number,
    private readonly trace?: (line: string) => void,
  ) {
    const random = (this.random = new Random(seed));
    const setup = (this.setup = drawSetup(random));
    this.note(() => JSON.stringify(setup));
    this.truth = new Truth(this.time, setup);
    this.store = new BeatStore(this);
    this.api = new ApiServer(this);
    this.temporal = new Temporal(this);
    this.replicas = Array.from({ length: setup.replicas }, (_, index) => new Replica(this, `hub${index}`));
    this.agents = Array.from({ length: setup.clusters }, (_, index) => {
      const name = `c${index}`;
      const policy = { ...setup.defaults, ...(random.chance(0.15) ? drawPace(random) : {}) };
      this.api.create({ name, accepted: true, deleting: false, policy, group: `r${index % setup.regions}` });
      return new Agent(this, name, policy.heartbeatIntervalMs);
    });
  }

  note(line: () => string): void {
    this.trace?.(`${(this.time.nowMs / 1000).toFixed(3).padStart(10)}  ${line()}`);
  }

  /** How long one message takes. */
  latencyMs(): number {
    return this.unruly.on ? this.random.scale(2, 900) : this.random.between(2, 40);
  }

  /** Passes over a stretch in which every cluster is Ready and beats on time, and nothing else happens. */
  skip(ms: number): void {
    this.note(() => `skip ${ms} ms`);
    this.skippedMs += ms;
    this.store.skip(ms);
    this.temporal.skip(ms);
    for (const replica of this.replicas) replica.skip(ms);
  }
}
