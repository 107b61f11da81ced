import { isLater, isSame } from './beat.js';
import { countedBeat, type Evidence, lastSignMs, overdueAfterMs, withKnownRun } from './evidence.js';
import { limits } from './limits.js';
import type { LookResult, Purpose, Sighting } from './look.js';
import type { Cluster } from './policy.js';
import { type ClusterSignal, type HeartbeatSignal, type Permit, tellsOfBacklog } from './signals.js';
import { graceMs, type Standing } from './standing.js';
import type { Delivery } from './transition.js';

/** What a cluster's workflow has learnt from its looks and signals. */
export interface Knowledge {
  cluster: Cluster;
  standing: Standing;
  evidence: Evidence;
  /** Store time less workflow time. It only sets timers: the look that follows decides by store time alone. */
  offsetMs: number;
  /** The rest is in workflow time. Until this, the relay will say so if beats stop. */
  vouchedUntilMs?: number;
  /** When to read the store if nothing else has happened, in case a signal was lost. */
  fallbackAtMs: number;
  /** When the eviction delay began, so that a jump of the store's clock cannot shorten it. */
  countdownFromMs?: number;
  unfinished?: { what: string; attempts: number; retryAtMs: number };
}

/** The whole state of a cluster's workflow. It is plain JSON, and is carried over continue-as-new. */
export interface Actor {
  version: 1;
  name: string;
  /** Absent until the first look, and after the object has gone. */
  known?: Knowledge;
  gone?: boolean;
  review?: boolean;
  /** The relay's last signal told of a backlog. */
  backlog?: true;
  permit?: Permit;
  failure?: { purpose: Purpose; message: string; attempts: number; retryAtMs: number };
  outbox: Delivery[];
}

export type Input =
  | { kind: 'signal'; signal: ClusterSignal }
  | { kind: 'looked'; purpose: Purpose; startedAtMs: number; result: LookResult }
  | { kind: 'failed'; purpose: Purpose; message: string }
  | { kind: 'delivered'; delivery: Delivery };

export const newActor = (name: string): Actor => ({ version: 1, name, outbox: [] });

/** Takes in one input at workflow time `nowMs`. `plan` then says what to do. */
export function step(actor: Actor, input: Input, nowMs: number): Actor {
  switch (input.kind) {
    case 'signal':
      return takeSignal(actor, input.signal, nowMs);
    case 'looked': {
      const { purpose, result, startedAtMs } = input;
      if (result.outcome === 'gone') return { ...newActor(actor.name), gone: true, outbox: actor.outbox };
      const permitSpent = purpose === 'evict' && result.outcome !== 'dropped';
      return {
        ...newActor(actor.name),
        known: takeSighting(actor.known, result, startedAtMs, nowMs),
        review: actor.review && result.outcome === 'dropped' ? true : undefined,
        backlog: actor.backlog,
        permit: permitSpent ? undefined : actor.permit,
        outbox: [...actor.outbox, ...result.deliveries].slice(-limits.outboxLength),
      };
    }
    case 'failed': {
      const attempts = (actor.failure?.attempts ?? 0) + 1;
      const retryAtMs = nowMs + backoffMs(attempts, (actor.known?.cluster.policy.gracePeriodMs ?? 10_000) / 2);
      return { ...actor, failure: { purpose: input.purpose, message: input.message, attempts, retryAtMs } };
    }
    case 'delivered': {
      const { sink, transition } = input.delivery;
      return {
        ...actor,
        outbox: actor.outbox.filter((each) => each.sink !== sink || each.transition.id !== transition.id),
      };
    }
  }
}

const backoffMs = (attempts: number, capMs: number): number =>
  Math.max(500, Math.min(250 * 2 ** Math.min(attempts, 10), capMs, 60_000));

function takeSignal(before: Actor, signal: ClusterSignal, nowMs: number): Actor {
  // News ends a back-off, so that a failing write never holds up newer input.
  const routine = signal.name === 'heartbeat' && signal.payload.why === 'checkpoint';
  const failure = before.failure && !routine ? { ...before.failure, retryAtMs: nowMs } : before.failure;
  const actor = { ...before, failure, gone: undefined, backlog: tellsOfBacklog(signal) || undefined };
  switch (signal.name) {
    case 'roster':
      return { ...actor, review: true };
    case 'permit':
      return { ...actor, permit: signal.payload };
    case 'heartbeat': {
      if (!actor.known) return actor;
      const { review, revision } = signal.payload;
      const behind = review !== undefined || revision > actor.known.standing.revision;
      return { ...actor, known: takeHeartbeat(actor.known, signal.payload, nowMs), review: behind || actor.review };
    }
  }
}

/** Signals may repeat and cross: the later beat wins, and overdue wins a tie. */
function takeHeartbeat(known: Knowledge, news: HeartbeatSignal, nowMs: number): Knowledge {
  const last = known.evidence.beat;
  const overdue = news.vouchForMs === 0;
  const tie = !news.beat || (last !== undefined && isSame(news.beat, last));
  if (news.beat && last && !tie && !isLater(news.beat, last)) return known;
  if (tie && !overdue && known.vouchedUntilMs === undefined) return known;

  const vouchedUntilMs = overdue ? undefined : nowMs + news.vouchForMs;
  const beat = news.beat && !tie ? withKnownRun(news.beat, last, known.standing, known.cluster.policy) : last;
  // A signal built before the last look must not take the workflow's knowledge back in time.
  const newest = news.nowMs >= known.evidence.nowMs ? news : known.evidence;
  return {
    ...known,
    evidence: { ...known.evidence, nowMs: newest.nowMs, hearing: newest.hearing, beat },
    // A signal's age is unknown, so it can only show that the store's clock is further ahead than was thought.
    offsetMs: Math.max(known.offsetMs, news.nowMs - nowMs),
    vouchedUntilMs,
    fallbackAtMs: vouchedUntilMs ?? known.fallbackAtMs,
  };
}

function takeSighting(
  before: Knowledge | undefined,
  sighting: Sighting,
  startedAtMs: number,
  nowMs: number,
): Knowledge {
  const { cluster, standing, evidence, vouchForMs } = sighting;
  const known = before?.cluster.uid === cluster.uid ? before : undefined;

  // The store was read at some moment between the look's start and its end.
  const offsetMs = Math.min(
    Math.max(known?.offsetMs ?? -Infinity, evidence.nowMs - nowMs),
    evidence.nowMs - startedAtMs,
  );

  const beat = countedBeat(standing, evidence);
  const last = known?.evidence.beat;
  const calledOverdue = beat && last && isSame(beat, last) && known.vouchedUntilMs === undefined;
  const ageMs = beat ? evidence.nowMs - lastSignMs(beat, cluster.policy) : Infinity;
  const onTime =
    ageMs >= 0 && ageMs < overdueAfterMs(cluster.policy, graceMs(standing, cluster.policy, evidence.nowMs));

  const { notReadySinceMs } = standing;
  const sameCountdown = known !== undefined && known.standing.notReadySinceMs === notReadySinceMs;
  const attempts = (known?.unfinished?.attempts ?? 0) + 1;
  // Waiting for a namespace to go is polled gently at first; a fault that lasts, once a minute.
  const retryAtMs = nowMs + Math.min(1_000 * 1.3 ** Math.min(attempts, 20), 60_000);
  return {
    cluster,
    standing,
    evidence: { ...evidence, permitUntilMs: undefined, countdown: undefined },
    offsetMs,
    vouchedUntilMs: onTime && !calledOverdue ? nowMs + vouchForMs : undefined,
    fallbackAtMs: nowMs + vouchForMs,
    countdownFromMs:
      sameCountdown || notReadySinceMs === undefined ? known?.countdownFromMs : notReadySinceMs - offsetMs,
    unfinished: sighting.unfinished === undefined ? undefined : { what: sighting.unfinished, attempts, retryAtMs },
  };
}
