import type { BeatStore, Feed, OnMessage, Stored } from '../../clients/store.js';
import { timeSubject, pulseSubject } from '../../domain/protocol/names.js';
import { parsePulse } from '../../domain/protocol/wire.js';
import type { Pulse } from '../../domain/relay/pulse.js';
import { noAnswer, type Process } from '../process.js';
import { Spell } from '../time.js';
import type { Stage } from '../stage.js';

const timeoutMs = 2_000;

/** A consumer holds what it has still to deliver. As in the stream, a message overwrites the last on its subject. */
interface Consumer {
  waiting: Map<string, Stored>;
  onStored?: () => void;
}

/** The JetStream stream: the last message of each subject, stamped by a clock that may jump. */
export class VirtualStore {
  readonly down: Spell;
  offsetMs = Date.UTC(2030, 0);
  /** Told of each pulse that is stored. */
  onPulse?: (pulse: Pulse) => void;
  /** Undefined while there is no stream. */
  private epoch?: number;
  private seq = 0;
  private readonly messages = new Map<string, Stored>();
  private readonly consumers = new Map<Process, Consumer>();

  constructor(private readonly world: Stage) {
    this.down = new Spell(world.time);
  }

  get nowMs(): number {
    return this.world.time.nowMs + this.offsetMs;
  }

  get usable(): boolean {
    return !this.down.on && this.epoch !== undefined;
  }

  stop(forMs: number): void {
    this.down.begin(forMs);
    this.consumers.clear();
  }

  lose(): void {
    this.epoch = undefined;
    this.seq = 0;
    this.messages.clear();
    this.consumers.clear();
  }

  ensure(): number {
    if (this.epoch === undefined) this.world.truth.streamMade();
    return (this.epoch ??= this.nowMs);
  }

  put(subject: string, body: string): Stored {
    const stored = { seq: ++this.seq, atMs: this.nowMs, data: Buffer.from(body) };
    this.messages.delete(subject);
    this.messages.set(subject, stored);
    for (const [process, { waiting, onStored }] of this.consumers) {
      if (!process.alive) this.consumers.delete(process);
      waiting.delete(subject);
      waiting.set(subject, stored);
      onStored?.();
    }
    return stored;
  }

  portFor(process: Process, followerStalled: Spell): BeatStore {
    const { time, random } = this.world;
    const toServer = { reachable: () => !this.down.on, timeoutMs };
    const call = <T>(serve: () => T): Promise<T> =>
      process.call(toServer, () => {
        if (this.epoch === undefined) throw noAnswer;
        return serve();
      });
    return {
      ensure: () => process.call(toServer, () => this.ensure()),
      last: (subject) => call(() => this.messages.get(subject)),
      lastPulse: () =>
        call(() => {
          const stored = this.messages.get(pulseSubject);
          const pulse = stored && parsePulse(stored.data);
          return pulse && { ...pulse, seq: stored.seq, atMs: stored.atMs };
        }),
      readStoreTime: () => call(() => this.put(timeSubject, '')),
      put: (subject, body) => call(() => void this.put(subject, body)),
      putPulse: (pulse, lastSeq) => {
        const compareAndSet = (): boolean => {
          const unchanged = this.usable && (this.messages.get(pulseSubject)?.seq ?? 0) === lastSeq;
          if (!unchanged) return false;
          this.put(pulseSubject, JSON.stringify(pulse));
          this.onPulse?.(pulse);
          return true;
        };
        // One that is sent as the server goes away may lie in a buffer until it is back.
        if (this.down.on && random.chance(0.5)) time.when(() => !this.down.on, compareAndSet);
        return call(compareAndSet);
      },
      isFull: () => false,
      remove: (seq) =>
        call(() => this.messages.forEach((stored, subject) => stored.seq === seq && this.messages.delete(subject))),
      openFeed: (_signal, onMessage) => call(() => this.openFeed(process, followerStalled, onMessage)),
      // An outage ends every consumer, which tells the follower as much.
      onReconnect: () => undefined,
    };
  }

  private openFeed(process: Process, stalled: Spell, onMessage: OnMessage): Feed {
    const { world } = this;
    const consumer: Consumer = { waiting: new Map(this.messages) };
    const { waiting } = consumer;
    this.consumers.set(process, consumer);

    const answer = (most: number, resolve: (count: number) => void, reject: (error: Error) => void): void => {
      const stallMs = stalled.untilMs - world.time.nowMs;
      if (stallMs > timeoutMs) return process.after(timeoutMs, () => reject(noAnswer));
      if (stallMs > 0) return world.time.after(stallMs, () => answer(most, resolve, reject));
      if (this.consumers.get(process) !== consumer) return process.after(world.latencyMs(), () => reject(noAnswer));
      const batch = [...waiting].slice(0, most);
      for (const [subject] of batch) waiting.delete(subject);
      let pending = waiting.size + batch.length;
      process.after(world.latencyMs(), () => {
        for (const [subject, { seq, atMs, data }] of batch)
          onMessage({ subject, data }, { seq, atMs, pending: --pending });
        resolve(batch.length);
      });
    };
    return {
      readWaiting: () => new Promise((resolve, reject) => answer(Infinity, resolve, reject)),
      readNext: (withinMs) =>
        new Promise((resolve, reject) => {
          if (waiting.size > 0) return answer(1, resolve, reject);
          const end = (): void => {
            if (consumer.onStored !== end) return;
            consumer.onStored = undefined;
            answer(1, resolve, reject);
          };
          consumer.onStored = end;
          world.time.after(withinMs, end);
        }),
      close: () => void this.consumers.delete(process),
    };
  }
}
