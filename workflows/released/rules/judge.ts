import { type Beat, isDoubt, reasons } from './beat.js';
import { formatDuration } from './duration.js';
import { judgeEviction } from './eviction.js';
import { countedBeat, type Evidence, isFresh, mayBind, silentSinceMs } from './evidence.js';
import { type Cluster, type Policy, termsOf } from './policy.js';
import { isSameData } from './same-data.js';
import { graceMs, type Standing, stateOf, type Verdict } from './standing.js';
import { formatTime } from './text.js';

/**
 * The liveness rules: the standing that this evidence calls for. Workflows use them to know what to expect,
 * activities to check it against fresh evidence, and the relay to notice an object that lags behind.
 * When nothing changes, `previous` itself comes back.
 */
export function judge(previous: Standing | undefined, cluster: Cluster, evidence: Evidence): Standing {
  const { nowMs } = evidence;
  const before = previous?.uid === cluster.uid ? previous : firstStanding(cluster, nowMs);

  let standing = takeInTerms(withoutFutureTimes(before, nowMs), cluster, evidence);
  standing = cluster.accepted ? judgeLiveness(standing, cluster.policy, evidence) : suspend(standing, nowMs);
  standing = judgeEviction(standing, cluster, evidence);
  if (before === previous && isSameData(standing, previous)) return previous;

  const announced = standing.announcedAtMs !== undefined && before.announcedAtMs === undefined;
  const moved = standing.verdict !== before.verdict || stateOf(standing) !== stateOf(before) || announced;
  const change = moved ? { atMs: nowMs, from: stateOf(before) } : before.change;
  return { ...standing, change, revision: before.revision + 1 };
}

function firstStanding({ uid, policy }: Cluster, nowMs: number): Standing {
  return {
    version: 1,
    uid,
    revision: 0,
    terms: '',
    verdict: 'waiting',
    reason: '',
    message: '',
    sinceMs: nowMs,
    heard: false,
    gracePeriodMs: policy.gracePeriodMs,
  };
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
    heldSinceMs: past(standing.heldSinceMs),
    rebound: rebound && { ...rebound, atMs: Math.min(rebound.atMs, nowMs) },
    formerGrace: formerGrace && {
      ...formerGrace,
      untilMs: Math.min(formerGrace.untilMs, nowMs + formerGrace.periodMs),
    },
  };
}

function takeInTerms(before: Standing, cluster: Cluster, { nowMs, firstSeenMs, beat }: Evidence): Standing {
  const standing = { ...before, terms: termsOf(cluster), gracePeriodMs: cluster.policy.gracePeriodMs };
  if (standing.gracePeriodMs < before.gracePeriodMs) {
    const periodMs = graceMs(before, cluster.policy, nowMs);
    standing.formerGrace = { periodMs, untilMs: nowMs + periodMs };
  }
  if (cluster.accepted) standing.watchedSinceMs ??= Math.min(firstSeenMs ?? nowMs, nowMs);
  if (cluster.rebind !== undefined && cluster.rebind !== before.rebound?.token) {
    const lastBeat = beat && { epoch: beat.epoch, seq: beat.seq, atMs: beat.atMs };
    standing.rebound = { token: cluster.rebind, atMs: nowMs, lastBeat };
    standing.clusterId = undefined;
  }
  return standing;
}

function suspend(standing: Standing, nowMs: number): Standing {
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
  if (!beat.healthy) return standing.verdict === 'ready' ? policy.failureThresholdMs : 0;
  const wasDown =
    standing.verdict === 'unhealthy' || (standing.verdict === 'silent' && standing.reason !== reasons.neverHeard);
  return wasDown ? policy.recoveryThresholdMs : 0;
}

function judgeLiveness(before: Standing, policy: Policy, evidence: Evidence): Standing {
  const { nowMs } = evidence;
  const beat = countedBeat(before, evidence);
  const standing = beat ? hear(before, beat) : before;
  const grace = graceMs(standing, policy, nowMs);

  // A threshold is met by a beat, never by waiting: one good or bad beat followed by nothing proves no run.
  const convincing =
    beat !== undefined &&
    beat.atMs !== standing.beatAtMs &&
    beat.atMs - beat.sinceMs >= thresholdMs(standing, beat, policy);
  if (convincing && isFresh(beat, policy, grace, evidence)) return pronounce(standing, reported(beat), beat, nowMs);

  // It came back and fell silent again before the hub could act. Its last outage must not count against it.
  const missedRecovery = convincing && beat.healthy && standing.notReadySinceMs !== undefined;
  const current = missedRecovery ? { ...standing, notReadySinceMs: nowMs, beatAtMs: beat.atMs } : standing;

  if (nowMs < (silenceDeadlineMs(current, policy, evidence) ?? Infinity)) return current;
  const silent = pronounce(current, silence(current, beat, policy, grace), beat, nowMs);

  // A beat from before it was accepted again counts from this verdict on, and must not pass for a new one.
  const earlier = beat ? undefined : countedBeat(silent, evidence);
  return earlier ? { ...hear(silent, earlier), beatAtMs: earlier.atMs } : silent;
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
  const down = finding.verdict === 'unhealthy' || finding.verdict === 'silent';
  return {
    ...standing,
    ...finding,
    sinceMs: finding.verdict === standing.verdict ? standing.sinceMs : nowMs,
    beatAtMs: beat?.atMs,
    notReadySinceMs: down && !isDoubt(finding.reason) ? (standing.notReadySinceMs ?? nowMs) : undefined,
    evictedAtMs: down ? standing.evictedAtMs : undefined,
  };
}
