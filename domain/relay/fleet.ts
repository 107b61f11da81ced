import { type Beat, isSame, loneBeat, nextBeat, type Position, type Report } from '../liveness/beat.js';
import { countedBeat, type Evidence, overdueAfterMs, silentSinceMs } from '../liveness/evidence.js';
import { type Cluster, termsOf } from '../liveness/policy.js';
import { combine, type Source, type Sources, withBridgeHearing } from '../liveness/sources.js';
import { graceMs, type Standing } from '../liveness/standing.js';
import { calmUntilMs } from './calm.js';
import { brakeOn, hearingAt, type StoredPulse } from './pulse.js';

/** One cluster as a hub replica sees it: its object from the roster, and its last beats from the store. */
export interface Member {
  cluster: Cluster;
  terms: string;
  standing?: Standing;
  /** The object does not show what its standing says. */
  drifted: boolean;
  firstSeenMs?: number;
  sources: Sources;
  /** The sources, combined. */
  beat?: Beat;
  /** See `isCalm`. */
  calmUntilMs: number;
}

/** What holds for the whole fleet at one moment of store time. */
export interface Moment {
  nowMs: number;
  pulse?: StoredPulse;
  paused: boolean;
}

/** The fleet as one replica sees it. It is all rebuilt from the roster and the store after a restart. */
export class Members {
  private readonly byName = new Map<string, Member>();
  // These three spare what runs several times a second a walk through the whole fleet.
  private readonly waitingToEvict = new Set<Member>();
  private latestFirstSightMs = -Infinity;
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

  /** Undefined for an empty fleet. */
  shortestGraceMs(): number | undefined {
    if (this.knownShortestGraceMs !== undefined) return this.knownShortestGraceMs;
    for (const { cluster } of this.byName.values())
      this.knownShortestGraceMs = Math.min(this.knownShortestGraceMs ?? Infinity, cluster.policy.gracePeriodMs);
    return this.knownShortestGraceMs;
  }

  /** `nowMs` is undefined while store time is not known; `noteFirstSight` then makes up for it. */
  upsert(cluster: Cluster, standing: Standing | undefined, drifted: boolean, nowMs: number | undefined): Member {
    const before = this.byName.get(cluster.name);
    if (before) this.waitingToEvict.delete(before);
    if (before?.cluster.policy.gracePeriodMs !== cluster.policy.gracePeriodMs) this.knownShortestGraceMs = undefined;

    const member = before?.cluster.uid === cluster.uid ? before : newMember(cluster);
    member.cluster = cluster;
    member.terms = termsOf(cluster);
    member.standing = standing?.uid === cluster.uid ? standing : undefined;
    member.drifted = drifted;
    member.firstSeenMs = cluster.accepted ? (member.firstSeenMs ?? nowMs) : undefined;
    member.calmUntilMs = calmUntilMs(member);

    this.byName.set(cluster.name, member);
    if (member.standing?.wait !== undefined) this.waitingToEvict.add(member);
    if (cluster.accepted) this.latestFirstSightMs = Math.max(this.latestFirstSightMs, member.firstSeenMs ?? Infinity);
    return member;
  }

  noteFirstSight(nowMs: number): void {
    if (this.latestFirstSightMs <= nowMs) return;
    this.latestFirstSightMs = nowMs;
    for (const member of this.byName.values()) {
      if (member.cluster.accepted) member.firstSeenMs = Math.min(member.firstSeenMs ?? nowMs, nowMs);
    }
  }

  remove(name: string): void {
    const member = this.byName.get(name);
    if (member) this.waitingToEvict.delete(member);
    this.knownShortestGraceMs = undefined;
    this.byName.delete(name);
  }

  /** Takes in a stored beat. False if it was known already, as all are when the store is read again. */
  hear(member: Member, source: Source, report: Report, position: Position): boolean {
    const { cluster, standing, sources } = member;
    const previous = sources[source];
    if (previous && isSame(previous, position)) return false;
    const grace = graceMs(standing, cluster.policy, position.atMs);
    const beat = loneBeat(report, position);
    sources[source] = previous ? nextBeat(previous, beat, standing?.clusterId, grace) : beat;
    member.beat = combine(sources, cluster.policy, grace);
    member.calmUntilMs = calmUntilMs(member);
    return true;
  }
}

/** With every field from the start: the engine reads objects of one shape several times faster. */
const newMember = (cluster: Cluster): Member => ({
  cluster,
  terms: '',
  standing: undefined,
  drifted: false,
  firstSeenMs: undefined,
  sources: { nats: undefined, lease: undefined },
  beat: undefined,
  calmUntilMs: -Infinity,
});

/** A member's evidence as far as this replica has read it. Good for choosing what to do, never for doing it. */
export function evidenceOf(
  { cluster, standing, beat, firstSeenMs }: Member,
  { nowMs, pulse, paused }: Moment,
): Evidence {
  const hearing = withBridgeHearing(hearingAt(pulse, nowMs), pulse?.bridgeSinceMs, cluster.policy, standing, beat);
  return { nowMs, hearing, beat, firstSeenMs, paused, brake: brakeOn(pulse?.brakes, cluster.group, nowMs) };
}

/** The member's last beat if it counts, also before the object has a standing. */
export function beatOf(member: Member, evidence: Evidence): Beat | undefined {
  const { standing, beat, firstSeenMs, cluster } = member;
  if (!cluster.accepted) return undefined;
  if (standing?.watchedSinceMs !== undefined) return countedBeat(standing, evidence);
  return beat && beat.atMs >= (firstSeenMs ?? Infinity) ? beat : undefined;
}

/** How long a member that was ever heard has been silent to a hearing hub. */
export function silenceMs(member: Member, beat: Beat | undefined, evidence: Evidence): number | undefined {
  const { standing, cluster } = member;
  if (!cluster.accepted || (!beat && (!standing?.heard || standing.verdict === 'waiting'))) return undefined;
  const sinceMs = silentSinceMs(beat, cluster.policy, evidence);
  return sinceMs === undefined ? undefined : evidence.nowMs - sinceMs;
}

export function isOverdue(member: Member, beat: Beat | undefined, evidence: Evidence): boolean {
  const { policy } = member.cluster;
  return (
    (silenceMs(member, beat, evidence) ?? 0) >= overdueAfterMs(policy, graceMs(member.standing, policy, evidence.nowMs))
  );
}
