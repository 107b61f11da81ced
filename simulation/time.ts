interface Event {
  atMs: number;
  /** Events of one instant run in the order in which they were planned. */
  order: number;
  run(): void;
}

const isBefore = (a: Event, b: Event): boolean => a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);
const settled = Promise.resolve();

/** True time, which only the simulation knows. It leaps from one event to the next. */
export class Time {
  nowMs = 0;
  private readonly heap: Event[] = [];
  private planned = 0;

  after(delayMs: number, run: () => void): void {
    const { heap } = this;
    const event = { atMs: this.nowMs + Math.max(0, Math.ceil(delayMs)), order: this.planned++, run };
    let index = heap.length;
    while (index > 0) {
      const parent = heap[(index - 1) >> 1] as Event;
      if (isBefore(parent, event)) break;
      heap[index] = parent;
      index = (index - 1) >> 1;
    }
    heap[index] = event;
  }

  /** Runs now if `ready`, or else soon after it is. */
  when(ready: () => boolean, run: () => void): void {
    if (ready()) run();
    else this.after(500, () => this.when(ready, run));
  }

  /** Ends the run with an error that arose in a promise. */
  readonly fail = (error: unknown): void =>
    this.after(0, () => {
      throw error;
    });

  /** Runs every event before `endMs`. Whatever promises one sets going run their course before the next. */
  runUntil(endMs: number): Promise<void> {
    return new Promise((resolve, reject: (error: Error) => void) => {
      // A tick that is asked for in a microtask comes only when no microtask is left.
      const afterMicrotasks = (): void => process.nextTick(step);
      const step = (): void => {
        if ((this.heap[0]?.atMs ?? Infinity) >= endMs) {
          this.nowMs = endMs;
          return resolve();
        }
        const event = this.pop();
        this.nowMs = event.atMs;
        try {
          event.run();
          void settled.then(afterMicrotasks);
        } catch (error) {
          reject(error as Error);
        }
      };
      void settled.then(afterMicrotasks);
    });
  }

  private pop(): Event {
    const { heap } = this;
    const first = heap[0] as Event;
    const last = heap.pop() as Event;
    if (heap.length === 0) return first;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && isBefore(heap[child + 1] as Event, heap[child] as Event)) child += 1;
      if (isBefore(last, heap[child] as Event)) break;
      heap[index] = heap[child] as Event;
      index = child;
    }
    heap[index] = last;
    return first;
  }
}

/** A condition that lasts for a while, such as an outage. Spells that overlap become one. */
export class Spell {
  fromMs = -Infinity;
  untilMs = -Infinity;

  constructor(private readonly time: Time) {}

  get on(): boolean {
    return this.time.nowMs < this.untilMs;
  }

  begin(forMs: number): void {
    if (!this.on) this.fromMs = this.time.nowMs;
    this.untilMs = Math.max(this.untilMs, this.time.nowMs + forMs);
  }
}
