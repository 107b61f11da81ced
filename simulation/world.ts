import type { Agent } from './agent.js';
import { Clusters } from './clusters.js';
import { Hub } from './hub.js';
import type { Random } from './random.js';
import { VirtualApiServer } from './servers/api-server.js';
import { VirtualStore } from './servers/store.js';
import { VirtualTemporal } from './servers/temporal.js';
import type { Setup } from './setup.js';
import { Spell, Time } from './time.js';
import { Truth } from './truth.js';

export const newCounts = (): Record<
  | 'incidents'
  | 'faults'
  | 'beats'
  | 'renewals'
  | 'signals'
  | 'looks'
  | 'failedLooks'
  | 'writes'
  | 'verdicts'
  | 'evictions',
  number
> => ({
  incidents: 0,
  faults: 0,
  beats: 0,
  renewals: 0,
  signals: 0,
  looks: 0,
  failedLooks: 0,
  writes: 0,
  verdicts: 0,
  evictions: 0,
});

/** The real hub's replicas between three virtual servers. It begins with no clusters. */
export class World {
  readonly time = new Time();
  readonly counts = newCounts();
  /** Beats, signals and results get lost, come late, repeat and cross. */
  readonly unruly = new Spell(this.time);
  /** Hubs are apt to freeze in the middle of a look. */
  readonly looksFreeze = new Spell(this.time);
  readonly truth = new Truth(this.time);
  readonly store = new VirtualStore(this);
  readonly api = new VirtualApiServer(this);
  readonly temporal = new VirtualTemporal(this);
  readonly clusters: Clusters;
  readonly hubs: Hub[];
  readonly agents: Agent[] = [];

  constructor(
    readonly setup: Setup,
    readonly random: Random,
    readonly trace?: (line: string) => void,
  ) {
    this.note(() => JSON.stringify(setup));
    this.clusters = new Clusters(this);
    this.hubs = Array.from({ length: setup.replicas }, (_, index) => new Hub(this, `hub${index}`));
  }

  note(line: () => string): void {
    this.trace?.(`${(this.time.nowMs / 1000).toFixed(3).padStart(10)}  ${line()}`);
  }

  /** How long one message takes. */
  latencyMs(): number {
    return this.unruly.on ? this.random.scale(2, 900) : this.random.between(0, this.setup.longestLatencyMs);
  }
}
