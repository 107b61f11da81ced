import type { Host } from '../../workflows/host.js';
import type { Stage } from '../stage.js';

const dayMs = 86_400_000;

/** Whatever passes through Temporal is JSON on the way. */
export const throughJson = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

/** One workflow, through all of its runs. Its code moves only in a task, for which some hub must be polling. */
export class VirtualWorkflow {
  private ended = false;
  private taskPlanned = false;
  private taskAtMs = -Infinity;
  private readonly signals: [name: string, payload: unknown][] = [];
  private run = this.newRun();

  constructor(
    private readonly world: Stage,
    private readonly temporal: { nowMs: number; dispatch(task: () => void): void },
  ) {}

  /** Runs `loop` again with each state that it returns. `onEnd` gets the signals that came too late for the last run. */
  start<State>(
    first: State,
    loop: (state: State, host: Host) => Promise<State | undefined>,
    onEnd: (signals: [name: string, payload: unknown][]) => void,
  ): void {
    const runs = async (): Promise<void> => {
      for (let state: State | undefined = first; state; this.run = this.newRun()) {
        await this.nextTask();
        this.run.startedAtMs = this.taskAtMs;
        state = await loop(throughJson(state), this.host());
      }
      this.ended = true;
      onEnd(this.signals);
    };
    runs().catch(this.world.time.fail);
  }

  lose(): void {
    this.ended = true;
  }

  signal(name: string, payload: unknown): void {
    this.signals.push([name, throughJson(payload)]);
    this.planTask();
  }

  /** Hands an activity's outcome to the run that began it, in a task. */
  outcomeOf<T>(begin: (finish: (outcome: T) => void) => void): Promise<T> {
    const { run } = this;
    return new Promise((resolve) =>
      begin((outcome) => {
        run.outcomes.push(() => resolve(outcome));
        this.planTask();
      }),
    );
  }

  /** After a jump of the server's clock. */
  resetTimers(): void {
    for (const wait of this.run.waits) this.setTimer(wait);
  }

  private newRun(): Run {
    return { startedAtMs: 0, tasks: 0, handlers: new Map(), waits: new Set(), outcomes: [] };
  }

  private nextTask(): Promise<void> {
    return this.outcomeOf((finish) => finish());
  }

  private host(): Host {
    const { run, world } = this;
    const runIsOld = (): boolean => this.taskAtMs >= run.startedAtMs + dayMs;
    const wait = (until: () => boolean, untilMs: number): Promise<void> =>
      new Promise((resolve) => {
        const wait = { until, untilMs, resolve };
        run.waits.add(wait);
        this.setTimer(wait);
      });
    return {
      nowMs: () => this.taskAtMs,
      wait: (until, timeoutMs) =>
        wait(until, timeoutMs === undefined ? Infinity : Math.min(this.taskAtMs + timeoutMs, run.startedAtMs + dayMs)),
      sleep: (ms) => wait(() => false, this.taskAtMs + ms),
      onSignal: (name, handler) => {
        run.handlers.set(name, handler);
        this.handleSignals();
      },
      onQuery: () => undefined,
      runIsOver: () => run.tasks >= world.setup.tasksPerRun || runIsOld(),
      runIsOld,
    };
  }

  private setTimer(wait: Wait): void {
    const {
      temporal,
      world: { time },
    } = this;
    if (wait.untilMs === Infinity) return;
    time.after(wait.untilMs - temporal.nowMs, () => {
      if (this.run.waits.has(wait) && temporal.nowMs >= wait.untilMs) this.planTask();
    });
  }

  private planTask(): void {
    const { world } = this;
    if (this.taskPlanned || this.ended) return;
    this.taskPlanned = true;
    this.temporal.dispatch(() => {
      this.taskPlanned = false;
      if (this.ended) return;
      // A workflow's time stands still while the server's clock is behind what it has seen.
      this.taskAtMs = Math.max(this.taskAtMs, this.temporal.nowMs);
      this.run.tasks += 1;
      this.handleSignals();
      for (const resolve of this.run.outcomes.splice(0)) resolve();
      world.time.after(0, () => this.endWaits());
    });
  }

  private handleSignals(): void {
    for (const [name, payload] of this.signals.splice(0)) {
      const handler = this.run.handlers.get(name);
      if (handler) handler(payload);
      else this.signals.push([name, payload]);
    }
  }

  /** The code that one wait lets go may end another. */
  private endWaits(): void {
    const {
      temporal,
      world: { time },
    } = this;
    const { waits } = this.run;
    const over = [...waits].filter((wait) => wait.until() || Math.min(this.taskAtMs, temporal.nowMs) >= wait.untilMs);
    if (this.ended || over.length === 0) return;
    for (const wait of over) {
      waits.delete(wait);
      wait.resolve();
    }
    time.after(0, () => this.endWaits());
  }
}

interface Wait {
  until(): boolean;
  /** By the server's clock. */
  untilMs: number;
  resolve(): void;
}

interface Run {
  startedAtMs: number;
  tasks: number;
  handlers: Map<string, (payload: unknown) => void>;
  waits: Set<Wait>;
  outcomes: (() => void)[];
}
