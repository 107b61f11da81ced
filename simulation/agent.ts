import { prefixes } from '../domain/protocol/names.js';
import type { Clusters } from './clusters.js';
import type { VirtualMembers } from './servers/members.js';
import type { VirtualStore } from './servers/store.js';
import { Spell } from './time.js';
import type { BeatKind } from './truth.js';
import type { Stage } from './stage.js';

/** What the agent says, if anything, and how the cluster's API server is. */
const conditions = {
  well: { says: 'good', server: 'well' },
  dead: { server: 'gone' },
  ill: { says: 'ill', reason: 'APIServerUnhealthy', server: 'ill' },
  /** Every other beat is good. */
  flapping: { says: 'ill', reason: 'APIServerUnhealthy', server: 'ill' },
  full: { says: 'ill', reason: 'DiskFull', server: 'well' },
  // In the rest only the agent is in trouble.
  stopped: { server: 'well' },
  mistaken: { says: 'ill', reason: 'APIServerUnhealthy', server: 'well' },
  lost: { says: 'ill', reason: 'APIServerUnreachable', server: 'well' },
  refused: { says: 'doubtful', reason: 'AgentCannotCheck', server: 'well' },
  garbled: { says: 'doubtful', server: 'well' },
  /** Another cluster beats under this name. */
  foreign: { says: 'doubtful', server: 'well' },
} as const;

export type Condition = keyof typeof conditions;

interface Behaviour {
  says?: BeatKind;
  reason?: string;
  server: 'well' | 'ill' | 'gone';
}

/** A model of one member cluster and its agent: rollcall's own, which beats, or the platform's, which renews a Lease. */
export class Agent {
  readonly cutOff: Spell;
  skewMs = 0;
  /** Whether a second cluster will at some time beat under its name. */
  hasTwin = false;
  private condition: Condition = 'well';
  private conditionUntilMs = 0;
  private readonly partitioned: Spell;
  private generation = 0;
  private alarm = 0;

  constructor(
    private readonly world: Stage & { store: VirtualStore; clusters: Clusters; members: VirtualMembers },
    readonly name: string,
    readonly stock: boolean,
    private intervalMs: number,
    /** What its API server answers the hub when it is well. */
    private readonly wellStatus: number,
  ) {
    this.cutOff = new Spell(world.time);
    this.partitioned = new Spell(world.time);
    this.showServer();
    this.sleep(world.random.between(0, intervalMs));
  }

  /** It replaces the condition before, and then the cluster is well. */
  become(condition: Condition, forMs: number): void {
    const { time } = this.world;
    this.condition = condition;
    this.conditionUntilMs = time.nowMs + forMs;
    this.showServer();
    time.after(forMs, () => {
      if (time.nowMs >= this.conditionUntilMs) this.condition = 'well';
      this.showServer();
    });
  }

  /** Nothing passes between the cluster and the hub, either way. */
  partition(forMs: number): void {
    this.cutOff.begin(forMs);
    this.partitioned.begin(forMs);
    this.showServer();
    this.world.time.after(forMs, () => this.showServer());
  }

  learnInterval(intervalMs: number): void {
    if (intervalMs < this.intervalMs) this.sleep(0);
    this.intervalMs = intervalMs;
  }

  /** The foreign cluster becomes the rightful one. */
  adoptForeignId(): void {
    this.generation += 1;
    this.become('well', 0);
  }

  /** Its next beat comes after this long. */
  sleep(ms: number): void {
    const alarm = ++this.alarm;
    this.world.time.after(ms, () => alarm === this.alarm && this.beat());
  }

  private get behaviour(): Behaviour {
    return conditions[this.condition];
  }

  private showServer(): void {
    const status = { well: this.wellStatus, ill: 500, gone: undefined }[this.behaviour.server];
    this.world.members.answer(this.name, this.partitioned.on ? undefined : status);
  }

  private get getsThrough(): boolean {
    return this.stock ? this.world.clusters.takesRenewal(this.name) : this.world.store.usable;
  }

  private beat(): void {
    const { random, store, clusters, truth, counts, time, unruly } = this.world;
    const kind = this.kind();
    const confirmed = kind && !this.cutOff.on && this.getsThrough && !(unruly.on && random.chance(0.3));
    const pauseMs = confirmed || !kind ? this.intervalMs : 2_000;
    this.sleep(random.between(pauseMs, 1.25 * pauseMs));
    if (!confirmed) return;

    const reason = kind === 'good' ? undefined : this.behaviour.reason;
    const body = this.stock ? '' : this.body(reason);
    const arrive = (): void => {
      if (!this.getsThrough) return;
      this.world.note(() => `${this.name} ${this.stock ? 'renews' : 'beats'}: ${kind}`);
      truth.beatStored(this.name, kind, reason);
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

  /** A Lease has no body to garble and no cluster id, and a stock agent that is refused renews nothing. */
  private kind(): BeatKind | undefined {
    const { condition, behaviour, stock, world } = this;
    if (stock && behaviour.says === 'doubtful') return condition === 'refused' ? undefined : 'good';
    return condition === 'flapping' && world.random.chance(0.5) ? 'good' : behaviour.says;
  }

  private body(reason: string | undefined): string {
    if (this.condition === 'garbled') return '{"healthy":';
    return JSON.stringify({
      healthy: reason === undefined,
      reason,
      clusterId: `id${this.generation + Number(this.condition === 'foreign')}`,
      sentAt: new Date(this.clockMs).toISOString(),
    });
  }
}
