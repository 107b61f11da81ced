import { leaseResource } from '../../../clients/kubernetes/leases.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { ProvenWatch } from '../../../clients/kubernetes/proven-watch.js';
import { finishAll, repeat } from '../../../clients/waiting.js';
import {
  isRenewal,
  type LeaseVersion,
  nextBridgeSinceMs,
  owedToStore,
  renewalGapMs,
} from '../../../domain/leases/bridge.js';
import { maxGapMs } from '../../../domain/liveness/hearing.js';
import type { Cluster } from '../../../domain/liveness/policy.js';
import { prefixes } from '../../../domain/protocol/names.js';
import type { Moment } from '../../../domain/relay/member.js';
import type { LeaseModel } from '../../../platforms/platform.js';
import type { Core, Part } from '../parts.js';
import { Conditions } from './conditions.js';
import { Probed } from './probed.js';
import { versionOf, removeBaseline, storeBaseline, storedVersion } from './versions.js';

const flushPeriodMs = 50;
const storesAtOnce = 64;

/**
 * `renewal` and `condition` were seen as they happened. `compare` asks the store whether anything was missed.
 * `probe` stands in for a renewal where the platform's control plane probes the cluster.
 */
type Owed = 'renewal' | 'condition' | 'probe' | 'compare' | 'forget';

/** A Lease as the watch last showed it. Its times are by this replica's own clock. */
export interface WatchedLease {
  version: LeaseVersion;
  changedAtMs: number;
  /** When a stock agent was last seen to renew it. */
  stockAtMs?: number;
  /** The last two gaps between its renewals. */
  gapsMs: number[];
}

/** Turns what stock agents do into beats. Every replica watches, and the active one stores. */
export class Bridge implements Part {
  private readonly watched = new Map<string, WatchedLease>();
  private readonly namesByUid = new Map<string, string>();
  private readonly conditions: Conditions;
  private readonly probed: Probed;
  /** One entry a cluster, built when it is sent. */
  private readonly owed = new Map<string, Owed>();
  private readonly sending = new Set<string>();
  private readonly watch: ProvenWatch;
  private readonly bridged;
  private active = false;

  constructor(
    private readonly core: Core,
    private readonly model: LeaseModel,
  ) {
    const { kube, clock, view, reading, metrics, log } = core;
    this.conditions = new Conditions(core);
    this.probed = new Probed(view.members);
    this.watch = new ProvenWatch(kube, clock, {
      ...model.selection,
      what: "the stock agents' Leases",
      resource: leaseResource,
      log,
      maxGapMs: () => view.pulse?.maxGapMs ?? maxGapMs(reading.defaults.gracePeriodMs),
      wants: (lease) => model.clusterOf(lease) !== undefined,
      onUpsert: (lease, origin) => this.seeLease(lease, origin),
      onDelete: ({ uid }) => {
        this.watched.delete(this.namesByUid.get(uid) ?? '');
        this.namesByUid.delete(uid);
      },
    });
    view.on('seen', (object) => this.seeCluster(object));
    view.on('removed', ({ cluster }) => this.owe(cluster.name, 'forget'));
    this.bridged = metrics.counter('lease_beats_total', "Beats made of stock agents' doings.", 'cause');
    metrics.single(
      'lease_bridge_hearing',
      "1 while this replica's watch on Leases is proven to hear.",
      () => this.watch.hearingForMs() !== undefined,
    );
  }

  run(signal: AbortSignal): Promise<unknown> {
    return Promise.all([
      this.watch.run(signal),
      repeat(
        'store bridged beats',
        () => flushPeriodMs,
        () => this.flush(signal),
        this.core.log,
        signal,
        this.core.clock,
      ),
    ]);
  }

  isAble(): boolean {
    return this.watch.hearingForMs() !== undefined;
  }

  bridgeSinceMs({ pulse, nowMs }: Moment): number | undefined {
    return nextBridgeSinceMs(pulse, this.core.isActive(), this.watch.hearingForMs(), nowMs);
  }

  readonly rereadLease = async ({ name, accepted }: Cluster, signal: AbortSignal): Promise<void> => {
    if (!accepted) return;
    const { kube, store } = this.core;
    // The store comes first: a Lease that was read before it could be the older of the two.
    const stored = await storedVersion(store, name);
    const lease = await kube.get({ resource: leaseResource, ...this.model.refOf(name) }, { signal });
    if (!lease) return;
    this.noteMirrored(name, versionOf(lease));
    await this.catchUp(name, stored, versionOf(lease));
  };

  watchedLease(name: string): WatchedLease | undefined {
    return this.watched.get(name);
  }

  /** Whether the store has been told all that this replica knows of the cluster's Lease. */
  isSettled(name: string): boolean {
    return this.active && this.watch.synced && !this.owed.has(name) && !this.sending.has(name);
  }

  private seeLease(lease: KubeObject, origin: 'list' | 'watch'): void {
    const name = this.model.clusterOf(lease);
    if (name === undefined) return;
    const version = versionOf(lease);
    const before = this.watched.get(name);
    const clockMs = this.core.clock.monotonicMs();
    const renewed = isRenewal(before?.version, version);
    const changed = before?.version.uid !== version.uid || before.version.renewTime !== version.renewTime;
    const gapMs = renewed && before ? renewalGapMs(before.version, version) : undefined;
    this.noteMirrored(name, version);
    this.namesByUid.set(version.uid, name);
    this.watched.set(name, {
      version,
      changedAtMs: changed ? clockMs : before.changedAtMs,
      stockAtMs: renewed ? clockMs : before?.stockAtMs,
      gapsMs: [...(before?.gapsMs ?? []), ...(gapMs === undefined ? [] : [gapMs])].slice(-2),
    });
    // What comes late may be old, and a look may have stored it already.
    if (renewed && origin === 'watch' && this.watch.hearingForMs() !== undefined) this.owe(name, 'renewal');
    else if (renewed || before?.version.uid !== version.uid) this.owe(name, 'compare');
  }

  private seeCluster(object: KubeObject): void {
    const member = this.core.view.members.get(object.metadata.name);
    if (!member) return;
    const { name, probed } = member.cluster;
    this.noteMirrored(name, this.watched.get(name)?.version);
    if (probed) this.probed.add(name);
    const news = this.conditions.see(member, object);
    if (news) this.owe(name, news === 'written' ? 'condition' : 'compare');
  }

  private noteMirrored(name: string, version: LeaseVersion | undefined): void {
    const member = this.core.view.members.get(name);
    if (member && version) member.leaseMirrored = version.mirrored;
  }

  private owe(name: string, what: Owed): void {
    const waiting = this.owed.get(name);
    const covered = what === 'compare' && (waiting === 'renewal' || waiting === 'condition');
    if (this.active && !covered) this.owed.set(name, what);
  }

  private async flush(signal: AbortSignal): Promise<void> {
    this.conditions.checkWatch();
    const wasActive = this.active;
    this.active = this.core.isActive();
    if (!this.active) return this.owed.clear();
    // Whatever the last holder of the pulse left unstored is found by comparing.
    if (!wasActive) for (const name of this.watched.keys()) this.owe(name, 'compare');
    for (const name of this.probed.takeDue(this.core.clock.monotonicMs()))
      if (!this.owed.has(name)) this.owe(name, 'probe');

    const queue = this.owed.entries();
    const work = async (): Promise<void> => {
      for (const [name, what] of queue) {
        if (signal.aborted || !this.core.isActive()) return;
        if (this.sending.has(name)) continue;
        this.owed.delete(name);
        this.sending.add(name);
        try {
          await this.send(name, what);
        } catch (error) {
          // It may have arrived all the same, and a renewal must not count twice.
          if (!this.owed.has(name)) this.owed.set(name, what === 'renewal' ? 'compare' : what);
          throw error;
        } finally {
          this.sending.delete(name);
        }
      }
    };
    await finishAll(Array.from({ length: Math.min(storesAtOnce, this.owed.size) }, work));
  }

  private async send(name: string, what: Owed): Promise<void> {
    const { store, view, metrics } = this.core;
    if (what === 'forget') return removeBaseline(store, name);
    const member = view.members.get(name);
    if (!member && what === 'renewal') metrics.refusedBeats.inc({ reason: 'unknown_cluster' });
    if (!member?.cluster.accepted) return;
    if (what !== 'compare') return this.beat(name, this.watched.get(name)?.version, what);
    if (!this.watched.has(name)) return;
    const stored = await storedVersion(store, name);
    const version = this.watched.get(name)?.version;
    if (version) await this.catchUp(name, stored, version);
  }

  private async catchUp(name: string, stored: LeaseVersion | undefined, version: LeaseVersion): Promise<void> {
    const owed = owedToStore(stored, version);
    if (owed === 'baseline') await storeBaseline(this.core.store, name, version);
    if (owed === 'beat') await this.beat(name, version, 'missed');
  }

  private async beat(
    name: string,
    lease: LeaseVersion | undefined,
    cause: 'renewal' | 'condition' | 'probe' | 'missed',
  ): Promise<void> {
    const { view, store } = this.core;
    const member = view.members.get(name);
    const health = member && this.conditions.health(member, cause !== 'condition');
    // A renewal that is stored late would pass for a slow clock.
    const sentAt = cause === 'renewal' ? lease?.renewTime : undefined;
    const watched = this.watched.get(name);
    if (watched && cause === 'missed') watched.stockAtMs = this.core.clock.monotonicMs();
    const last = member?.sources.lease;
    const everyMs = watched?.gapsMs.length ? Math.min(...watched.gapsMs) : last?.everyMs;
    const renewedBefore = watched?.stockAtMs !== undefined || (last !== undefined && !last.unrenewed);
    const unrenewed = (cause === 'condition' && !renewedBefore) || undefined;
    await store.put(prefixes.lease + name, JSON.stringify({ ...health, sentAt, everyMs, unrenewed, lease }));
    this.bridged.inc({ cause });
  }
}
