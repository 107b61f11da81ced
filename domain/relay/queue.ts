/** Most urgent first. A recovery leads, because it may stop an eviction. */
const priorities = ['recovery', 'overdue', 'change', 'enrolment', 'checkpoint'] as const;
export type Priority = (typeof priorities)[number];

/** Clusters that are owed a signal. Each is in it once, and has at most one signal under way. */
export class SignalQueue {
  private readonly byPriority = new Map(priorities.map((priority) => [priority, new Set<string>()]));
  private readonly priorityOf = new Map<string, Priority>();
  private readonly taken = new Set<string>();

  get size(): number {
    return this.priorityOf.size;
  }

  /** Those that are owed more than a checkpoint. */
  get urgent(): number {
    return this.size - (this.byPriority.get('checkpoint')?.size ?? 0);
  }

  has(name: string): boolean {
    return this.priorityOf.has(name) || this.taken.has(name);
  }

  put(name: string, priority: Priority): void {
    const former = this.priorityOf.get(name);
    if (former === priority) return;
    if (former) this.byPriority.get(former)?.delete(name);
    this.byPriority.get(priority)?.add(name);
    this.priorityOf.set(name, priority);
  }

  /** The next cluster with no signal under way. It has one from now until `finish`. */
  take(mayEnrol: boolean): string | undefined {
    for (const [priority, names] of this.byPriority) {
      if (priority === 'enrolment' && !mayEnrol) continue;
      for (const name of names) {
        if (this.taken.has(name)) continue;
        names.delete(name);
        this.priorityOf.delete(name);
        this.taken.add(name);
        return name;
      }
    }
    return undefined;
  }

  finish(name: string): void {
    this.taken.delete(name);
  }
}
