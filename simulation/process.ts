import type { Clock } from '../clients/clock.js';
import { KubeError } from '../clients/kubernetes/errors.js';
import { Spell } from './time.js';
import type { Stage } from './stage.js';

/** One error serves every call, since making a stack trace costs more than the call. */
export const noAnswer = new Error('the server did not answer');

export interface Call {
  reachable: () => boolean;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** One life of a hub's process: its clock, and its calls to servers. While it is frozen, timers and answers wait. */
export class Process implements Clock {
  private readonly frozen: Spell;
  private killed = false;
  private readonly waiting: (() => void)[] = [];
  private readonly alarms = new Map<number, Promise<void>>();
  private readonly startedAtMs: number;

  constructor(private readonly world: Stage) {
    this.frozen = new Spell(world.time);
    this.startedAtMs = world.time.nowMs;
  }

  get running(): boolean {
    return !this.killed && !this.frozen.on;
  }

  get alive(): boolean {
    return !this.killed;
  }

  kill(): void {
    this.killed = true;
  }

  freeze(forMs: number): void {
    this.frozen.begin(forMs);
    this.world.time.after(forMs, () => this.wake());
  }

  /** Runs something in this process, if it is still alive by then. */
  after(ms: number, run: () => void): void {
    this.world.time.after(ms, () => {
      if (this.killed) return;
      if (this.frozen.on || this.waiting.length > 0) this.waiting.push(run);
      else run();
    });
  }

  /** A request that has left reaches its server, whatever becomes of the process or of `signal`. */
  call<T>({ reachable, timeoutMs, signal }: Call, serve: () => T): Promise<T> {
    const { world } = this;
    return new Promise((resolve, reject: (error: Error) => void) => {
      signal?.throwIfAborted();
      world.time.after(world.latencyMs(), () => {
        // A closed port says so at once, and a lost packet never does.
        if (!reachable()) return this.after(world.random.pick([world.latencyMs(), timeoutMs]), () => reject(noAnswer));
        try {
          const answer = serve();
          this.after(world.latencyMs(), () => (signal?.aborted ? reject(signal.reason as Error) : resolve(answer)));
        } catch (error) {
          if (error !== noAnswer && !(error instanceof KubeError)) throw error;
          this.after(world.latencyMs(), () => reject(error as Error));
        }
      });
    });
  }

  monotonicMs(): number {
    return this.world.time.nowMs - this.startedAtMs;
  }

  /** It is years off, which must not matter. */
  wallMs(): number {
    return Date.UTC(2020, 0) + this.world.time.nowMs;
  }

  /** Sleeps end on the process's next tick, so that idle loops share one event. An abort does not cut one short. */
  sleep(ms: number): Promise<void> {
    const { timerTickMs } = this.world.setup;
    const nowMs = this.monotonicMs();
    const atMs = Math.ceil((nowMs + ms) / timerTickMs) * timerTickMs;
    let alarm = this.alarms.get(atMs);
    if (!alarm) {
      alarm = new Promise((resolve) =>
        this.after(atMs - nowMs, () => {
          this.alarms.delete(atMs);
          resolve();
        }),
      );
      this.alarms.set(atMs, alarm);
    }
    return alarm;
  }

  timeout(ms: number): AbortSignal {
    const controller = new AbortController();
    this.after(ms, () => controller.abort(noAnswer));
    return controller.signal;
  }

  random(): number {
    return this.world.random.fraction();
  }

  private wake(): void {
    if (!this.running || this.waiting.length === 0) return;
    this.waiting.shift()?.();
    this.world.time.after(0, () => this.wake());
  }
}
