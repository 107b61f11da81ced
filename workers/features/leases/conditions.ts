import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import {
  afterOutage,
  bridgedHealth,
  isAgentsChange,
  isStale,
  type Outage,
  type Shown,
} from '../../../domain/leases/health.js';
import { isOverdue } from '../../../domain/liveness/evidence.js';
import { maxGapMs } from '../../../domain/liveness/hearing.js';
import type { Member } from '../../../domain/relay/member.js';
import type { Core } from '../parts.js';

interface Seen extends Shown {
  accepted: boolean;
  /** When the stock agent was last seen to write the condition. */
  writtenMs: number;
  /** The last time that this cluster's agent was away. */
  outage?: Outage;
}

/** What the platform's conditions say of health, and whether that is up to date. Its times are by this replica's clock. */
export class Conditions {
  private readonly seen = new WeakMap<Member, Seen>();
  /** Of the watch on the cluster objects. A replica that starts cannot know that there was none. */
  private outage: Outage;
  private unreadSinceMs?: number;

  constructor(private readonly core: Core) {
    this.outage = afterOutage(undefined, core.clock.monotonicMs(), 0);
  }

  /** `written`: there is new word from the stock agent. `accepted`: the cluster has just come to be judged. */
  see(member: Member, object: KubeObject): 'written' | 'accepted' | undefined {
    const { platform } = this.core.reading;
    const { accepted } = member.cluster;
    const before = this.seen.get(member);
    const condition = platform.conditionOf(object);
    const written = before !== undefined && isAgentsChange(before.condition, condition);
    const writtenMs = written ? this.core.clock.monotonicMs() : (before?.writtenMs ?? -Infinity);
    this.seen.set(member, {
      ...before,
      condition,
      accepted,
      writtenMs,
      clockOff: platform.lease?.isClockOff?.(object),
    });
    if (written) return 'written';
    return accepted && !before?.accepted ? 'accepted' : undefined;
  }

  /** To be called often, on every replica. */
  checkWatch(): void {
    const { roster, clock, reading } = this.core;
    const nowMs = clock.monotonicMs();
    if (!roster.isFresh()) return void (this.unreadSinceMs ??= nowMs);
    const lengthMs = nowMs - (this.unreadSinceMs ?? nowMs);
    if (lengthMs > maxGapMs(reading.defaults.gracePeriodMs)) this.outage = afterOutage(this.outage, nowMs, lengthMs);
    this.unreadSinceMs = undefined;
  }

  /** For a bridged beat that is about to be stored. `renewal` is false for one that the condition itself has caused. */
  health(member: Member, renewal: boolean): ReturnType<typeof bridgedHealth> {
    const { cluster, standing, sources } = member;
    const { policy } = cluster;
    const seen = this.seen.get(member);
    const nowMs = this.core.clock.monotonicMs();
    const storeMs = this.core.view.moment()?.nowMs;
    if (
      seen &&
      renewal &&
      sources.lease &&
      storeMs !== undefined &&
      isOverdue(sources.lease.atMs, standing, policy, storeMs)
    )
      seen.outage = afterOutage(seen.outage, nowMs, storeMs - sources.lease.atMs);
    const stale =
      this.unreadSinceMs !== undefined ||
      [this.outage, seen?.outage].some((outage) => isStale(outage, seen?.writtenMs ?? -Infinity, policy, nowMs));
    return bridgedHealth({ ...seen, stale }, sources.lease, cluster);
  }
}
