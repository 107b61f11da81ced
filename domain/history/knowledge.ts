import { isLater, isSame } from '../liveness/beat.js';
import { type Observation, withKnownRun } from '../liveness/evidence.js';
import { isVouchedAfterLook } from '../liveness/look.js';
import type { HeartbeatSignal } from '../protocol/signals.js';
import type { ClusterState, Input } from '../protocol/state.js';

/** What a history has shown of its cluster so far. It rests on evidence alone, which every format records. */
export interface Shown {
  /** Absent until the first look, and after the object has gone. */
  known?: Known;
  gone?: boolean;
  failure?: Omit<NonNullable<ClusterState['failure']>, 'retryAtMs'>;
}

export interface Known extends Observation {
  vouched: boolean;
  /** Store time less Temporal's. */
  offsetMs: number;
  unfinished?: string;
}

/** What a run began with. */
export function shownByState({ known, gone, failure }: ClusterState): Shown {
  if (!known) return { gone, failure };
  const { cluster, standing, evidence, offsetMs, next, unfinished } = known;
  // Format 1 has a time in place of `next`.
  const vouched = next?.vouched ?? 'vouchedUntilMs' in known;
  return { known: { cluster, standing, evidence, offsetMs, vouched, unfinished: unfinished?.what }, failure };
}

/** `atMs` is by Temporal's clock. */
export function learn(shown: Shown, input: Input, atMs: number): Shown {
  const { known, failure } = shown;
  if (input.kind === 'failed') return { ...shown, failure: { ...input, attempts: (failure?.attempts ?? 0) + 1 } };
  if (input.kind === 'asked') return shown;
  if (input.kind === 'signal') {
    const { name, payload } = input.signal;
    return { failure, known: known && name === 'heartbeat' ? withNews(known, payload, atMs) : known };
  }
  if (input.result.outcome === 'gone') return { gone: true };

  const { cluster, standing, evidence, unfinished } = input.result;
  const before = known?.cluster.uid === cluster.uid ? known : undefined;
  const vouched = isVouchedAfterLook({ beat: before?.evidence.beat, vouched: before?.vouched }, input.result);
  const offsetMs = Math.max(
    evidence.nowMs - atMs,
    Math.min(before?.offsetMs ?? -Infinity, evidence.nowMs - input.startedAtMs),
  );
  const lasting = { ...evidence, permitUntilMs: undefined, countdown: undefined, incidentClosed: undefined };
  return { known: { cluster, standing, evidence: lasting, vouched, offsetMs, unfinished } };
}

/** Signals may repeat and cross: the later beat wins, and overdue wins a tie. */
function withNews(known: Known, news: HeartbeatSignal, atMs: number): Known {
  const last = known.evidence.beat;
  const vouched = news.vouchForMs > 0;
  const tie = !news.beat || (last !== undefined && isSame(news.beat, last));
  if (news.beat && last && !tie && !isLater(news.beat, last)) return known;
  // A signal of format 2 carries the answer that the workflow followed, if it was the newest.
  const followed = news.next !== undefined && news.nowMs >= known.evidence.nowMs;
  if (tie && vouched && !known.vouched && !followed) return known;

  const beat = news.beat && !tie ? withKnownRun(news.beat, last, known.standing, known.cluster.policy) : last;
  const { nowMs, hearing } = news.nowMs >= known.evidence.nowMs ? news : known.evidence;
  const offsetMs = Math.max(known.offsetMs, news.nowMs - atMs);
  return { ...known, evidence: { ...known.evidence, nowMs, hearing, beat }, vouched, offsetMs };
}
