import type { Clock } from '../../clients/clock.js';
import type { Logger } from '../../clients/log.js';
import type { BeatStore, OnMessage } from '../../clients/store.js';
import { repeat } from '../../clients/waiting.js';
import type { Position } from '../../domain/liveness/beat.js';

export interface FollowerOptions {
  streamReplicas: number | 'auto';
  /** Every subject's last message is about to come again. */
  onRestart(): void;
  onMessage(subject: string, data: Uint8Array, position: Position): void;
}

const longPollMs = 500;
/** In a busy stream, reading beats in batches costs a fraction of waking for each. */
const pauseAfterMs = (count: number): number => (count < 50 ? 100 : 300);
const fullPauseMs = 2_000;
const behindAfterMs = 1_500;

/**
 * Follows the beat store. The library's ordered consumer is not used: it waits 30 s between attempts and keeps its
 * place in a stream that was made anew, and a follower that has stalled unnoticed looks like a silent fleet.
 * This one starts again from each subject's last message at the first doubt.
 */
export class Follower {
  epoch = 0;
  /** Messages that were replaced before they could be read. */
  overwritten = 0;
  private lastSeq = Infinity;
  /** Messages that the server had still to send, at the last one read. */
  private pending = 0;
  private caughtUpAtMs = -Infinity;
  private offset?: { ms: number; learntAtMs: number; lastAtMs: number };
  private readonly watchers: OnMessage[] = [];
  private session?: AbortController;

  constructor(
    private readonly store: BeatStore,
    private readonly clock: Clock,
    private readonly options: FollowerOptions,
    private readonly log: Logger,
  ) {}

  /** How long ago it had last read all that there was. */
  get lagMs(): number {
    return this.clock.monotonicMs() - this.caughtUpAtMs;
  }

  /** Store time, carried forward from the last message by a monotonic clock. Undefined while it is behind. */
  nowMs(): number | undefined {
    return this.offset && this.lagMs < behindAfterMs
      ? Math.round(this.clock.monotonicMs() + this.offset.ms)
      : undefined;
  }

  /** `watcher` sees each message as it is stored. */
  watch(watcher: OnMessage): void {
    this.watchers.push(watcher);
  }

  restart(): void {
    this.session?.abort(new Error('the connection or the stream has changed'));
  }

  run(signal: AbortSignal): Promise<void> {
    this.store.onReconnect(() => this.restart());
    signal.addEventListener('abort', () => this.restart());
    return repeat(
      'follow the beat store',
      () => 200,
      () => this.follow(signal),
      this.log,
      signal,
      this.clock,
    );
  }

  private async follow(stop: AbortSignal): Promise<void> {
    const { store, clock } = this;
    const { signal } = (this.session = new AbortController());
    this.epoch = await store.ensure(this.options.streamReplicas);
    const feed = await store.openFeed(signal, this.take);
    try {
      // A quiet stream's last message may be old, so a fresh one sets the clock.
      const full = await store.readStoreTime().then(
        () => undefined,
        (error: Error) => (store.isFull() ? error : Promise.reject(error)),
      );
      this.options.onRestart();
      this.offset = undefined;
      this.caughtUpAtMs = -Infinity;
      if (full) {
        // There is no clock, but the sweep must see what fills the store.
        while ((await feed.readWaiting()) > 0 && this.pending > 0);
        await clock.sleep(fullPauseMs, signal);
        throw full;
      }

      while (!stop.aborted && !signal.aborted) {
        const askedAtMs = clock.monotonicMs();
        const count = await feed.readWaiting();
        if (count > 0 && this.pending > 1_000) continue;
        this.caughtUpAtMs = askedAtMs;
        if (count > 0) await clock.sleep(pauseAfterMs(count), signal);
        else await feed.readNext(longPollMs);
      }
    } finally {
      feed.close();
    }
  }

  private readonly take: OnMessage = (message, { seq, atMs, pending }) => {
    const clockMs = this.clock.monotonicMs();
    const { offset } = this;
    // A message is always a little old when it is read, so the best guess is the highest. It fades, to follow drift.
    const keptMs = offset && atMs >= offset.lastAtMs ? offset.ms - (clockMs - offset.learntAtMs) / 1_000 : -Infinity;
    this.offset = { ms: Math.max(keptMs, atMs - clockMs), learntAtMs: clockMs, lastAtMs: atMs };
    this.pending = pending;
    this.overwritten += Math.max(0, seq - this.lastSeq - 1);
    this.lastSeq = seq;
    try {
      for (const watcher of this.watchers) watcher(message, { seq, atMs, pending });
      this.options.onMessage(message.subject, message.data, { epoch: this.epoch, seq, atMs });
    } catch (err) {
      this.log.error({ err, subject: message.subject }, 'skipped a message');
    }
  };
}
