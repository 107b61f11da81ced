import { clockToleranceMs } from '../eviction/gate.js';
import { nextQuestion } from '../eviction/witnesses.js';
import type { Next, PlannedLook, Purpose } from '../protocol/looks.js';
import { type Deadline, details, lookSummary, timerSummaries } from '../text/story.js';
import { countedBeat, type Evidence, isFresh, type Observation } from './evidence.js';
import { judge, silenceDeadlineMs, thresholdMs } from './judge.js';
import { type Cluster, longestIntervalMs } from './policy.js';
import { evictionDueMs, graceMs, type Standing, stateOf, type Verdict, whatChanged } from './standing.js';

const marking: Record<Verdict, Purpose> = {
  waiting: 'review',
  ready: 'markReady',
  unhealthy: 'markUnhealthy',
  silent: 'markUnknown',
};

const atDeadline: Record<Deadline['kind'], Purpose> = {
  startUp: 'markUnknown',
  grace: 'markUnknown',
  hearing: 'check',
  failure: 'markUnhealthy',
  recovery: 'markReady',
  eviction: 'requestEviction',
};

/**
 * What comes next for a cluster, and when. Each signal and each look's result carries this answer to the workflow.
 * If no news comes within `fallbackAfterMs`, the workflow reads the store itself, in case a signal was lost.
 */
export function next(seen: Observation, vouched: boolean, fallbackAfterMs: number): Next {
  const { cluster, standing, evidence } = seen;
  const ahead = upcoming(seen, vouched);
  const timerSummary = timerSummaries(seen, vouched);
  const look = (purpose: Purpose, atMs: number, timer: string): PlannedLook => ({
    purpose,
    atMs,
    summary: lookSummary(purpose, seen, atMs),
    timer,
  });
  const timed = ({ kind, atMs }: Deadline): PlannedLook => ({
    ...look(atDeadline[kind], atMs, timerSummary(kind)),
    afterCountdownMs:
      kind === 'eviction' ? Math.max(0, atMs - (standing.notReadySinceMs ?? atMs) - clockToleranceMs) : undefined,
  });

  const atOnce = dueAtOnce(seen);
  const fallback = look('check', evidence.nowMs + fallbackAfterMs, timerSummary());
  return {
    looks: atOnce ? [look(atOnce, 0, 'act on news')] : [...ahead.map(timed), fallback],
    vouched,
    ask: nextQuestion(seen),
    show: {
      state: stateOf(standing),
      group: cluster.group,
      deadlineMs: ahead[0]?.atMs,
      details: details(seen, vouched, ahead[0]),
    },
  };
}

/** The look that the evidence calls for already. An eviction is left to its timer, so that both clocks must agree. */
function dueAtOnce({ cluster, standing, evidence }: Observation): Purpose | undefined {
  const expected = judge(standing, cluster, { ...evidence, permitUntilMs: undefined });
  const change = whatChanged(standing, expected);
  if (change === 'verdict') return marking[expected.verdict];
  return change === undefined || change === 'record' ? undefined : 'check';
}

/** The deadlines to count down to, the soonest first. Silence is not one of them while the relay vouches. */
export function upcoming({ cluster, standing, evidence }: Observation, vouched: boolean): Deadline[] {
  return deadlines(standing, cluster, evidence)
    .filter(({ kind }) => !vouched || !['startUp', 'grace', 'hearing'].includes(kind))
    .sort((a, b) => a.atMs - b.atMs);
}

/** The moments at which the passing of time alone may change this standing. */
export function deadlines(standing: Standing, { policy, accepted, deleting }: Cluster, evidence: Evidence): Deadline[] {
  if (!accepted) return [];
  const { nowMs } = evidence;
  const grace = graceMs(standing, policy, nowMs);
  const beat = countedBeat(standing, evidence);
  const found: Deadline[] = [];

  if (standing.verdict !== 'silent' || (beat && standing.notReadySinceMs === undefined)) {
    const atMs = silenceDeadlineMs(standing, policy, evidence);
    // Hearing can resume no sooner than now, so a look one grace period from now is never late.
    if (atMs === undefined) found.push({ kind: 'hearing', atMs: nowMs + grace });
    else found.push({ kind: standing.verdict === 'waiting' ? 'startUp' : 'grace', atMs });
  }

  if (beat && isFresh(beat, policy, grace, evidence) && thresholdMs(standing, beat, policy) > 0) {
    // Only a beat can meet the threshold, so look when the next one should be in; and less often if it is late.
    const nextBeatMs = Math.max(beat.atMs + longestIntervalMs(policy), nowMs + (nowMs - beat.atMs) / 2);
    const atMs = Math.max(beat.sinceMs + thresholdMs(standing, beat, policy), nextBeatMs);
    found.push({ kind: beat.healthy ? 'recovery' : 'failure', atMs });
  }

  const dueMs = evictionDueMs(standing, policy);
  if (dueMs !== undefined && standing.wait === undefined && !deleting) found.push({ kind: 'eviction', atMs: dueMs });
  return found;
}
