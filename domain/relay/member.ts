import { gateDeadlines } from '../eviction/gate.js';
import type { Beat } from '../liveness/beat.js';
import { countedBeat, type Evidence, isFresh, isOverdue, overdueAfterMs, silentSinceMs } from '../liveness/evidence.js';
import { hearingAt, keepingLease, withBridgeHearing } from '../liveness/hearing.js';
import { deadlines } from '../liveness/next.js';
import { type Cluster, settingsHash } from '../liveness/policy.js';
import { combine, type Sources } from '../liveness/sources.js';
import { graceMs, type Standing } from '../liveness/standing.js';
import { brakeOn, type StoredPulse } from './pulse.js';

/** One cluster as a hub replica sees it: its object from the roster, and its last beats from the store. */
export interface Member {
  cluster: Cluster;
  standing?: Standing;
  /** The object does not show what its standing says. */
  drifted: boolean;
  firstSeenMs?: number;
  sources: Sources;
}

/** What holds for the whole fleet at one moment of store time. */
export interface Moment {
  nowMs: number;
  pulse?: StoredPulse;
  /** Absent when it was not read. */
  paused?: boolean;
}

/** All evidence is put together here: the relay's from what it has followed, and a look's from what it has just read. */
export function evidenceOf(member: Omit<Member, 'drifted'>, { nowMs, pulse, paused }: Moment): Evidence {
  const { cluster, standing, sources, firstSeenMs } = member;
  const grace = graceMs(standing, cluster.policy, nowMs);
  const beat = keepingLease(combine(sources, cluster.policy, grace), standing, pulse?.bridgeSinceMs, grace);
  const hearing = withBridgeHearing(hearingAt(pulse, nowMs), pulse?.bridgeSinceMs, cluster.policy, standing, beat);
  return { nowMs, hearing, beat, firstSeenMs, paused, brake: brakeOn(pulse?.brakes, cluster.group, nowMs) };
}

/** What a replica makes of one member at one moment. Good for choosing what to do, never for doing it. */
export interface Assessment {
  member: Member;
  evidence: Evidence;
  /** Its last beat, if that counts. */
  beat?: Beat;
  graceMs: number;
  /** Absent while the hub is deaf, and for a cluster that was never heard. */
  silentSinceMs?: number;
  overdue: boolean;
}

export function assess(member: Member, moment: Moment): Assessment {
  const { cluster, standing } = member;
  const { policy, accepted } = cluster;
  const evidence = evidenceOf(member, moment);
  const beat = beatOf(member, evidence);
  const heard = beat !== undefined || (accepted && standing?.heard === true && standing.verdict !== 'waiting');
  const sinceMs = heard ? silentSinceMs(beat, policy, evidence) : undefined;
  return {
    member,
    evidence,
    beat,
    graceMs: graceMs(standing, policy, moment.nowMs),
    silentSinceMs: sinceMs,
    overdue: sinceMs !== undefined && isOverdue(sinceMs, standing, policy, moment.nowMs),
  };
}

/** The last beat if it counts, also before the object has a standing. */
function beatOf({ cluster, standing, firstSeenMs }: Member, evidence: Evidence): Beat | undefined {
  if (!cluster.accepted) return undefined;
  if (standing?.watchedSinceMs !== undefined) return countedBeat(standing, evidence);
  return evidence.beat && evidence.beat.atMs >= (firstSeenMs ?? Infinity) ? evidence.beat : undefined;
}

/** Nothing to do: it is Ready and on time, and its object shows all that its last beat says. Nearly all members are. */
export function isSettled({ member: { cluster, standing, drifted }, beat, overdue }: Assessment): boolean {
  if (!standing || !beat?.healthy || overdue || drifted || standing.verdict !== 'ready') return false;
  const bound = beat.clusterId === undefined || standing.clusterId !== undefined;
  return bound && beat.viaLease === standing.viaLease && settingsHash(cluster) === standing.terms;
}

const forgetEvictedAfterMs = 24 * 3_600_000;

/** Whether the store shows this member to be down. Undefined for one that the brake does not count. */
export function isDown({ member, evidence, beat, graceMs, overdue }: Assessment): boolean | undefined {
  const { cluster, standing } = member;
  if (!cluster.accepted || cluster.deleting || (!beat && !standing?.heard)) return undefined;
  if (evidence.nowMs >= (standing?.evictedAtMs ?? Infinity) + forgetEvictedAfterMs) return undefined;

  // Overdue is enough: waiting for the verdicts would let running countdowns end in the first part of an outage.
  if (overdue || beat?.healthy === false) return true;
  const wasDown = standing?.verdict === 'silent' || standing?.verdict === 'unhealthy';
  return wasDown && !(beat && isFresh(beat, cluster.policy, graceMs, evidence));
}

/** When the passing of time alone may next change anything that is made of this member. */
export function nextDeadlineMs(assessment: Assessment): number {
  const { member, evidence, beat, graceMs, silentSinceMs = Infinity } = assessment;
  const { cluster, standing } = member;
  const moments = [silentSinceMs + overdueAfterMs(standing, cluster.policy, evidence.nowMs)];
  if (standing?.formerGrace) moments.push(standing.formerGrace.untilMs);
  if (!isSettled(assessment)) {
    moments.push(
      silentSinceMs + graceMs,
      ...(beat ? [beat.atMs, beat.atMs + graceMs] : []),
      ...(standing ? deadlines(standing, cluster, evidence).map(({ atMs }) => atMs) : []),
      ...(standing ? gateDeadlines(standing, cluster, evidence) : []),
      (standing?.evictedAtMs ?? Infinity) + forgetEvictedAfterMs,
    );
  }
  return Math.min(...moments.filter((atMs) => atMs > evidence.nowMs));
}
