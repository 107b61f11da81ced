import { type Beat, checkIdentity, continuesRun, isDoubt, isLater } from './beat.js';
import type { Hearing } from './hearing.js';
import type { Cluster, Policy } from './policy.js';
import { graceMs, type Membership, type Reply, type Standing } from './standing.js';

/** All that a decision rests on. Every time in it is store time. */
export interface Evidence {
  nowMs: number;
  /** Absent while the hub is deaf. */
  hearing?: Hearing;
  beat?: Beat;
  /** When the hub first saw this object accepted. */
  firstSeenMs?: number;
  /** Absent when it was not read, which is not enough to evict. */
  paused?: boolean;
  /** Only ever shown. */
  pauseReason?: string;
  /** From a pulse of format 1, which knows no incidents. */
  brake?: 'fleet' | 'group';
  /** The open incident that the cluster is in, and from when `incidentDelay` approves it. */
  incident?: Membership & { approvedFromMs?: number };
  /** The incident that its standing names has closed. */
  incidentClosed?: true;
  approval?: Approval;
  /** The last answer that the workflow has had from the direct witness. */
  answer?: Answer;
  /** rollcall's agent reports good health, whatever the stock agent says. */
  otherAgentWell?: true;
  /** The data that an eviction would delete. Empty if there is none, and absent when it was not read. */
  dataAtRisk?: string;
  /** How many clusters are down and not evicted. */
  fleetDown?: number;
  /** What an object with no standing of its own shows of an earlier one. */
  marks?: Marks;
  permitUntilMs?: number;
  /** How long the countdown that began at `sinceMs` has run by the workflow's own timer. */
  countdown?: { sinceMs: number; elapsedMs: number };
}

/** A person's leave for one outage of one object: `approve` lifts an incident's restraint, and `evict` nearly all. */
export interface Approval {
  action: 'approve' | 'evict';
  outageMs: number;
  reason?: string;
}

export interface Answer extends Reply {
  uid: string;
  atMs: number;
}

export interface Marks extends Partial<Pick<Standing, 'clusterId' | 'incident' | 'evictedAtMs' | 'allowedBy'>> {
  heard: boolean;
  evicted: boolean;
}

/** A cluster's object, what the hub has decided about it, and the evidence on it, at one moment. */
export interface Observation {
  cluster: Cluster;
  standing: Standing;
  evidence: Evidence;
}

/** The fleet workflow's leave for one eviction. */
export interface Permit {
  version: 1;
  uid: string;
  /** Store time. */
  untilMs: number;
}

/** The last beat as it counts for this object: not one from before the hub saw it, and checked against its id. */
export function countedBeat(standing: Standing, evidence: Evidence): Beat | undefined {
  const { beat } = evidence;
  if (!beat || standing.watchedSinceMs === undefined) return undefined;
  const counts = beat.atMs >= standing.watchedSinceMs || (standing.heard && standing.verdict !== 'waiting');
  return counts ? checkIdentity(beat, standing.clusterId) : undefined;
}

/** A beat from before a rebind may be the old cluster's, so its id is not recorded. */
export function mayBind(standing: Standing | undefined, beat: Beat): boolean {
  const rebound = standing?.rebound;
  return !rebound || (beat.atMs > rebound.atMs && (!rebound.lastBeat || isLater(beat, rebound.lastBeat)));
}

const showsLife = (beat: Beat, policy: Policy): boolean =>
  beat.healthy || !policy.illHealthIsSilence || isDoubt(beat.reason);

/** The store time of the last sign of life that this beat proves. */
export const lastSignMs = (beat: Beat, policy: Policy): number => (showsLife(beat, policy) ? beat.atMs : beat.sinceMs);

/** From when silence counts: the last sign of life, or the start of hearing. Undefined while the hub is deaf. */
export function silentSinceMs(beat: Beat | undefined, policy: Policy, evidence: Evidence): number | undefined {
  const { nowMs, hearing } = evidence;
  if (!hearing) return undefined;
  // A beat from before this spell is placed by its sequence, since the clock may have stepped in between.
  if (!beat || beat.seq < hearing.sinceSeq) return hearing.sinceMs;
  // One that is remembered from a lost stream has no sequence here. If it lies far ahead, the clock has stepped back.
  if (beat.epoch !== (hearing.epoch ?? beat.epoch) && beat.atMs > nowMs + policy.gracePeriodMs) return hearing.sinceMs;
  return Math.max(lastSignMs(beat, policy), hearing.sinceMs);
}

/** Whether this beat is recent enough to speak for the cluster now. */
export function isFresh(beat: Beat, policy: Policy, grace: number, { nowMs, hearing }: Evidence): boolean {
  const fromBeforeAStepBack = hearing !== undefined && beat.seq < hearing.sinceSeq && beat.atMs > hearing.sinceMs;
  return showsLife(beat, policy) && !fromBeforeAStepBack && beat.atMs <= nowMs && nowMs - beat.atMs < grace;
}

/** How long a silence lasts before the workflow is told of it, and before the brake counts it. */
export const overdueAfterMs = (standing: Standing | undefined, policy: Policy, nowMs: number): number =>
  Math.max(2 * policy.heartbeatIntervalMs, graceMs(standing, policy, nowMs) / 2);

/** Whether a silence that began at `sinceMs` has made a beat overdue. */
export const isOverdue = (sinceMs: number, standing: Standing | undefined, policy: Policy, nowMs: number): boolean =>
  nowMs - sinceMs >= overdueAfterMs(standing, policy, nowMs);

/**
 * Gives `beat` the older start of its run that `known` can attest. A relay that has just started knows nothing of
 * earlier beats, and its start must not restart a threshold.
 */
export function withKnownRun(beat: Beat, known: Beat | undefined, standing: Standing, policy: Policy): Beat {
  if (!known || beat.sinceSeen || known.sinceMs >= beat.sinceMs) return beat;
  const { healthy } = checkIdentity(beat, standing.clusterId);
  const thresholdMs = healthy ? policy.recoveryThresholdMs : policy.failureThresholdMs;
  const silenceBetween =
    beat.sinceMs - known.atMs >= policy.gracePeriodMs + thresholdMs ||
    (standing.verdict === 'silent' && standing.beatAtMs === known.atMs && showsLife(known, policy));
  if (silenceBetween || !continuesRun(known, beat, standing.clusterId, policy)) return beat;
  return { ...beat, sinceMs: known.sinceMs };
}
