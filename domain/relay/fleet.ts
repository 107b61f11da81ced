import { BrakeCounts } from '../eviction/brake.js';
import { isSame, type Position, type Report } from '../liveness/beat.js';
import { hearingAt, strictestHearingAt } from '../liveness/hearing.js';
import type { Cluster } from '../liveness/policy.js';
import { followBeat, type Source } from '../liveness/sources.js';
import type { Standing } from '../liveness/standing.js';
import type { StoredMiss } from '../probes/hearing.js';
import { DeadlineQueue } from './deadline-queue.js';
import { assess, type Assessment, countedAs, type Member, type Moment, nextDeadlineMs } from './member.js';
import { brakesAt } from './pulse.js';

/**
 * The fleet as one replica sees it, all rebuilt from the roster and the store after a restart. A member is assessed
 * again when its object or its beat changes, and at its next deadline. Nothing sweeps the fleet on a timer.
 */
export class Members {
  readonly counts = new BrakeCounts<Member>();
  /** Those that are overdue and have no verdict for it yet. */
  readonly unjudged = new Set<Member>();
  /** Those whose standing names an incident. */
  readonly inIncidents = new Set<Member>();
  private readonly byName = new Map<string, Member>();
  private readonly waitingToEvict = new Set<Member>();
  private readonly deadlines = new DeadlineQueue<Member>();
  private changed = new Set<Member>();
  private conditions: { hearing?: string; gate?: string; approvals?: Moment['approvals'] } = {};
  private knownShortestGraceMs?: number;

  get size(): number {
    return this.byName.size;
  }

  get(name: string): Member | undefined {
    return this.byName.get(name);
  }

  values(): IterableIterator<Member> {
    return this.byName.values();
  }

  /** Those whose standing says that an eviction is due and has not happened. */
  due(): IterableIterator<Member> {
    return this.waitingToEvict.values();
  }

  /** Of the accepted clusters. Undefined when there is none. */
  shortestGraceMs(): number | undefined {
    if (this.knownShortestGraceMs !== undefined) return this.knownShortestGraceMs;
    for (const { cluster } of this.byName.values())
      if (cluster.accepted)
        this.knownShortestGraceMs = Math.min(this.knownShortestGraceMs ?? Infinity, cluster.policy.gracePeriodMs);
    return this.knownShortestGraceMs;
  }

  /** `nowMs` is undefined while store time is not known; `advance` then makes up for it. */
  upsert(cluster: Cluster, standing: Standing | undefined, drifted: boolean, nowMs: number | undefined): Member {
    const before = this.byName.get(cluster.name);
    if (before?.cluster.uid !== cluster.uid) this.remove(cluster.name);
    if (
      before?.cluster.policy.gracePeriodMs !== cluster.policy.gracePeriodMs ||
      before.cluster.accepted !== cluster.accepted
    )
      this.knownShortestGraceMs = undefined;

    const member = this.byName.get(cluster.name) ?? newMember(cluster);
    member.cluster = cluster;
    member.standing = standing?.uid === cluster.uid ? standing : undefined;
    member.drifted = drifted;
    member.firstSeenMs = cluster.accepted ? (member.firstSeenMs ?? nowMs) : undefined;

    this.byName.set(cluster.name, member);
    this.waitingToEvict[member.standing?.wait === undefined ? 'delete' : 'add'](member);
    this.inIncidents[member.standing?.incident ? 'add' : 'delete'](member);
    this.deadlines.wake(member);
    return member;
  }

  remove(name: string): void {
    const member = this.byName.get(name);
    if (!member) return;
    for (const each of [
      this.counts,
      this.unjudged,
      this.inIncidents,
      this.waitingToEvict,
      this.deadlines,
      this.changed,
    ])
      each.delete(member);
    this.knownShortestGraceMs = undefined;
    this.byName.delete(name);
  }

  /** Takes in a stored beat. False if it was known already, as all are when the store is read again. */
  hear(member: Member, source: Source, report: Report, position: Position): boolean {
    const previous = member.sources[source];
    if (previous && isSame(previous, position)) return false;
    const { beat, replicas } = followBeat(member, source, report, position);
    member.sources[source] = beat;
    member.replicas = replicas ?? member.replicas;
    this.deadlines.wake(member);
    return true;
  }

  noteMiss(member: Member, miss: StoredMiss | undefined): void {
    member.miss = miss;
    this.deadlines.wake(member);
  }

  /** Brings the counts up to this moment. A change of hearing concerns every member, and one of the gate those that are down. */
  advance(moment: Moment): void {
    const { nowMs, pulse, paused, approvals } = moment;
    const hearing = JSON.stringify([hearingAt(pulse, nowMs), strictestHearingAt(pulse, nowMs), pulse?.bridgeSinceMs]);
    if (hearing !== this.conditions.hearing) for (const member of this.values()) this.deadlines.wake(member);
    const incidents = pulse?.incidents?.open.map(({ id, causes, fromMs, approvedFromMs }) => [
      id,
      causes.length,
      fromMs,
      approvedFromMs,
    ]);
    const gate = JSON.stringify([paused, incidents ?? brakesAt(pulse?.brakes, nowMs)]);
    if (gate !== this.conditions.gate || approvals !== this.conditions.approvals)
      for (const member of [...this.counts.down.keys(), ...this.waitingToEvict]) this.deadlines.wake(member);
    this.conditions = { hearing, gate, approvals };

    for (const member of this.deadlines.takeDue(nowMs)) {
      if (member.cluster.accepted) member.firstSeenMs = Math.min(member.firstSeenMs ?? nowMs, nowMs);
      const assessment = assess(member, moment);
      this.counts.set(member, countedAs(assessment));
      this.unjudged[assessment.overdue && member.standing?.verdict !== 'silent' ? 'add' : 'delete'](member);
      this.deadlines.set(member, nextDeadlineMs(assessment));
      this.changed.add(member);
    }
  }

  /** Store time may step back a little, so whoever assesses a member later may find a deadline that had seemed past. */
  noteDeadline(assessment: Assessment): void {
    this.deadlines.bringForward(assessment.member, nextDeadlineMs(assessment));
  }

  /** The members that `advance` has assessed since the last call. */
  takeChanged(): Set<Member> {
    const { changed } = this;
    this.changed = new Set();
    return changed;
  }
}

/** With every field from the start: the engine reads objects of one shape several times faster. */
const newMember = (cluster: Cluster): Member => ({
  cluster,
  standing: undefined,
  drifted: false,
  firstSeenMs: undefined,
  sources: { nats: undefined, lease: undefined, probe: undefined },
  miss: undefined,
  replicas: undefined,
  leaseMirrored: undefined,
});
