import type { Counted } from '../eviction/brake.js';
import { allowance, gateDeadlines, holdEndMs, obstacle } from '../eviction/gate.js';
import { type Candidate, incidentEvidence } from '../eviction/incident.js';
import { type Beat, checkIdentity } from '../liveness/beat.js';
import {
  type Approval,
  countedBeat,
  type Evidence,
  isFresh,
  isOverdue,
  lastSignMs,
  overdueAfterMs,
  silentSinceMs,
} from '../liveness/evidence.js';
import { bridgeHearingSinceMs, hearingAt, keepingLease, withBridgeHearing } from '../liveness/hearing.js';
import { deadlines } from '../liveness/next.js';
import { type Cluster, isInService, longestIntervalMs, settingsHash } from '../liveness/policy.js';
import type { Replicas } from '../liveness/replicas.js';
import { combine, type Heard, otherAgentWell } from '../liveness/sources.js';
import {
  evictionDueMs,
  graceMs,
  isDownVerdict,
  outageStartMs,
  type Standing,
  takenOutAtMs,
} from '../liveness/standing.js';
import { type StoredMiss, withProbeHearing } from '../probes/hearing.js';
import { brakeOn, type StoredPulse } from './pulse.js';

/** One cluster as a hub replica sees it: its object from the roster, and its last beats from the store. */
export interface Member extends Heard {
  /** The object does not show what its standing says. */
  drifted: boolean;
  firstSeenMs?: number;
  replicas?: Replicas;
  /** Its last probe that had no answer. */
  miss?: StoredMiss;
}

/** What holds for the whole fleet at one moment of store time. */
export interface Moment {
  nowMs: number;
  pulse?: StoredPulse;
  /** Absent when it was not read. */
  paused?: boolean;
  pauseReason?: string;
  /** By the object's UID. */
  approvals?: ReadonlyMap<string, Approval>;
}

/** All evidence is put together here: the relay's from what it has followed, and a look's from what it has just read. */
export function evidenceOf(
  member: Omit<Member, 'drifted'>,
  { nowMs, pulse, paused, pauseReason, approvals }: Moment,
): Evidence {
  const { cluster, standing, firstSeenMs } = member;
  const { policy } = cluster;
  const grace = graceMs(standing, policy, nowMs);
  const bridgeSinceMs = bridgeHearingSinceMs(pulse, policy.gracePeriodMs);
  const beat = keepingLease(combine(member, grace), standing, bridgeSinceMs, grace);
  const bridged = withBridgeHearing(
    hearingAt(pulse, nowMs, policy.gracePeriodMs),
    bridgeSinceMs,
    policy,
    standing,
    beat,
  );
  const hearing = cluster.agentless ? withProbeHearing(bridged, member, policy, nowMs) : bridged;
  const evidence: Evidence = { nowMs, hearing, beat, firstSeenMs, paused };
  if (beat?.healthy && standing?.verdict === 'ready' && !isOverdue(beat.atMs, standing, policy, nowMs)) return evidence;

  // A mass outage brings the whole fleet here, and copying by spread would cost several times as much.
  const incidents = pulse?.incidents;
  return Object.assign(
    evidence,
    incidents
      ? incidentEvidence(incidents, candidateOf(member, evidence))
      : { brake: brakeOn(pulse?.brakes, cluster.group, nowMs) },
    {
      pauseReason,
      approval: approvals?.get(cluster.uid),
      otherAgentWell: otherAgentWell(member, evidence) || undefined,
      fleetDown: incidents?.down,
    },
  );
}

/** A member that is down, as incidents see it. The time is one that neither a deaf spell nor a restart moves. */
function candidateOf({ cluster, standing }: Omit<Member, 'drifted'>, { beat, nowMs }: Evidence): Candidate {
  const { group, policy } = cluster;
  const lastWellMs =
    beat && (checkIdentity(beat, standing?.clusterId).healthy ? lastSignMs(beat, policy) : beat.sinceMs);
  const verdictMs = (standing && outageStartMs(standing)) ?? nowMs;
  return {
    group,
    wentDownMs: Math.min(lastWellMs ?? standing?.beatAtMs ?? nowMs, verdictMs),
    intervalMs: longestIntervalMs(policy),
    exempt: isExempt(cluster, standing, nowMs),
    named: standing?.incident,
  };
}

const isExempt = (cluster: Cluster, standing: Standing | undefined, nowMs: number): boolean =>
  cluster.policy.evictionDelayMs === 'never' || nowMs < holdEndMs(cluster, standing?.heldSinceMs ?? nowMs);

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
  const onPace = standing.gracePeriodMs === cluster.policy.gracePeriodMs && !standing.formerGrace;
  return bound && onPace && beat.viaLease === standing.viaLease && settingsHash(cluster) === standing.terms;
}

/** When its eviction fell due, if that lacks nothing but a permit. */
export function dueWithoutPermitMs({ cluster, standing }: Member, evidence: Evidence): number | undefined {
  if (standing?.wait === undefined || !isInService(cluster) || evidence.incidentClosed) return undefined;
  const dueMs = evictionDueMs(standing, cluster.policy);
  return dueMs === undefined || dueMs > evidence.nowMs || obstacle(standing, cluster, evidence) ? undefined : dueMs;
}

const forgetEvictedAfterMs = 24 * 3_600_000;

/** Whether the store shows it to be down. Overdue is enough, so that the restraint comes before any verdict. */
export function isDown({ member: { cluster, standing }, evidence, beat, graceMs, overdue }: Assessment): boolean {
  if (overdue || beat?.healthy === false) return true;
  const wasDown = standing !== undefined && (isDownVerdict(standing) || standing.incident !== undefined);
  return wasDown && !(beat && isFresh(beat, cluster.policy, graceMs, evidence));
}

/** How the brake counts this member, if at all. A person has already answered for one that was evicted on their word. */
export function countedAs(assessment: Assessment): Counted | undefined {
  const { member, evidence, beat } = assessment;
  const { cluster, standing } = member;
  if (!isInService(cluster) || (!beat && !standing?.heard)) return undefined;
  const outAtMs = takenOutAtMs(standing, cluster.policy);
  const evicted = outAtMs !== undefined;
  if (evicted && (standing?.allowedBy || evidence.nowMs >= outAtMs + forgetEvictedAfterMs)) return undefined;

  const counted = { group: cluster.group, exempt: isExempt(cluster, standing, evidence.nowMs) };
  if (!evicted && !isDown(assessment)) return counted;
  const down = Object.assign(candidateOf(member, evidence), {
    uid: cluster.uid,
    hasVerdict: standing !== undefined && isDownVerdict(standing),
    evicted,
    needsBudget:
      dueWithoutPermitMs(member, evidence) !== undefined && !!standing && !allowance(standing, cluster, evidence),
  });
  return Object.assign(counted, { down });
}

/** When the passing of time alone may next change anything that is made of this member. */
export function nextDeadlineMs(assessment: Assessment): number {
  const { member, evidence, beat, graceMs, silentSinceMs = Infinity } = assessment;
  const { cluster, standing } = member;
  const moments = [silentSinceMs + overdueAfterMs(standing, cluster.policy, evidence.nowMs)];
  if (cluster.hold) moments.push(cluster.hold.untilMs);
  if (standing?.formerGrace) moments.push(standing.formerGrace.untilMs);
  if (!isSettled(assessment)) {
    moments.push(
      silentSinceMs + graceMs,
      ...(beat ? [beat.atMs, beat.atMs + graceMs] : []),
      (member.sources.nats?.atMs ?? Infinity) + graceMs,
      ...(standing ? deadlines(standing, cluster, evidence).map(({ atMs }) => atMs) : []),
      ...(standing ? gateDeadlines(standing, cluster, evidence) : []),
      (takenOutAtMs(standing, cluster.policy) ?? Infinity) + forgetEvictedAfterMs,
    );
  }
  return Math.min(...moments.filter((atMs) => atMs > evidence.nowMs));
}
