import type { Position, Report } from '../domain/liveness/beat.js';
import type { Pulse, StoredPulse } from '../domain/relay/pulse.js';
import { Spell } from './time.js';
import type { World } from './world.js';

export interface StoredBeat {
  report: Report;
  position: Position;
}

/** A model of the JetStream stream: the last message of each subject, stamped by a clock that may jump. */
export class BeatStore {
  readonly down: Spell;
  readonly beats = new Map<string, StoredBeat>();
  pulse?: StoredPulse;
  /** Undefined while there is no stream. */
  epoch?: number;
  offsetMs = Date.UTC(2030, 0);
  private seq = 0;

  constructor(private readonly world: World) {
    this.down = new Spell(world.time);
  }

  get nowMs(): number {
    return this.world.time.nowMs + this.offsetMs;
  }

  get usable(): boolean {
    return !this.down.on && this.epoch !== undefined;
  }

  ensure(): void {
    if (this.epoch !== undefined) return;
    this.epoch = this.nowMs;
    this.world.truth.streamMade();
  }

  lose(): void {
    this.epoch = this.pulse = undefined;
    this.seq = 0;
    this.beats.clear();
    for (const replica of this.world.replicas) replica.loseStream();
  }

  putBeat(name: string, report: Report): void {
    const beat = { report, position: { epoch: this.epoch ?? 0, seq: ++this.seq, atMs: this.nowMs } };
    this.beats.set(name, beat);
    this.world.counts.beats += 1;
    for (const replica of this.world.replicas) replica.onBeat(name, beat);
  }

  /** By compare-and-set. */
  putPulse(pulse: Pulse, lastSeq: number): void {
    if (!this.usable || (this.pulse?.seq ?? 0) !== lastSeq) return;
    this.pulse = Object.assign(pulse, { seq: ++this.seq, atMs: this.nowMs });
    for (const replica of this.world.replicas) replica.onPulse(this.pulse);
  }

  /** Leaves what unbroken beats and pulses would have: the same messages, as fresh as they are now. */
  skip(ms: number): void {
    this.offsetMs += ms;
    for (const beat of this.beats.values()) beat.position = { ...beat.position, atMs: beat.position.atMs + ms };
    if (!this.pulse?.previous) throw new Error('a stretch with no unbroken pulse cannot be skipped');
    const { atMs, previous } = this.pulse;
    this.pulse = { ...this.pulse, atMs: atMs + ms, previous: { ...previous, atMs: previous.atMs + ms } };
  }
}
