import { isStatus } from '../../../clients/kubernetes/errors.js';
import { leaseResource } from '../../../clients/kubernetes/leases.js';
import { microTime } from '../../../clients/kubernetes/objects.js';
import { describeError, repeat } from '../../../clients/waiting.js';
import { isRenewal, type Mark, mirroredKey } from '../../../domain/leases/bridge.js';
import { isVouchedFor, type MirrorPace, mirrorPace } from '../../../domain/leases/mirror.js';
import type { Member, Moment } from '../../../domain/relay/fleet.js';
import type { LeaseModel } from '../../../platforms/platform.js';
import type { Hub, Part } from '../parts.js';
import type { Bridge } from './bridge.js';
import { markOf } from './marks.js';

const writesAtOnce = 32;
const retryWithinMs = 5_000;
/** A replica that cannot tell whether the active one is alive waits this many intervals for it to renew. */
const standbyPatience = 1.5;

/** Its times are by this replica's own clock. */
interface Track extends MirrorPace {
  nextAtMs: number;
  /** The Lease as the mirror last read or wrote it. The watch may have stalled, so the mirror does not rely on it. */
  mark?: Mark;
  stockAtMs?: number;
  failing?: boolean;
}

/** Renews the platform's Lease for clusters that are heard only over NATS, so that the stock controller is content. */
export class Mirror implements Part {
  private readonly tracks = new WeakMap<Member, Track>();
  private readonly due = new Set<Member>();
  private readonly renewals;
  private readonly failures;
  private writers = 0;

  constructor(
    private readonly hub: Hub,
    private readonly model: LeaseModel,
    private readonly bridge: Bridge,
  ) {
    const { view, reading, metrics } = hub;
    const { platform, defaults } = reading;
    this.renewals = metrics.counter('leases_mirrored_total', 'Renewals that the Lease mirror made.');
    this.failures = metrics.counter('lease_mirror_failures_total', 'Renewals that the Lease mirror could not make.');
    view.on('seen', (object) => {
      const member = view.members.get(object.metadata.name);
      if (!member) return;
      const stock = platform.describe(object, { ...defaults, ...platform.defaults }).defaults;
      const pace = mirrorPace(member.cluster.policy, stock);
      const track = Object.assign(this.tracks.get(member) ?? { nextAtMs: -Infinity }, pace);
      track.nextAtMs = Math.min(track.nextAtMs, performance.now() + pace.everyMs);
      this.tracks.set(member, track);
    });
  }

  run(signal: AbortSignal): Promise<void> {
    const pauseMs = (): number => Math.min(250, Math.max(50, this.hub.view.members.size / 10));
    return repeat('mirror Leases', pauseMs, () => this.scan(signal), this.hub.log, signal);
  }

  private scan(signal: AbortSignal): void {
    const { view } = this.hub;
    const moment = view.moment();
    for (const member of view.members.values()) if (this.isDue(member, moment)) this.due.add(member);
    for (let more = Math.min(this.due.size, writesAtOnce - this.writers); more > 0; more--) void this.drain(signal);
  }

  private isDue(member: Member, moment: Moment | undefined): boolean {
    const { name } = member.cluster;
    const track = this.tracks.get(member);
    const clockMs = performance.now();
    if (!track || clockMs < track.nextAtMs) return false;
    if (this.hub.isActive()) {
      // A renewal that the bridge has yet to find would be written over.
      if (moment && !track.mark && !this.bridge.isSettled(name)) return false;
    } else {
      const unchangedMs = clockMs - (this.bridge.sightingOf(name)?.changedAtMs ?? -Infinity);
      if (moment?.pulse || unchangedMs < standbyPatience * track.everyMs) return false;
    }
    return !this.hasStockAgent(member, track, moment) && isVouchedFor(member, moment);
  }

  private hasStockAgent({ cluster, sources }: Member, track: Track, moment: Moment | undefined): boolean {
    const seenAtMs = Math.max(
      track.stockAtMs ?? -Infinity,
      this.bridge.sightingOf(cluster.name)?.stockAtMs ?? -Infinity,
    );
    const storedAgoMs = moment && sources.lease ? Math.abs(moment.nowMs - sources.lease.atMs) : Infinity;
    return Math.min(performance.now() - seenAtMs, storedAgoMs) < track.afterQuietMs;
  }

  private async drain(signal: AbortSignal): Promise<void> {
    const { view, log } = this.hub;
    this.writers += 1;
    for (const member of this.due) {
      this.due.delete(member);
      const { name } = member.cluster;
      const track = this.tracks.get(member);
      if (!track || signal.aborted || view.members.get(name) !== member || !this.isDue(member, view.moment())) continue;
      const startedAtMs = performance.now();
      let waitMs = track.everyMs;
      track.nextAtMs = Infinity;
      try {
        await this.renew(member, track, signal);
        track.failing = false;
      } catch (error) {
        waitMs = Math.min(waitMs, retryWithinMs);
        this.failures.inc();
        if (!track.failing && !signal.aborted)
          log.warn({ cluster: name, why: describeError(error) }, 'cannot mirror a Lease, and will try again');
        track.failing = true;
      }
      track.nextAtMs = startedAtMs + waitMs;
    }
    this.writers -= 1;
  }

  private async renew(member: Member, track: Track, signal: AbortSignal): Promise<void> {
    const { name } = member.cluster;
    try {
      if (track.mark) return await this.write(member, track, signal);
    } catch (error) {
      if (!isStatus(error, 409) && !isStatus(error, 404)) throw error;
    }
    const lease = await this.hub.kube.get({ resource: leaseResource, ...this.model.refOf(name) }, { signal });
    const watched = this.bridge.sightingOf(name)?.mark;
    const before = track.mark;
    const mark = (track.mark = lease && markOf(lease));
    // A renewal that the watch has shown is accounted for already, at its proper time.
    if (mark && isRenewal(before ?? watched, mark) && mark.renewTime !== watched?.renewTime)
      track.stockAtMs = performance.now();
    if (!this.hasStockAgent(member, track, this.hub.view.moment())) await this.write(member, track, signal);
  }

  /** Lands only on the version that was read, so it never covers up a stock agent's renewal. */
  private async write({ cluster }: Member, track: Track, signal: AbortSignal): Promise<void> {
    const { kube, roster } = this.hub;
    const draft = this.model.draft(cluster);
    const renewTime = microTime(Date.now());
    const metadata = { ...draft.metadata, annotations: { ...draft.metadata.annotations, [mirroredKey]: renewTime } };
    const lease = { metadata, spec: { ...(draft.spec as object), renewTime } };
    const options = { signal, fieldManager: 'rollcall' };
    if (track.mark) {
      const ref = { resource: leaseResource, ...this.model.refOf(cluster.name) };
      const patch = { ...lease, metadata: { ...metadata, resourceVersion: track.mark.version } };
      track.mark = markOf(await kube.patch(ref, patch, options));
    } else {
      // A Lease that went with its cluster must not come back.
      if (cluster.deleting || !roster.isFresh()) return;
      track.mark = markOf(await kube.create(leaseResource, lease, options));
    }
    this.renewals.inc();
  }
}
