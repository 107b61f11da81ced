import { prefixes } from '../domain/protocol/names.js';
import type { Clusters } from './clusters.js';
import type { VirtualStore } from './servers/store.js';
import { Spell } from './time.js';
import type { BeatKind } from './truth.js';
import type { Stage } from './stage.js';

/** `foreign`: another cluster beats under this name. */
export type Condition = 'well' | 'dead' | 'ill' | 'flapping' | 'garbled' | 'foreign';

/** A model of one member cluster and its agent: rollcall's own, which beats, or the platform's, which renews a Lease. */
export class Agent {
  condition: Condition = 'well';
  readonly cutOff: Spell;
  skewMs = 0;
  private generation = 0;
  private alarm = 0;

  constructor(
    private readonly world: Stage & { store: VirtualStore; clusters: Clusters },
    readonly name: string,
    readonly stock: boolean,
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

  /** Its next beat comes after this long. */
  sleep(ms: number): void {
    const alarm = ++this.alarm;
    this.world.time.after(ms, () => alarm === this.alarm && this.beat());
  }

  private get getsThrough(): boolean {
    return this.stock ? this.world.clusters.takesRenewal(this.name) : this.world.store.usable;
  }

  private beat(): void {
    const { random, store, clusters, truth, counts, time, unruly } = this.world;
    const sending = this.condition !== 'dead' && !this.cutOff.on;
    const confirmed = sending && this.getsThrough && !(unruly.on && random.chance(0.3));
    const pauseMs = confirmed || this.condition === 'dead' ? this.intervalMs : 2_000;
    this.sleep(random.between(pauseMs, 1.25 * pauseMs));
    if (!confirmed) return;

    const kind = this.kind();
    const body = this.body(kind);
    const arrive = (): void => {
      if (!this.getsThrough) return;
      this.world.note(() => `${this.name} ${this.stock ? 'renews' : 'beats'}: ${kind}`);
      truth.beatStored(this.name, kind);
      counts[this.stock ? 'renewals' : 'beats'] += 1;
      if (this.stock) clusters.renew(this.name, kind === 'good', this.clockMs);
      else store.put(prefixes.beat + this.name, body);
    };
    if (!unruly.on) return arrive();
    time.after(random.scale(1, 3_000), arrive);
    if (random.chance(0.2)) time.after(random.scale(1, 3_000), arrive);
  }

  private get clockMs(): number {
    return Date.UTC(2030, 0) + this.world.time.nowMs + this.skewMs;
  }

  /** A Lease has no body to garble, and no cluster id. */
  private kind(): BeatKind {
    const { condition, stock, world } = this;
    if (!stock && (condition === 'garbled' || condition === 'foreign')) return 'doubtful';
    return condition === 'ill' || (condition === 'flapping' && world.random.chance(0.5)) ? 'ill' : 'good';
  }

  private body(kind: BeatKind): string {
    if (this.condition === 'garbled') return '{"healthy":';
    return JSON.stringify({
      healthy: kind !== 'ill',
      reason: kind === 'ill' ? 'ProbeFailed' : undefined,
      clusterId: `id${this.generation + Number(this.condition === 'foreign')}`,
      sentAt: new Date(this.clockMs).toISOString(),
    });
  }
}
