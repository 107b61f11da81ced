import { isStatus } from '../../../clients/kubernetes/errors.js';
import { leaseResource } from '../../../clients/kubernetes/leases.js';
import { microTime } from '../../../clients/kubernetes/objects.js';
import { describeError, repeat } from '../../../clients/waiting.js';
import { isRenewal, type LeaseVersion, mirroredKey } from '../../../domain/leases/bridge.js';
import { callsForRenewal, type MirrorPace, mirrorPace } from '../../../domain/leases/mirror.js';
import type { Member, Moment } from '../../../domain/relay/member.js';
import type { LeaseModel } from '../../../platforms/platform.js';
import type { Core, Part } from '../parts.js';
import type { Bridge } from './bridge.js';
import { versionOf } from './versions.js';

const writesAtOnce = 32;
const retryWithinMs = 5_000;
/** A replica that cannot tell whether the active one is alive waits this many intervals for it to renew. */
const standbyPatience = 1.5;

/** Its times are by this replica's own clock. */
interface Mirrored extends MirrorPace {
  nextAtMs: number;
  /** The Lease as the mirror last read or wrote it. The watch may have stalled, so the mirror does not rely on it. */
  lease?: LeaseVersion;
  stockAtMs?: number;
  failing?: boolean;
}

/** Renews the platform's Lease for clusters that are heard only over NATS, so that the stock controller is content. */
export class Mirror implements Part {
  private readonly mirrored = new WeakMap<Member, Mirrored>();
  private readonly due = new Set<Member>();
  private readonly renewals;
  private readonly failures;
  private writers = 0;

  constructor(
    private readonly core: Core,
    private readonly model: LeaseModel,
    private readonly bridge: Bridge,
  ) {
    const { view, reading, metrics } = core;
    const { platform, defaults } = reading;
    this.renewals = metrics.counter('leases_mirrored_total', 'Renewals that the Lease mirror made.');
    this.failures = metrics.counter('lease_mirror_failures_total', 'Renewals that the Lease mirror could not make.');
    view.on('seen', (object) => {
      const member = view.members.get(object.metadata.name);
      if (!member) return;
      const stock = platform.describe(object, { ...defaults, ...platform.defaults }).defaults;
      const pace = mirrorPace(member.cluster.policy, stock);
      const mirrored = Object.assign(this.mirrored.get(member) ?? { nextAtMs: -Infinity }, pace);
      mirrored.nextAtMs = Math.min(mirrored.nextAtMs, this.core.clock.monotonicMs() + pace.everyMs);
      this.mirrored.set(member, mirrored);
    });
  }

  run(signal: AbortSignal): Promise<void> {
    const pauseMs = (): number => Math.min(250, Math.max(50, this.core.view.members.size / 10));
    return repeat('mirror Leases', pauseMs, () => this.scan(signal), this.core.log, signal, this.core.clock);
  }

  private scan(signal: AbortSignal): void {
    const { view } = this.core;
    const moment = view.moment();
    for (const member of view.members.values()) if (this.isDue(member, moment)) this.due.add(member);
    for (let more = Math.min(this.due.size, writesAtOnce - this.writers); more > 0; more--) void this.drain(signal);
  }

  private isDue(member: Member, moment: Moment | undefined): boolean {
    const { name } = member.cluster;
    const mirrored = this.mirrored.get(member);
    const clockMs = this.core.clock.monotonicMs();
    if (!mirrored || clockMs < mirrored.nextAtMs) return false;
    if (this.core.isActive()) {
      // A renewal that the bridge has yet to find would be written over.
      if (moment && !mirrored.lease && !this.bridge.isSettled(name)) return false;
    } else {
      const unchangedMs = clockMs - (this.bridge.watchedLease(name)?.changedAtMs ?? -Infinity);
      if (moment?.pulse || unchangedMs < standbyPatience * mirrored.everyMs) return false;
    }
    return !this.hasStockAgent(member, mirrored, moment) && callsForRenewal(member, moment);
  }

  private hasStockAgent({ cluster, sources }: Member, mirrored: Mirrored, moment: Moment | undefined): boolean {
    const seenAtMs = Math.max(
      mirrored.stockAtMs ?? -Infinity,
      this.bridge.watchedLease(cluster.name)?.stockAtMs ?? -Infinity,
    );
    const storedAgoMs = moment && sources.lease ? Math.abs(moment.nowMs - sources.lease.atMs) : Infinity;
    return Math.min(this.core.clock.monotonicMs() - seenAtMs, storedAgoMs) < mirrored.afterQuietMs;
  }

  private async drain(signal: AbortSignal): Promise<void> {
    const { view, log } = this.core;
    this.writers += 1;
    for (const member of this.due) {
      this.due.delete(member);
      const { name } = member.cluster;
      const mirrored = this.mirrored.get(member);
      if (!mirrored || signal.aborted || view.members.get(name) !== member || !this.isDue(member, view.moment()))
        continue;
      const startedAtMs = this.core.clock.monotonicMs();
      let waitMs = mirrored.everyMs;
      mirrored.nextAtMs = Infinity;
      try {
        await this.renew(member, mirrored, signal);
        mirrored.failing = false;
      } catch (error) {
        waitMs = Math.min(waitMs, retryWithinMs);
        this.failures.inc();
        if (!mirrored.failing && !signal.aborted)
          log.warn({ cluster: name, why: describeError(error) }, 'cannot mirror a Lease, and will try again');
        mirrored.failing = true;
      }
      mirrored.nextAtMs = startedAtMs + waitMs;
    }
    this.writers -= 1;
  }

  private async renew(member: Member, mirrored: Mirrored, signal: AbortSignal): Promise<void> {
    const { name } = member.cluster;
    try {
      if (mirrored.lease) return await this.write(member, mirrored, signal);
    } catch (error) {
      if (!isStatus(error, 409) && !isStatus(error, 404)) throw error;
    }
    const object = await this.core.kube.get({ resource: leaseResource, ...this.model.refOf(name) }, { signal });
    const watched = this.bridge.watchedLease(name)?.version;
    const before = mirrored.lease;
    const lease = (mirrored.lease = object && versionOf(object));
    // A renewal that the watch has shown is accounted for already, at its proper time.
    if (lease && isRenewal(before ?? watched, lease) && lease.renewTime !== watched?.renewTime)
      mirrored.stockAtMs = this.core.clock.monotonicMs();
    if (!this.hasStockAgent(member, mirrored, this.core.view.moment())) await this.write(member, mirrored, signal);
  }

  /** Lands only on the version that was read, so it never covers up a stock agent's renewal. */
  private async write({ cluster }: Member, mirrored: Mirrored, signal: AbortSignal): Promise<void> {
    const { kube, roster } = this.core;
    const draft = this.model.draft(cluster);
    const renewTime = microTime(this.core.clock.wallMs());
    const metadata = { ...draft.metadata, annotations: { ...draft.metadata.annotations, [mirroredKey]: renewTime } };
    const lease = { metadata, spec: { ...(draft.spec as object), renewTime } };
    const options = { signal, fieldManager: 'rollcall' };
    if (mirrored.lease) {
      const ref = { resource: leaseResource, ...this.model.refOf(cluster.name) };
      const patch = { ...lease, metadata: { ...metadata, resourceVersion: mirrored.lease.version } };
      mirrored.lease = versionOf(await kube.patch(ref, patch, options));
    } else {
      // A Lease that went with its cluster must not come back.
      if (cluster.deleting || !roster.isFresh()) return;
      mirrored.lease = versionOf(await kube.create(leaseResource, lease, options));
    }
    this.renewals.inc();
  }
}
