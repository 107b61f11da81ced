import type { Members } from '../../../domain/relay/fleet.js';

/** Clusters that the platform probes have no Lease, so their condition is stored as a beat each interval. */
export class Probed {
  private readonly dueAtMs = new Map<string, number>();

  constructor(private readonly members: Members) {}

  add(name: string): void {
    if (!this.dueAtMs.has(name)) this.dueAtMs.set(name, -Infinity);
  }

  /** Those that are due for a beat. One that is gone, or no longer probed, is forgotten. */
  *takeDue(clockMs: number): Generator<string> {
    for (const [name, dueMs] of this.dueAtMs) {
      if (clockMs < dueMs) continue;
      const cluster = this.members.get(name)?.cluster;
      if (cluster?.probed) {
        this.dueAtMs.set(name, clockMs + cluster.policy.heartbeatIntervalMs);
        yield name;
      } else this.dueAtMs.delete(name);
    }
  }
}
