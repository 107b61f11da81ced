import type { Actor, Knowledge } from './actor.js';
import { type Deadline, deadlines } from './deadline.js';
import { clockToleranceMs } from './eviction.js';
import { judge } from './judge.js';
import type { LookRequest, Purpose } from './look.js';
import type { Standing, Verdict } from './standing.js';

export type Cause = Deadline['kind'] | 'news' | 'fallback' | 'retry';

/** The workflow's next effect: a look, at once or when its one timer fires. Times are workflow time. */
export interface Plan {
  purpose: Purpose;
  cause: Cause;
  atMs: number;
  /**
   * When the timer fires, if that is later. Until then the look waits for a signal, so that the relay paces it.
   * A replay does not compare the lengths of timers, so releases that know nothing of this agree on the history.
   */
  timerAtMs?: number;
}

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

const now = (purpose: Purpose): Plan => ({ purpose, cause: 'news', atMs: 0 });

/** What the actor should do next. Undefined when its object has gone. */
export function plan(actor: Actor): Plan | undefined {
  if (actor.gone) return undefined;
  const next = actor.known ? planKnown(actor, actor.known) : now('enrol');
  const { failure } = actor;
  if (!failure) return next;
  // A failed look may have made half of its writes, so one is owed even if nothing else is due by then.
  return { purpose: next.atMs <= failure.retryAtMs ? next.purpose : 'check', cause: 'retry', atMs: failure.retryAtMs };
}

/** The parts of a standing that news of a beat can change. */
const gist = ({ verdict, reason, heard, clusterId, viaLease, watchedSinceMs, notReadySinceMs }: Standing): string =>
  [verdict, reason, heard, clusterId, viaLease, watchedSinceMs, notReadySinceMs].join('|');

function planKnown(actor: Actor, known: Knowledge): Plan {
  const { cluster, standing, evidence } = known;
  const expected = judge(standing, cluster, evidence);
  if (expected.verdict !== standing.verdict) return now(marking[expected.verdict]);
  if (actor.permit) return now('evict');
  if (actor.review) return now('review');
  if (gist(expected) !== gist(standing)) return now('check');

  const timers = upcoming(known).map((deadline) => timerFor(deadline, known));
  timers.push({ purpose: 'check', cause: 'fallback', atMs: known.fallbackAtMs });
  if (known.unfinished) {
    timers.push({ purpose: cluster.deleting ? 'leave' : 'check', cause: 'retry', atMs: known.unfinished.retryAtMs });
  }
  const next = soonest(timers);
  // Under the brake this look would only write why the eviction waits, and in a backlog verdicts come first.
  if (next.cause !== 'eviction' || !actor.backlog || !evidence.brake) return next;
  return { ...next, timerAtMs: soonest(timers.filter((timer) => timer !== next)).atMs };
}

const soonest = (timers: Plan[]): Plan => timers.reduce((first, timer) => (timer.atMs < first.atMs ? timer : first));

/** The deadlines that the workflow is counting down to. Silence is not one of them while the relay vouches. */
export function upcoming({ cluster, standing, evidence, vouchedUntilMs }: Knowledge): Deadline[] {
  const all = deadlines(standing, cluster, evidence);
  return vouchedUntilMs === undefined ? all : all.filter(({ kind }) => !['startUp', 'grace', 'hearing'].includes(kind));
}

function timerFor({ kind, atMs }: Deadline, { standing, offsetMs, countdownFromMs }: Knowledge): Plan {
  const byOwnClockMs =
    kind === 'eviction'
      ? (countdownFromMs ?? -Infinity) + atMs - (standing.notReadySinceMs ?? 0) - clockToleranceMs
      : -Infinity;
  return { purpose: atDeadline[kind], cause: kind, atMs: Math.ceil(Math.max(atMs - offsetMs, byOwnClockMs)) };
}

/** What the actor tells the look that it starts at workflow time `nowMs`. */
export function lookRequest({ name, known, permit, failure, review }: Actor, nowMs: number): LookRequest {
  const sinceMs = known?.standing.notReadySinceMs;
  const fromMs = known?.countdownFromMs;
  return {
    name,
    standing: known?.standing,
    beat: known?.evidence.beat,
    countdown: sinceMs === undefined || fromMs === undefined ? undefined : { sinceMs, elapsedMs: nowMs - fromMs },
    permit,
    unfinished: known?.unfinished !== undefined || failure !== undefined || review === true || undefined,
  };
}
