interface Event {
  atMs: number;
  run(): void;
}

/** True time, which only the simulation knows: a heap of what is to happen. Skipped stretches are no part of it. */
export class Time {
  nowMs = 0;
  private readonly heap: Event[] = [];

  after(delayMs: number, run: () => void): void {
    const { heap } = this;
    const event = { atMs: this.nowMs + Math.max(0, delayMs), run };
    let index = heap.length;
    while (index > 0) {
      const parent = heap[(index - 1) >> 1] as Event;
      if (parent.atMs <= event.atMs) break;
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

  runUntil(endMs: number): void {
    while ((this.heap[0]?.atMs ?? Infinity) <= endMs) {
      const event = this.pop();
      this.nowMs = event.atMs;
      event.run();
    }
    this.nowMs = endMs;
  }

  private pop(): Event {
    const { heap } = this;
    const first = heap[0] as Event;
    const last = heap.pop() as Event;
    if (heap.length === 0) return first;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && (heap[child + 1] as Event).atMs < (heap[child] as Event).atMs) child += 1;
      if ((heap[child] as Event).atMs >= last.atMs) break;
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
