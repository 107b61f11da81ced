import type { Random } from './random.js';
import type { Setup } from './setup.js';
import { Spell, Time } from './time.js';
import { Truth } from './truth.js';

const counted = [
  'incidents',
  'faults',
  'beats',
  'renewals',
  'signals',
  'looks',
  'failedLooks',
  'writes',
  'verdicts',
  'evictions',
  'approved',
  'ordered',
  'keptByWitness',
  'opened',
  'restores',
] as const;
export type Counts = Record<(typeof counted)[number], number>;

/** What every part of a simulated world shares: time, chance, the network's mood and the record of what happened. */
export class Stage {
  readonly time = new Time();
  readonly counts = Object.fromEntries(counted.map((name) => [name, 0])) as Counts;
  /** Beats, signals and results get lost, come late, repeat and cross. */
  readonly unruly = new Spell(this.time);
  readonly truth = new Truth(this.time);

  constructor(
    readonly setup: Setup,
    readonly random: Random,
    readonly trace?: (line: string) => void,
  ) {
    this.note(() => JSON.stringify(setup));
  }

  note(line: () => string): void {
    this.trace?.(`${(this.time.nowMs / 1000).toFixed(3).padStart(10)}  ${line()}`);
  }

  /** How long one message takes. */
  latencyMs(): number {
    return this.unruly.on ? this.random.scale(2, 900) : this.random.between(0, this.setup.longestLatencyMs);
  }
}
