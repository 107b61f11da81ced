import { evictionClaims, type Granted, tick } from '../domain/eviction/permits.js';
import { clusterOfWorkflow } from '../domain/protocol/names.js';
import type { Replica } from './replica.js';
import type { World } from './world.js';

const emptyTicksBeforeRest = 3;

/** The loop of workflows/fleet.ts, around the real claims and tick. */
export class FleetWorkflow {
  private granted: Granted = {};
  private ticksLeft = 0;
  private resting = true;

  constructor(private readonly world: World) {}

  wake(): void {
    this.ticksLeft = emptyTicksBeforeRest;
    if (this.resting) this.tickAfter(this.world.latencyMs());
    this.resting = false;
  }

  private tickAfter(ms: number): void {
    this.world.time.after(ms, () => this.world.temporal.dispatch((replica) => this.tick(replica)));
  }

  private tick(replica: Replica): void {
    const { temporal, setup } = this.world;
    this.resting = this.ticksLeft === 0;
    if (temporal.fleet !== this || this.resting) return;
    const moment = replica.moment();
    if (!moment) return this.tickAfter(1_000);

    const claims = evictionClaims(replica.members.due(), moment);
    const { grants, granted, waiting, periodMs } = tick(claims, this.granted, setup.evictionsPerMinute, moment.nowMs);
    this.granted = granted;
    this.ticksLeft = waiting > 0 ? emptyTicksBeforeRest : this.ticksLeft - 1;
    for (const { workflowId, permit } of grants) {
      const cluster = clusterOfWorkflow(workflowId);
      if (cluster !== undefined) temporal.send({ cluster, signal: { name: 'permit', payload: permit }, start: true });
    }
    this.tickAfter(periodMs);
  }
}
