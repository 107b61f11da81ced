/** Most urgent first. A recovery leads, because it may stop an eviction. */
const priorities = ['recovery', 'overdue', 'change', 'enrolment', 'checkpoint'] as const;
export type Priority = (typeof priorities)[number];

/** Clusters that are owed a signal. Each is in it once, and has at most one signal under way. */
export class SignalQueue {
  private readonly lanes = new Map(priorities.map((priority) => [priority, new Set<string>()]));
  private readonly laneOf = new Map<string, Priority>();
  private readonly taken = new Set<string>();

  get size(): number {
    return this.laneOf.size;
  }

  /** Those that are owed more than a checkpoint. */
  get urgent(): number {
    return this.size - (this.lanes.get('checkpoint')?.size ?? 0);
  }

  has(name: string): boolean {
    return this.laneOf.has(name) || this.taken.has(name);
  }

  priorityOf(name: string): Priority | undefined {
    return this.laneOf.get(name);
  }

  put(name: string, priority: Priority): void {
    const former = this.laneOf.get(name);
    if (former === priority) return;
    if (former) this.lanes.get(former)?.delete(name);
    this.lanes.get(priority)?.add(name);
    this.laneOf.set(name, priority);
  }

  /** The next cluster with no signal under way. It has one from now until `release`. */
  take(mayEnrol: boolean): string | undefined {
    for (const [priority, lane] of this.lanes) {
      if (priority === 'enrolment' && !mayEnrol) continue;
      for (const name of lane) {
        if (this.taken.has(name)) continue;
        lane.delete(name);
        this.laneOf.delete(name);
        this.taken.add(name);
        return name;
      }
    }
    return undefined;
  }

  release(name: string): void {
    this.taken.delete(name);
  }
}
