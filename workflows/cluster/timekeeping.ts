import { backoffMs } from '../../domain/protocol/backoff.js';
import {
  attemptWords,
  localLookTimeoutMs,
  type LookReport,
  type LookRequest,
  lookTimeoutMs,
  type PlannedLook,
  type Purpose,
  purposeWords,
  slowLookTimeoutMs,
} from '../../domain/protocol/looks.js';
import type { ClusterSignal, HeartbeatSignal } from '../../domain/protocol/signals.js';
import { type ClusterState, type Input, type Knowledge, newClusterState } from '../../domain/protocol/state.js';

/** Transitions that are kept for a sink that is down. The oldest go first. */
const outboxLength = 100;

/** The look to make next, with `atMs` in workflow time. Undefined when the object has gone. */
export function nextLook(state: ClusterState): PlannedLook | undefined {
  if (state.gone) return undefined;
  const look = state.known ? firstDue(state, state.known) : own('enrol');
  const { failure } = state;
  if (!failure) return look;
  // A failed look may have made half of its writes, so one is owed even if nothing else is due by then.
  const timer = `could not ${purposeWords[failure.purpose]}; try again`;
  return { ...(look.atMs <= failure.retryAtMs ? look : own('check')), atMs: failure.retryAtMs, timer };
}

/** A look that the workflow makes of its own accord. */
const own = (purpose: Purpose, atMs = 0): PlannedLook => ({
  purpose,
  atMs,
  summary: attemptWords[purpose],
  timer: 'try again',
});

const askAgainAfterFailureMs = 5_000;

const permitAwaitsAnswer = ({ known, permit, asked }: ClusterState): boolean =>
  permit !== undefined && known?.standing.wait !== undefined && known.next?.ask !== undefined && !asked?.sincePermit;

/** When to ask the witness next, in workflow time. An answer that no look has taken in yet is not asked for again. */
export function nextQuestionMs(state: ClusterState): number {
  if (permitAwaitsAnswer(state)) return 0;
  const { known, asked, recheck, failure } = state;
  const againAfterMs = known?.next?.ask?.againAfterMs;
  if (againAfterMs === undefined || recheck || failure) return Infinity;
  return asked ? asked.atMs + (asked.failure ? askAgainAfterFailureMs : againAfterMs) : 0;
}

function firstDue(state: ClusterState, known: Knowledge): PlannedLook {
  const { permit, review, recheck } = state;
  const { next, cluster, offsetMs, countdownFromMs = -Infinity, unfinished } = known;
  // A look that is due at once has `atMs` 0. One for a verdict goes before a permit, which it may make needless.
  const verdict = next?.looks.find(({ atMs, purpose }) => atMs === 0 && purpose !== 'check');
  if (verdict) return verdict;
  // Anyone may send a permit. A check shows whether an eviction waits for one after all.
  if (permit && known.standing.wait === undefined) return own('check');
  if (permit && !permitAwaitsAnswer(state)) return { ...own('evict'), summary: `${attemptWords.evict}: a permit came` };
  if (review) return own('review');
  if (recheck || !next) return own('check');

  const looks = next.looks.map((look) => {
    const byOwnClockMs = countdownFromMs + (look.afterCountdownMs ?? -Infinity);
    return { ...look, atMs: Math.ceil(Math.max(look.atMs - offsetMs, byOwnClockMs)) };
  });
  if (unfinished) looks.push(own(cluster.deleting ? 'leave' : 'check', unfinished.retryAtMs));
  return looks.reduce((first, look) => (look.atMs < first.atMs ? look : first));
}

/** How a look is made. An eviction's attempt must be on record before it is made, and a retry may hang again. */
export function lookOptions(
  { backlog, failure, known }: ClusterState,
  purpose: Purpose,
): { local: boolean; timeoutMs: number } {
  if (known?.slow || (failure?.attempts ?? 0) > 1) return { local: false, timeoutMs: slowLookTimeoutMs };
  const local = (backlog ?? known?.crowded) === true && purpose !== 'evict' && !failure;
  return { local, timeoutMs: local ? localLookTimeoutMs : lookTimeoutMs };
}

/** What the workflow tells the look that it starts at workflow time `nowMs`. */
export function lookRequest({ name, known, permit, asked, failure, review }: ClusterState, nowMs: number): LookRequest {
  const sinceMs = known?.standing.notReadySinceMs;
  const fromMs = known?.countdownFromMs;
  return {
    name,
    standing: known?.standing,
    beat: known?.evidence.beat,
    vouched: known?.next?.vouched,
    countdown: sinceMs === undefined || fromMs === undefined ? undefined : { sinceMs, elapsedMs: nowMs - fromMs },
    permit,
    asks: true,
    answer: asked?.answer,
    unfinished: known?.unfinished !== undefined || failure !== undefined || review === true || undefined,
  };
}

/** Takes in one input at workflow time `nowMs`. */
export function takeIn(state: ClusterState, input: Input, nowMs: number): ClusterState {
  switch (input.kind) {
    case 'signal':
      return takeSignal(state, input.signal, nowMs);
    case 'looked': {
      const { purpose, result, startedAtMs } = input;
      if (result.outcome === 'gone') return { ...newClusterState(state.name), gone: true, outbox: state.outbox };
      const dropped = result.outcome === 'dropped';
      return {
        ...newClusterState(state.name),
        known: takeReport(state.known, result, startedAtMs, nowMs),
        review: (dropped && state.review) || undefined,
        permit: (purpose === 'evict' && !dropped) || result.standing.wait === undefined ? undefined : state.permit,
        asked: result.next?.ask && state.asked,
        outbox: [...state.outbox, ...result.deliveries].slice(-outboxLength),
      };
    }
    case 'asked': {
      const { answer = state.asked?.answer, failure } = input;
      const known = state.known?.standing.reply;
      const isNews = !failure && (!known || input.answer?.says !== known.says || input.answer.id !== known.id);
      const asked = { atMs: nowMs, answer, failure, sincePermit: state.permit !== undefined };
      return { ...state, asked, recheck: state.recheck || isNews || undefined };
    }
    case 'failed': {
      const attempts = (state.failure?.attempts ?? 0) + 1;
      const halfGraceMs = (state.known?.cluster.policy.gracePeriodMs ?? 10_000) / 2;
      const retryAtMs = nowMs + backoffMs(attempts, 500, Math.max(500, Math.min(halfGraceMs, 60_000)));
      return { ...state, failure: { purpose: input.purpose, message: input.message, attempts, retryAtMs } };
    }
  }
}

function takeSignal(before: ClusterState, signal: ClusterSignal, nowMs: number): ClusterState {
  // News ends a back-off, so that a failing write never holds up newer input.
  const routine = signal.name === 'heartbeat' && signal.payload.why === 'checkpoint';
  const failure = before.failure && !routine ? { ...before.failure, retryAtMs: nowMs } : before.failure;
  const state = { ...before, failure, gone: undefined };
  if (signal.name === 'permit')
    return { ...state, permit: signal.payload, asked: state.asked && { ...state.asked, sincePermit: false } };
  state.backlog = signal.payload.backlog;
  if (signal.name === 'roster') return { ...state, review: true };
  return state.known ? takeHeartbeat(state, state.known, signal.payload, nowMs) : state;
}

/**
 * A signal's answer holds only if it was worked out from this standing, and after the last answer. Signals repeat and
 * cross, clocks step back, and other senders give no answer: in each such case a look settles it.
 */
function takeHeartbeat(before: ClusterState, known: Knowledge, news: HeartbeatSignal, nowMs: number): ClusterState {
  const { standing, evidence } = known;
  const { next, beat = evidence.beat, hearing } = news;
  const state = news.review !== undefined || news.revision > standing.revision ? { ...before, review: true } : before;
  if (!next || news.revision !== standing.revision || news.nowMs < evidence.nowMs) {
    const last = evidence.beat;
    const vouched = news.vouchForMs > 0;
    const repeated = beat?.seq === last?.seq && beat?.atMs === last?.atMs && vouched === known.next?.vouched;
    const overtaken = beat && last && beat.seq < last.seq && beat.atMs < last.atMs;
    return repeated || overtaken ? state : { ...state, recheck: true };
  }
  // A signal's age is unknown, so it can only show that the store's clock is further ahead than was thought.
  const offsetMs = Math.max(known.offsetMs, news.nowMs - nowMs);
  return { ...state, known: { ...known, next, offsetMs, evidence: { ...evidence, nowMs: news.nowMs, hearing, beat } } };
}

function takeReport(before: Knowledge | undefined, report: LookReport, startedAtMs: number, nowMs: number): Knowledge {
  const { cluster, standing, evidence, next, unfinished: what } = report;
  const known = before?.cluster.uid === cluster.uid ? before : undefined;

  // The store was read at some moment between the look's start and its end.
  const leastMs = Math.max(known?.offsetMs ?? -Infinity, evidence.nowMs - nowMs);
  const offsetMs = Math.min(leastMs, evidence.nowMs - startedAtMs);

  const sinceMs = standing.notReadySinceMs;
  const newCountdown = sinceMs !== undefined && sinceMs !== known?.standing.notReadySinceMs;
  const attempts = (known?.unfinished?.attempts ?? 0) + 1;
  // Waiting for a namespace to go is polled gently at first; a fault that lasts, once a minute.
  const retryAtMs = nowMs + backoffMs(attempts, 1_300, 60_000, 1.3);
  return {
    cluster,
    standing,
    evidence,
    next,
    offsetMs,
    slow: report.slow,
    crowded: report.crowded,
    countdownFromMs: newCountdown ? sinceMs - offsetMs : known?.countdownFromMs,
    unfinished: what === undefined ? undefined : { what, attempts, retryAtMs },
  };
}
