import type { Cluster } from '../domain/liveness/policy.js';
import type { Standing } from '../domain/liveness/standing.js';
import type { Time } from './time.js';

/** The checks take only types from domain/, so that a fault in the rules cannot excuse itself. */

export type BeatKind = 'good' | 'ill' | 'doubtful';

export class Violation extends Error {
  override name = 'Violation';

  constructor(
    readonly invariant: string,
    cluster: string,
    detail: string,
  ) {
    super(`${invariant}: ${cluster}: ${detail}`);
  }
}

export interface TrueBeat {
  atMs: number;
  kind: BeatKind;
  reason?: string;
  /** The first beat of this kind, with no other kind and no silence since. */
  runFromMs: number;
  /** The same, with ill health and doubt as one kind. */
  healthFromMs: number;
}

interface Outage {
  fromMs: number;
  untilMs: number;
}

/** An operator's approval or order, for the outage that the object showed. */
export interface Word {
  action: 'approve' | 'evict';
  atMs: number;
  outageMs: number;
}

/** What really happened to one cluster object. Every time is true time. */
export interface Life {
  cluster: Cluster;
  /** The last few that the store took, oldest first. */
  beats: TrueBeat[];
  lastMs: { [kind in BeatKind]: number };
  acceptedAtMs: number;
  editedAtMs: number;
  paceChange?: { atMs: number; formerGraceMs: number; quicker: boolean };
  holdAtMs: number;
  /** The last standing that the hub wrote, and when its verdict was. */
  shown?: Standing;
  verdictAtMs: number;
  /** The write that ended Ready for a reason that is no doubt. */
  downAtMs?: number;
  /** Since when a workflow that is still running has known of that write. */
  timedSinceMs?: number;
  /** Until the hub writes its recovery. */
  word?: Word;
  /** It is evicted, and on nobody's word. */
  charged: boolean;
  evictedAtMs: number;
  /** What the object's marks said when it was restored. */
  restored?: { heard: boolean; evicted: boolean; dated: boolean };
  /** In this outage: when a witness last might have found it alive, and when the hub last showed that one did. */
  mayAnswerAtMs: number;
  shownAliveAtMs: number;
  /** When an incident last had reason to keep it, and when the hub last showed it in one. */
  keptAtMs: number;
  shownInIncidentAtMs: number;
  /** Until when its stock agent may still be backing off, after a gap in its renewals. */
  retriedByMs: number;
  /** The looks of the last ten seconds. */
  looksAtMs: number[];
}

export const neverEvicts = (reason: string): boolean =>
  ['NeverHeard', 'IdentityConflict', 'MalformedHeartbeat', 'AgentCannotCheck'].includes(reason);

export const isDown = (standing: Standing | undefined): boolean =>
  standing?.verdict === 'silent' || standing?.verdict === 'unhealthy';

export const isEvicted = (standing: Standing | undefined): boolean =>
  (standing?.evictedAtMs ?? standing?.announcedAtMs) !== undefined;

/** The longer of its grace period and the one before. */
export const longestGraceMs = ({ cluster, paceChange }: Life): number =>
  Math.max(cluster.policy.gracePeriodMs, paceChange?.formerGraceMs ?? 0);

/** After an outage, a stock agent is given as long again to report, up to this. */
export const longestRetryMs = 1_000_000;
const retriedByMs = (fromMs: number, untilMs: number): number => untilMs + Math.min(untilMs - fromMs, longestRetryMs);

/** The ground truth that the promises are checked against. */
export class Truth {
  readonly clusters = new Map<string, Life>();
  /** The clusters that are heard through a Lease. For them a renewal is a beat. */
  readonly stockAgents = new Set<string>();
  /** The clusters whose objects give the hub an address to ask. */
  readonly witnessed = new Set<string>();
  /** Until when anything was wrong on the hub's side. Its first start counts. */
  troubleUntilMs = 2_000;
  /** Until when any stock agent may still be backing off, after such trouble. */
  retriedByMs = -Infinity;
  private troubleFromMs = 0;
  /** Until when some replica's watches may have lagged. */
  staleViewUntilMs = 0;
  /** No write is called for from then on. */
  calmFromMs = Infinity;
  streamMadeAtMs = -Infinity;
  /** When a cluster that lacked only a permit last stopped waiting for one without being evicted. */
  turnLostAtMs = -Infinity;

  /** The rest is of the present incident. */
  outages: Outage[] = [];
  apiOutages: Outage[] = [];
  storeJumps: { atMs: number; byMs: number }[] = [];
  temporalJumped = false;
  evictionsAtMs: number[] = [];
  /** Ticks that the fleet workflow got for nothing, by being lost and started again. */
  extraPermits = 0;

  constructor(private readonly time: Time) {}

  beginIncident(): void {
    this.outages = [];
    this.apiOutages = [];
    this.storeJumps = [];
    this.temporalJumped = false;
    this.evictionsAtMs = [];
    this.extraPermits = 0;
    for (const record of this.clusters.values()) record.paceChange = undefined;
  }

  longestGraceMs(): number {
    return Math.max(...[...this.clusters.values()].map(longestGraceMs));
  }

  trouble(forMs: number): void {
    const { nowMs } = this.time;
    if (nowMs > this.troubleUntilMs) this.troubleFromMs = nowMs;
    this.troubleUntilMs = Math.max(this.troubleUntilMs, nowMs + forMs);
    this.retriedByMs = Math.max(this.retriedByMs, retriedByMs(this.troubleFromMs, this.troubleUntilMs));
  }

  streamMade(): void {
    this.streamMadeAtMs = this.time.nowMs;
    this.outages.push({ fromMs: -Infinity, untilMs: this.time.nowMs });
  }

  created(cluster: Cluster): void {
    const { nowMs } = this.time;
    this.clusters.set(cluster.name, {
      cluster,
      beats: [],
      lastMs: { good: -Infinity, ill: -Infinity, doubtful: -Infinity },
      acceptedAtMs: nowMs,
      editedAtMs: nowMs,
      holdAtMs: -Infinity,
      verdictAtMs: nowMs,
      charged: false,
      evictedAtMs: -Infinity,
      mayAnswerAtMs: -Infinity,
      shownAliveAtMs: -Infinity,
      keptAtMs: -Infinity,
      shownInIncidentAtMs: -Infinity,
      retriedByMs: -Infinity,
      looksAtMs: [],
    });
  }

  /** A new object with the old one's marks. An eviction whose time they show is still charged to the budget. */
  restored(uid: string, before: Life, marks: NonNullable<Life['restored']>): void {
    const { cluster, charged, evictedAtMs, holdAtMs, beats, lastMs, paceChange } = before;
    this.created({ ...cluster, uid });
    const life = this.clusters.get(cluster.name) as Life;
    Object.assign(life, { restored: marks, charged: charged && marks.evicted && marks.dated, evictedAtMs, holdAtMs });
    Object.assign(life, { beats, lastMs, paceChange });
  }

  edited(cluster: Cluster): void {
    const { nowMs } = this.time;
    const record = this.clusters.get(cluster.name) as Life;
    const before = record.cluster;
    if (cluster.accepted && !before.accepted) record.acceptedAtMs = nowMs;
    if (cluster.hold !== before.hold) record.holdAtMs = nowMs;
    const quicker = cluster.policy.heartbeatIntervalMs < before.policy.heartbeatIntervalMs;
    if (quicker || cluster.policy.gracePeriodMs !== before.policy.gracePeriodMs)
      record.paceChange = { atMs: nowMs, formerGraceMs: before.policy.gracePeriodMs, quicker };
    record.cluster = cluster;
    record.editedAtMs = nowMs;
  }

  beatStored(name: string, kind: BeatKind, reason?: string): void {
    const record = this.clusters.get(name);
    if (!record) return;
    const atMs = this.time.nowMs;
    const last = record.beats.at(-1);
    const before = last && atMs - last.atMs < record.cluster.policy.gracePeriodMs ? last : undefined;
    const runFromMs = before?.kind === kind ? before.runFromMs : atMs;
    const healthFromMs = before && (before.kind === 'good') === (kind === 'good') ? before.healthFromMs : atMs;
    if (record.beats.push({ atMs, kind, reason, runFromMs, healthFromMs }) > 8) record.beats.shift();
    record.lastMs[kind] = atMs;
    if (last && atMs - last.atMs >= record.cluster.policy.gracePeriodMs / 2)
      record.retriedByMs = Math.max(record.retriedByMs, retriedByMs(last.atMs, atMs));
  }

  workflowLearnt(name: string, { uid, revision }: Standing): void {
    const record = this.clusters.get(name);
    if (record?.downAtMs !== undefined && uid === record.shown?.uid && revision === record.shown.revision)
      record.timedSinceMs ??= this.time.nowMs;
  }

  workflowLost(name: string): void {
    const record = this.clusters.get(name);
    if (record) record.timedSinceMs = undefined;
  }

  /** How far the store's clock has jumped ahead since then, in jumps of at most `eachMs`. */
  gainedMs(sinceMs: number, eachMs = Infinity): number {
    return this.storeJumps
      .filter(({ atMs, byMs }) => atMs >= sinceMs && byMs > 0 && byMs <= eachMs)
      .reduce((sum, { byMs }) => sum + byMs, 0);
  }

  /** How far it has stepped back between two times. */
  lostMs(fromMs: number, untilMs = Infinity): number {
    return this.storeJumps
      .filter(({ atMs, byMs }) => atMs >= fromMs && atMs <= untilMs && byMs < 0)
      .reduce((sum, { byMs }) => sum - byMs, 0);
  }
}
