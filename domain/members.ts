import { type Beat, isSame, loneBeat, nextBeat, type Position, type Report } from './beat.js';
import { countedBeat, type Evidence, overdueAfterMs, silentSinceMs } from './evidence.js';
import { type Cluster, termsOf } from './policy.js';
import { brakeOn, hearingAt, type StoredPulse } from './pulse.js';
import { combine, type Source, type Sources, withBridgeHearing } from './sources.js';
import { graceMs, type Standing } from './standing.js';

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

  get size(): number {
    return this.byName.size;
  }

  get(name: string): Member | undefined {
    return this.byName.get(name);
  }

  values(): IterableIterator<Member> {
    return this.byName.values();
  }

  /** `nowMs` is undefined while store time is not known; `noteFirstSight` then makes up for it. */
  upsert(cluster: Cluster, standing: Standing | undefined, drifted: boolean, nowMs: number | undefined): Member {
    const before = this.byName.get(cluster.name);
    const fields = {
      cluster,
      terms: termsOf(cluster),
      standing: standing?.uid === cluster.uid ? standing : undefined,
      drifted,
    };
    const member: Member =
      before?.cluster.uid === cluster.uid ? Object.assign(before, fields) : { ...fields, sources: {} };
    member.firstSeenMs = cluster.accepted ? (member.firstSeenMs ?? nowMs) : undefined;
    this.byName.set(cluster.name, member);
    return member;
  }

  noteFirstSight(nowMs: number): void {
    for (const member of this.byName.values()) {
      if (member.cluster.accepted) member.firstSeenMs = Math.min(member.firstSeenMs ?? nowMs, nowMs);
    }
  }

  remove(name: string): void {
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
    return true;
  }
}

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
