import FlatQueue from 'flatqueue';

/** Gives back each item when its deadline has come. Putting a deadline off, as each beat does, moves nothing in the heap. */
export class DeadlineQueue<Item> {
  private readonly heap = new FlatQueue<Item>();
  private readonly entries = new Map<Item, { atMs: number; inHeapAtMs: number }>();
  private dueNow = new Set<Item>();

  /** Replaces the item's deadline. */
  set(item: Item, atMs: number): void {
    const entry = this.entries.get(item);
    if (entry && entry.inHeapAtMs <= atMs) entry.atMs = atMs;
    else if (atMs < Infinity) {
      this.entries.set(item, { atMs, inHeapAtMs: atMs });
      this.heap.push(item, atMs);
      if (this.heap.length > 2 * this.entries.size + 100) this.compact();
    }
  }

  bringForward(item: Item, atMs: number): void {
    if (atMs < (this.entries.get(item)?.atMs ?? Infinity)) this.set(item, atMs);
  }

  /** Makes it due at once, whatever its deadline. */
  wake(item: Item): void {
    this.dueNow.add(item);
  }

  delete(item: Item): void {
    this.entries.delete(item);
    this.dueNow.delete(item);
  }

  takeDue(nowMs: number): Set<Item> {
    const due = this.dueNow;
    this.dueNow = new Set();
    for (let atMs; (atMs = this.heap.peekValue() ?? Infinity) <= nowMs;) {
      const item = this.heap.pop() as Item;
      const entry = this.entries.get(item);
      if (entry?.inHeapAtMs !== atMs) continue;
      this.entries.delete(item);
      if (entry.atMs <= nowMs) due.add(item);
      else this.set(item, entry.atMs);
    }
    return due;
  }

  /** A deadline that was brought forward leaves its old place in the heap, which may be years away. */
  private compact(): void {
    this.heap.clear();
    for (const [item, { inHeapAtMs }] of this.entries) this.heap.push(item, inHeapAtMs);
  }
}
