import { judgeEviction } from '../eviction/gate.js';
import { judgeWitnesses } from '../eviction/witnesses.js';
import { formatDuration } from '../text/duration.js';
import { formatTime } from '../text/text.js';
import { type Beat, isDoubt, reasons } from './beat.js';
import { countedBeat, type Evidence, isFresh, mayBind, silentSinceMs } from './evidence.js';
import { type Cluster, intervalsPerGrace, type Policy, settingsHash } from './policy.js';
import { replicaPatienceMs } from './replicas.js';
import { firstStanding } from './restore.js';
import {
  graceMs,
  isDownVerdict,
  lastRevision,
  outageStartMs,
  takenOutAtMs,
  type Standing,
  stateOf,
  type Verdict,
  whatChanged,
} from './standing.js';

/**
 * The liveness rules: the standing that this evidence calls for. A look writes it, `next` plans the look that will,
 * and the relay uses it to notice an object that lags behind.
 * When nothing changes, `previous` itself comes back.
 */
export function judge(previous: Standing | undefined, cluster: Cluster, evidence: Evidence): Standing {
  const { nowMs } = evidence;
  const before = previous?.uid === cluster.uid ? previous : firstStanding(cluster, evidence.marks, nowMs);

  let standing = takeInSettings(withoutFutureTimes(before, nowMs), cluster, evidence);
  standing = cluster.accepted ? judgeLiveness(standing, cluster, evidence) : suspend(standing, nowMs);
  standing = judgeWitnesses(keepOutage(standing, cluster, evidence), cluster, evidence);
  standing = judgeEviction(standing, cluster, evidence);
  if (before === previous && !whatChanged(previous, standing)) return previous;

  const announced = standing.announcedAtMs !== undefined && before.announcedAtMs === undefined;
  const moved = standing.verdict !== before.verdict || stateOf(standing) !== stateOf(before) || announced;
  const change = moved ? { atMs: nowMs, from: stateOf(before) } : before.change;
  return { ...standing, change, revision: (before.revision % lastRevision) + 1 };
}

/** After the store's clock steps back, a countdown starts again instead of waiting for the clock to catch up. */
function withoutFutureTimes(standing: Standing, nowMs: number): Standing {
  const past = (ms: number | undefined): number | undefined => (ms === undefined ? ms : Math.min(ms, nowMs));
  const { rebound, formerGrace, watchedSinceMs } = standing;
  // Once a beat has ended the start-up grace, its start decides no verdict, and is not worth a write.
  const startingUp = !standing.heard || standing.verdict === 'waiting';
  return {
    ...standing,
    watchedSinceMs: startingUp ? past(watchedSinceMs) : watchedSinceMs,
    notReadySinceMs: past(standing.notReadySinceMs),
    downSinceMs: past(standing.downSinceMs),
    aliveUntilMs: past(standing.aliveUntilMs),
    heldSinceMs: past(standing.heldSinceMs),
    rebound: rebound && { ...rebound, atMs: Math.min(rebound.atMs, nowMs) },
    formerGrace: formerGrace && {
      ...formerGrace,
      untilMs: Math.min(formerGrace.untilMs, nowMs + formerGrace.periodMs),
    },
  };
}

function takeInSettings(before: Standing, cluster: Cluster, evidence: Evidence): Standing {
  const { nowMs, firstSeenMs, beat } = evidence;
  const { policy } = cluster;
  const standing = { ...before, terms: settingsHash(cluster), gracePeriodMs: policy.gracePeriodMs };
  if (standing.terms !== before.terms) {
    standing.intervalMs = policy.heartbeatIntervalMs;
    standing.formerGrace = graceWhileSpeedingUp(before, policy, nowMs);
  } else if (hasSpedUp(before, policy, evidence)) standing.formerGrace = undefined;
  if (cluster.accepted) standing.watchedSinceMs ??= Math.min(firstSeenMs ?? nowMs, nowMs);
  if (cluster.rebind !== undefined && cluster.rebind !== before.rebound?.token) {
    const lastBeat = beat && { epoch: beat.epoch, seq: beat.seq, atMs: beat.atMs };
    standing.rebound = { token: cluster.rebind, atMs: nowMs, lastBeat };
    standing.clusterId = undefined;
  }
  return standing;
}

/** The most intervals that any platform's own grace period has. */
const longestGraceInIntervals = 5;

/** A shorter grace period waits for the old one only while the agent may still be on a slower interval. */
function graceWhileSpeedingUp(before: Standing, policy: Policy, nowMs: number): Standing['formerGrace'] {
  const { formerGrace, gracePeriodMs, intervalMs = gracePeriodMs / intervalsPerGrace } = before;
  const quicker =
    before.intervalMs === undefined ? policy.gracePeriodMs < gracePeriodMs : policy.heartbeatIntervalMs < intervalMs;
  if (!quicker) return formerGrace;
  const running = formerGrace && nowMs < formerGrace.untilMs ? formerGrace.periodMs : 0;
  const periodMs = Math.max(running, Math.min(gracePeriodMs, longestGraceInIntervals * intervalMs));
  return { periodMs, untilMs: nowMs + periodMs };
}

/** The former grace period has run out, or beats have kept to the new one for the whole of it. */
function hasSpedUp({ formerGrace, gracePeriodMs }: Standing, policy: Policy, evidence: Evidence): boolean {
  const { beat, nowMs } = evidence;
  if (!formerGrace || nowMs >= formerGrace.untilMs) return true;
  const fromMs = Math.max(beat?.onPaceSinceMs ?? Infinity, formerGrace.untilMs - formerGrace.periodMs);
  // A beat from before the store's clock stepped back only seems to have come after the change.
  return beat !== undefined && beat.atMs - fromMs >= gracePeriodMs && isFresh(beat, policy, gracePeriodMs, evidence);
}

/** Keeps what lasts as long as an outage: its start, its eviction delay, and its place in an incident. */
function keepOutage(standing: Standing, { policy }: Cluster, { nowMs, incident, incidentClosed }: Evidence): Standing {
  const down = isDownVerdict(standing);
  const awaitsVerdict = standing.verdict === 'waiting' && standing.watchedSinceMs !== undefined;
  const restrained = (down || awaitsVerdict) && takenOutAtMs(standing, policy) === undefined;
  const kept = incidentClosed ? undefined : standing.incident;
  const joined = down && incident && incident.id !== kept?.id;
  // Those that an incident leaves behind get a new delay.
  const sinceMs = incidentClosed && restrained ? nowMs : (standing.notReadySinceMs ?? nowMs);
  return {
    ...standing,
    downSinceMs: outageStartMs(standing),
    notReadySinceMs: down && !isDoubt(standing.reason) ? sinceMs : undefined,
    incident: !restrained ? undefined : joined ? { id: incident.id, rule: incident.rule, group: incident.group } : kept,
  };
}

function suspend(standing: Standing, nowMs: number): Standing {
  // A restored object may lack its acceptance at first, and that lifts no eviction.
  if (standing.watchedSinceMs === undefined && standing.evictedAtMs !== undefined) return standing;
  const waiting = pronounce(standing, { verdict: 'waiting', reason: '', message: '' }, undefined, nowMs);
  return { ...waiting, watchedSinceMs: undefined };
}

interface Finding {
  verdict: Verdict;
  reason: string;
  message: string;
}

/** When silence becomes a verdict, if nothing more is heard. Undefined while the hub is deaf. */
export function silenceDeadlineMs(standing: Standing, policy: Policy, evidence: Evidence): number | undefined {
  const beat = countedBeat(standing, evidence);
  const sinceMs = silentSinceMs(beat, policy, evidence);
  if (sinceMs === undefined || standing.watchedSinceMs === undefined) return undefined;

  const former = standing.formerGrace;
  let deadlineMs = sinceMs + Math.max(policy.gracePeriodMs, standing.gracePeriodMs);
  if (former) deadlineMs = Math.max(deadlineMs, Math.min(sinceMs + former.periodMs, former.untilMs));
  if (beat || (standing.heard && standing.verdict !== 'waiting')) return deadlineMs;

  const startUpMs = standing.heard
    ? Math.max(policy.startupGracePeriodMs, policy.gracePeriodMs)
    : policy.startupGracePeriodMs;
  return Math.max(deadlineMs, Math.max(standing.watchedSinceMs, sinceMs) + startUpMs);
}

/** How long a beat's health must have held before it changes this verdict. */
export function thresholdMs(standing: Standing, beat: Beat, policy: Policy): number {
  // A hub that has just started has not heard yet what the agent's other replicas say.
  const othersMs = beat.replica !== undefined && !beat.sinceSeen ? replicaPatienceMs(policy) : 0;
  // A restored cluster may have been Ready a moment ago.
  const wasReady = standing.verdict === 'ready' || (standing.verdict === 'waiting' && standing.restored === true);
  if (!beat.healthy) return wasReady ? Math.max(policy.failureThresholdMs, othersMs) : 0;
  const wasDown =
    standing.verdict === 'unhealthy' || (standing.verdict === 'silent' && standing.reason !== reasons.neverHeard);
  return wasDown ? policy.recoveryThresholdMs : 0;
}

function judgeLiveness(before: Standing, { policy, workedBefore }: Cluster, evidence: Evidence): Standing {
  const { nowMs } = evidence;
  const beat = countedBeat(before, evidence);
  const standing = beat ? hear(afterMissedRecovery(before, beat, nowMs), beat) : before;
  const grace = graceMs(standing, policy, nowMs);

  // A threshold is met by a beat, never by waiting: one good or bad beat followed by nothing proves no run.
  const convincing =
    beat !== undefined &&
    beat.atMs !== standing.beatAtMs &&
    beat.atMs - beat.sinceMs >= thresholdMs(standing, beat, policy);
  if (convincing && isFresh(beat, policy, grace, evidence)) return pronounce(standing, reported(beat), beat, nowMs);

  // It came back and fell silent again before the hub could act. Its last outage must not count against it.
  const missedRecovery = convincing && beat.healthy && standing.notReadySinceMs !== undefined;
  const current = missedRecovery ? { ...newOutage(standing, nowMs), beatAtMs: beat.atMs } : standing;

  if (nowMs < (silenceDeadlineMs(current, policy, evidence) ?? Infinity)) return current;
  // One that died before rollcall came is no newcomer whose agent has yet to be installed. One that is in doubt
  // already stays so, since an upgrade must not begin to evict it.
  const known = workedBefore && !current.heard && current.reason !== reasons.neverHeard ? { ...current, heard: true, viaLease: true } : current;
  const silent = pronounce(known, silence(known, beat, policy, grace), beat, nowMs);

  // A beat from before it was accepted again counts from this verdict on, and must not pass for a new one.
  const earlier = beat ? undefined : countedBeat(silent, evidence);
  return earlier ? { ...hear(silent, earlier), beatAtMs: earlier.atMs } : silent;
}

const newOutage = (standing: Standing, nowMs: number): Standing => ({
  ...standing,
  downSinceMs: nowMs,
  notReadySinceMs: nowMs,
  reply: undefined,
});

/** It was well for a time and is ill again, and the hub could not act in between. */
function afterMissedRecovery(standing: Standing, { wellAtMs = -Infinity, atMs }: Beat, nowMs: number): Standing {
  const missed = wellAtMs > (standing.notReadySinceMs ?? Infinity) && wellAtMs <= Math.min(atMs, nowMs);
  return missed ? newOutage(standing, nowMs) : standing;
}

function hear(standing: Standing, beat: Beat): Standing {
  const clusterId = standing.clusterId ?? (mayBind(standing, beat) ? beat.clusterId : undefined);
  return { ...standing, heard: true, clusterId, viaLease: beat.viaLease };
}

function reported(beat: Beat): Finding {
  if (beat.healthy)
    return { verdict: 'ready', reason: reasons.received, message: 'The cluster is sending healthy heartbeats.' };
  const message = beat.message ?? 'The cluster reports that it is unhealthy.';
  return { verdict: 'unhealthy', reason: beat.reason ?? reasons.unhealthy, message };
}

function silence(standing: Standing, beat: Beat | undefined, policy: Policy, grace: number): Finding {
  if (!standing.heard) {
    const message = `No heartbeat came in the first ${formatDuration(policy.startupGracePeriodMs)}.`;
    return { verdict: 'silent', reason: reasons.neverHeard, message };
  }
  const what = policy.illHealthIsSilence ? 'healthy heartbeat' : 'heartbeat';
  const last = beat ? ` The last beat was at ${formatTime(beat.atMs)}.` : '';
  return { verdict: 'silent', reason: reasons.stopped, message: `No ${what} for ${formatDuration(grace)}.${last}` };
}

function pronounce(standing: Standing, finding: Finding, beat: Beat | undefined, nowMs: number): Standing {
  if (finding.verdict === standing.verdict && finding.reason === standing.reason) return standing;
  const down = isDownVerdict(finding);
  return {
    ...standing,
    ...finding,
    sinceMs: finding.verdict === standing.verdict ? standing.sinceMs : nowMs,
    beatAtMs: beat?.atMs,
    downSinceMs: down ? (outageStartMs(standing) ?? nowMs) : undefined,
    evictedAtMs: down ? standing.evictedAtMs : undefined,
  };
}
