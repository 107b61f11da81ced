import { isSame } from '../liveness/beat.js';
import type { Evidence } from '../liveness/evidence.js';
import { graceMs } from '../liveness/standing.js';
import type { HeartbeatSignal } from '../protocol/signals.js';
import { formatTime } from '../text/text.js';
import type { Chronicle, Entry } from './entries.js';
import { type Known, learn, type Shown, shownByState } from './knowledge.js';

export interface Stepped {
  entry: Entry;
  before: Shown;
  after: Shown;
  /** Store time. */
  atMs: number;
}

/** What a look read from the store itself, and that time less Temporal's. */
type Reading = Evidence & { offsetMs: number };

const readingOf = (entry: Entry): Reading | undefined =>
  entry.kind === 'looked' && entry.result.outcome !== 'gone'
    ? { ...entry.result.evidence, offsetMs: entry.result.evidence.nowMs - entry.atMs }
    : undefined;

/** What the history shows after each of its entries. */
export function retrace({ entries, untilMs }: Chronicle): { steps: Stepped[]; shown: Shown; endMs: number } {
  const nextReadings: (Reading | undefined)[] = [];
  for (let at = entries.length - 1; at >= 0; at--)
    nextReadings[at] = readingOf(entries[at] as Entry) ?? nextReadings[at + 1];

  let shown: Shown = {};
  let offsetMs = 0;
  const steps = entries.map((recorded, at): Stepped => {
    const before = shown;
    const entry = believed(recorded, shown.known, offsetMs, nextReadings[at]);
    if (entry.kind === 'started') shown = newer(shown, shownByState(entry.state));
    if (entry.kind === 'reset') shown = { ...shown, failure: undefined };
    if (entry.kind === 'signal' || entry.kind === 'looked' || entry.kind === 'failed')
      shown = learn(shown, entry, entry.atMs);
    offsetMs = shown.known?.offsetMs ?? offsetMs;
    return { entry, before, after: shown, atMs: storeTimeOf(entry) ?? entry.atMs + offsetMs };
  });
  return { steps, shown, endMs: steps.reduce((ms, { atMs }) => Math.max(ms, atMs), untilMs + offsetMs) };
}

/** A run that follows a reset may begin with less than the story already knows. */
function newer(shown: Shown, carried: Shown): Shown {
  const [had, has] = [shown.known?.standing, carried.known?.standing];
  return had && has?.uid === had.uid && has.revision < had.revision ? shown : carried;
}

function storeTimeOf(entry: Entry): number | undefined {
  if (entry.kind === 'asked') return entry.answer?.atMs;
  if (entry.kind === 'signal' && entry.signal.name === 'heartbeat') return entry.signal.payload.nowMs;
  return readingOf(entry)?.nowMs;
}

/** More than any signal's time in transit. */
const aheadMs = 60_000;

/** Anyone may signal a workflow, so a signal counts only as far as Temporal's clock and the next look bear it out. */
function believed(entry: Entry, known: Known | undefined, offsetMs: number, next: Reading | undefined): Entry {
  if (entry.kind !== 'signal' || entry.signal.name !== 'heartbeat') return entry;
  const { runId, eventId, atMs, signal } = entry;
  const news = signal.payload;
  const ignored = (why: string): Entry => ({ kind: 'ignored', what: `a signal that ${why}`, runId, eventId, atMs });

  const isRead = [known?.evidence.beat, next?.beat].some((beat) => beat && news.beat && isSame(beat, news.beat));
  const latestMs = Math.max(news.nowMs, news.hearing?.sinceMs ?? 0, isRead ? 0 : (news.beat?.atMs ?? 0));
  if (latestMs > atMs + Math.max(offsetMs, next?.offsetMs ?? -Infinity) + aheadMs)
    return ignored(`is dated ${formatTime(latestMs)}`);
  if (!known || !next) return entry;
  if (isRefuted(news, known, next)) return ignored('the store did not bear out');

  // The next look proves that the hub was hearing then, and since when.
  const wasHearing = next.hearing && next.hearing.sinceMs <= news.nowMs;
  return wasHearing ? { ...entry, signal: { ...signal, payload: { ...news, hearing: next.hearing } } } : entry;
}

/** It tells of a beat that the store never had, or of a silence during an unbroken run of beats. */
function isRefuted(news: HeartbeatSignal, { evidence, cluster, standing }: Known, { beat: stored }: Reading): boolean {
  const last = evidence.beat;
  if (!stored || !last || !cluster.accepted) return false;
  const sinceMs = Math.max(last.atMs, news.beat?.atMs ?? 0);
  if (isSame(stored, last)) return sinceMs > last.atMs;
  const isSilence = news.nowMs - sinceMs > graceMs(standing, cluster.policy, news.nowMs);
  return (
    isSilence && stored.healthy && stored.epoch === last.epoch && stored.sinceMs <= sinceMs && sinceMs < stored.atMs
  );
}
