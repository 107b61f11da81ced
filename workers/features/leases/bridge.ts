import { leaseResource } from '../../../clients/kubernetes/leases.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { ProvenWatch } from '../../../clients/kubernetes/proven-watch.js';
import { repeat } from '../../../clients/waiting.js';
import {
  bridgedHealth,
  isAgentsChange,
  isRenewal,
  type Mark,
  nextBridgeSinceMs,
  owedToStore,
} from '../../../domain/leases/bridge.js';
import type { Cluster } from '../../../domain/liveness/policy.js';
import { prefixes } from '../../../domain/protocol/names.js';
import type { Member, Moment } from '../../../domain/relay/fleet.js';
import { maxGapMs } from '../../../domain/relay/pulse.js';
import type { LeaseModel, Readiness } from '../../../platforms/platform.js';
import type { Hub, Part } from '../parts.js';
import { markOf, removeBaseline, storeBaseline, storedMark } from './marks.js';

const flushPeriodMs = 50;
const storesAtOnce = 64;

/** `renewal` and `condition` were seen as they happened. `compare` asks the store whether anything was missed. */
type Owed = 'renewal' | 'condition' | 'compare' | 'forget';

/** A Lease as the watch last showed it. Its times are by this replica's own clock. */
export interface Sighting {
  mark: Mark;
  changedAtMs: number;
  /** When a stock agent was last seen to renew it. */
  stockAtMs?: number;
}

/** Turns what stock agents do into beats. Every replica watches, and the active one stores. */
export class Bridge implements Part {
  private readonly sightings = new Map<string, Sighting>();
  private readonly namesByUid = new Map<string, string>();
  private readonly conditions = new WeakMap<Member, { condition?: Readiness; accepted: boolean }>();
  /** One entry a cluster, built when it is sent. */
  private readonly owed = new Map<string, Owed>();
  private readonly sending = new Set<string>();
  private readonly watch: ProvenWatch;
  private readonly bridged;
  private active = false;

  constructor(
    private readonly hub: Hub,
    private readonly model: LeaseModel,
  ) {
    const { kube, view, reading, metrics, log } = hub;
    this.watch = new ProvenWatch(kube, {
      ...model.selection,
      what: "the stock agents' Leases",
      resource: leaseResource,
      log,
      maxGapMs: () => view.pulse?.maxGapMs ?? maxGapMs(reading.defaults.gracePeriodMs),
      wants: (lease) => model.clusterOf(lease) !== undefined,
      onUpsert: (lease, origin) => this.seeLease(lease, origin),
      onDelete: ({ uid }) => {
        this.sightings.delete(this.namesByUid.get(uid) ?? '');
        this.namesByUid.delete(uid);
      },
    });
    view.on('seen', (object) => this.seeCluster(object));
    view.on('removed', ({ cluster }) => this.owe(cluster.name, 'forget'));
    this.bridged = metrics.counter('lease_beats_total', "Beats made of stock agents' doings.", 'cause');
    metrics.gauge('lease_bridge_hearing', "1 while this replica's watch on Leases is proven to hear.", [], () => [
      [{}, this.watch.hearingForMs() === undefined ? 0 : 1],
    ]);
  }

  run(signal: AbortSignal): Promise<unknown> {
    return Promise.all([
      this.watch.run(signal),
      repeat(
        'store bridged beats',
        () => flushPeriodMs,
        () => this.flush(signal),
        this.hub.log,
        signal,
      ),
    ]);
  }

  isAble(): boolean {
    return this.watch.hearingForMs() !== undefined;
  }

  bridgeSinceMs({ pulse, nowMs }: Moment): number | undefined {
    return nextBridgeSinceMs(pulse, this.hub.isActive(), this.watch.hearingForMs(), nowMs);
  }

  readonly rereadLease = async ({ name, accepted }: Cluster, signal: AbortSignal): Promise<void> => {
    if (!accepted) return;
    const { kube, store } = this.hub;
    // The store comes first: a Lease that was read before it could be the older of the two.
    const stored = await storedMark(store, name);
    const lease = await kube.get({ resource: leaseResource, ...this.model.refOf(name) }, { signal });
    if (lease) await this.catchUp(name, stored, markOf(lease));
  };

  sightingOf(name: string): Sighting | undefined {
    return this.sightings.get(name);
  }

  /** Whether the store has been told all that this replica knows of the cluster's Lease. */
  isSettled(name: string): boolean {
    return this.active && this.watch.synced && !this.owed.has(name) && !this.sending.has(name);
  }

  private seeLease(lease: KubeObject, origin: 'list' | 'watch'): void {
    const name = this.model.clusterOf(lease);
    if (name === undefined) return;
    const mark = markOf(lease);
    const before = this.sightings.get(name);
    const clockMs = performance.now();
    const renewed = isRenewal(before?.mark, mark);
    const changed = before?.mark.uid !== mark.uid || before.mark.renewTime !== mark.renewTime;
    this.namesByUid.set(mark.uid, name);
    this.sightings.set(name, {
      mark,
      changedAtMs: changed ? clockMs : before.changedAtMs,
      stockAtMs: renewed ? clockMs : before?.stockAtMs,
    });
    // What comes late may be old, and a look may have stored it already.
    if (renewed && origin === 'watch' && this.watch.hearingForMs() !== undefined) this.owe(name, 'renewal');
    else if (renewed || before?.mark.uid !== mark.uid) this.owe(name, 'compare');
  }

  private seeCluster(object: KubeObject): void {
    const { platform, defaults } = this.hub.reading;
    const member = this.hub.view.members.get(object.metadata.name);
    if (!member) return;
    const { name, accepted } = member.cluster;
    const before = this.conditions.get(member);
    const condition = platform.conditionOf(object);
    this.conditions.set(member, { condition, accepted });
    const standing = defaults.mode === 'observe' ? undefined : platform.standingOf(object);
    if (before && isAgentsChange(before.condition, condition, standing)) this.owe(name, 'condition');
    else if (accepted && !before?.accepted) this.owe(name, 'compare');
  }

  private owe(name: string, what: Owed): void {
    const waiting = this.owed.get(name);
    const covered = what === 'compare' && (waiting === 'renewal' || waiting === 'condition');
    if (this.active && !covered) this.owed.set(name, what);
  }

  private async flush(signal: AbortSignal): Promise<void> {
    const wasActive = this.active;
    this.active = this.hub.isActive();
    if (!this.active) return this.owed.clear();
    // Whatever the last holder of the pulse left unstored is found by comparing.
    if (!wasActive) for (const name of this.sightings.keys()) this.owe(name, 'compare');

    const queue = this.owed.entries();
    const work = async (): Promise<void> => {
      for (const [name, what] of queue) {
        if (signal.aborted || !this.hub.isActive()) return;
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
    const results = await Promise.allSettled(Array.from({ length: Math.min(storesAtOnce, this.owed.size) }, work));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  private async send(name: string, what: Owed): Promise<void> {
    const { store, view, metrics } = this.hub;
    if (what === 'forget') return removeBaseline(store, name);
    const member = view.members.get(name);
    if (!member && what === 'renewal') metrics.refusedBeats.inc({ reason: 'unknown_cluster' });
    if (!member?.cluster.accepted) return;
    if (what !== 'compare') return this.beat(name, this.sightings.get(name)?.mark, what);
    if (!this.sightings.has(name)) return;
    const stored = await storedMark(store, name);
    const mark = this.sightings.get(name)?.mark;
    if (mark) await this.catchUp(name, stored, mark);
  }

  private async catchUp(name: string, stored: Mark | undefined, mark: Mark): Promise<void> {
    const owed = owedToStore(stored, mark);
    if (owed === 'baseline') await storeBaseline(this.hub.store, name, mark);
    if (owed === 'beat') await this.beat(name, mark, 'missed');
  }

  private async beat(name: string, lease: Mark | undefined, cause: 'renewal' | 'condition' | 'missed'): Promise<void> {
    const { view, store, reading } = this.hub;
    const member = view.members.get(name);
    const condition = member && this.conditions.get(member)?.condition;
    const health = bridgedHealth(condition, member?.sources.lease, reading.defaults);
    // A renewal that is stored late would pass for a slow clock.
    const sentAt = cause === 'renewal' ? lease?.renewTime : undefined;
    const sighting = this.sightings.get(name);
    if (sighting && cause === 'missed') sighting.stockAtMs = performance.now();
    await store.put(prefixes.lease + name, JSON.stringify({ ...health, sentAt, lease }));
    this.bridged.inc({ cause });
  }
}
