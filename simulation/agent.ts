import { parseReport, type Report } from '../domain/liveness/beat.js';
import { Spell } from './time.js';
import type { BeatKind } from './truth.js';
import type { World } from './world.js';

/** `foreign`: another cluster beats under this name. */
export type Condition = 'well' | 'dead' | 'ill' | 'flapping' | 'garbled' | 'foreign';

const garbled = parseReport(new TextEncoder().encode('{"healthy":'));

/** A model of one member cluster and its agent. */
export class Agent {
  condition: Condition = 'well';
  readonly cutOff: Spell;
  skewMs = 0;
  private generation = 0;
  private alarm = 0;

  constructor(
    private readonly world: World,
    readonly name: string,
    private intervalMs: number,
  ) {
    this.cutOff = new Spell(world.time);
    this.sleep(world.random.between(0, intervalMs));
  }

  learnInterval(intervalMs: number): void {
    if (intervalMs < this.intervalMs) this.sleep(0);
    this.intervalMs = intervalMs;
  }

  /** The foreign cluster becomes the rightful one. */
  adoptForeignId(): void {
    this.generation += 1;
    this.condition = 'well';
  }

  private sleep(ms: number): void {
    const alarm = ++this.alarm;
    this.world.time.after(ms, () => alarm === this.alarm && this.beat());
  }

  private beat(): void {
    const { random, store, time, unruly } = this.world;
    const sending = this.condition !== 'dead' && !this.cutOff.on;
    const confirmed = sending && store.usable && !(unruly.on && random.chance(0.3));
    const pauseMs = confirmed || this.condition === 'dead' ? this.intervalMs : 2_000;
    this.sleep(random.between(pauseMs, 1.25 * pauseMs));
    if (!confirmed) return;

    const [kind, report] = this.report();
    const arrive = (): void => {
      if (!store.usable) return;
      this.world.note(() => `${this.name} beats: ${kind}`);
      this.world.truth.beatStored(this.name, kind);
      store.putBeat(this.name, report);
    };
    if (!unruly.on) return arrive();
    time.after(random.scale(1, 3_000), arrive);
    if (random.chance(0.2)) time.after(random.scale(1, 3_000), arrive);
  }

  private report(): [BeatKind, Report] {
    const { condition, world } = this;
    if (condition === 'garbled') return ['doubtful', garbled];
    const sentAtMs = world.store.nowMs + this.skewMs;
    if (condition === 'foreign')
      return ['doubtful', { healthy: true, clusterId: `id${this.generation + 1}`, sentAtMs }];
    const healthy = condition === 'flapping' ? world.random.chance(0.5) : condition !== 'ill';
    const reason = healthy ? undefined : 'ProbeFailed';
    return [healthy ? 'good' : 'ill', { healthy, reason, clusterId: `id${this.generation}`, sentAtMs }];
  }
}
