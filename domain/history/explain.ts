import { describeWait } from '../eviction/gate.js';
import { type Beat, isDoubt } from '../liveness/beat.js';
import { upcoming } from '../liveness/next.js';
import { type State, stateOf } from '../liveness/standing.js';
import { purposeWords } from '../protocol/looks.js';
import { deadlineWords } from '../text/story.js';
import { type Change, recordedChanges } from './changes.js';
import { type Chronicle, retrace } from './entries.js';
import type { Known, Shown } from './knowledge.js';
import { type TimelineLine, timeline } from './timeline.js';
import { livesOf } from './trace.js';
import { settingsOf } from './words.js';

/** All that a cluster's history says of it. Times are store time. */
export interface Explanation {
  cluster: string;
  state: State | 'deleted' | 'not enrolled';
  sinceMs?: number;
  reason?: string;
  message?: string;
  lastBeat?: Beat;
  /** The relay vouches that later beats came on time, and has not signalled them. */
  beating: boolean;
  /** The agent's clock less the store's, less the time that the beat took to arrive. */
  clockSkewMs?: number;
  settings?: Record<string, string>;
  next: { what: string; atMs?: number };
  failing?: string;
  fromMs: number;
  untilMs: number;
  changes: Change[];
  timeline: TimelineLine[];
}

/** `storedBeat` is the beat store's, which is fresher than a healthy cluster's history. */
export function explain(chronicle: Chronicle, storedBeat?: Beat): Explanation {
  const { steps, shown, endMs } = retrace(chronicle);
  const { known, gone, failure } = shown;
  const changes = livesOf(steps).flatMap(recordedChanges);
  const signalled = steps.findLast(({ after }) => after.known)?.after.known?.evidence.beat;
  const lastBeat = storedBeat && storedBeat.atMs > (signalled?.atMs ?? 0) ? storedBeat : signalled;
  const closed = steps.at(-1)?.entry.kind === 'closed';
  return {
    cluster: chronicle.name,
    state: known ? stateOf(known.standing) : gone ? 'deleted' : 'not enrolled',
    sinceMs: known ? (known.standing.evictedAtMs ?? known.standing.sinceMs) : changes.at(-1)?.atMs,
    reason: known?.standing.reason || undefined,
    message: known?.standing.message || undefined,
    lastBeat,
    beating: !storedBeat && known?.vouched === true,
    clockSkewMs: lastBeat?.sentAtMs === undefined ? undefined : lastBeat.sentAtMs - lastBeat.atMs,
    settings: known && settingsOf(known.cluster.policy),
    next: closed && !gone ? { what: 'the workflow is closed; the hub starts another' } : nextFor(shown),
    failing: failure && `${purposeWords[failure.purpose]}, ${failure.attempts} times so far: ${failure.message}`,
    fromMs: steps[0]?.atMs ?? endMs,
    untilMs: Math.max(endMs, lastBeat?.atMs ?? 0),
    changes,
    timeline: timeline(steps),
  };
}

function nextFor({ known, gone }: Shown): Explanation['next'] {
  if (!known) return { what: gone ? 'nothing' : 'the hub enrols the cluster' };
  const wait = describeWait(known.standing, known.cluster);
  if (wait) return { what: `the eviction is due, and waits. ${wait}` };
  const [deadline] = upcoming(known, known.vouched);
  if (!deadline) return { what: whyNothing(known) };
  const braked = deadline.kind === 'eviction' && known.evidence.brake ? '; the brake was on at the last look' : '';
  return { what: deadlineWords[deadline.kind] + braked, atMs: deadline.atMs };
}

function whyNothing({ standing, cluster, unfinished }: Known): string {
  if (cluster.deleting) return `it is being deleted${unfinished ? `: ${unfinished}` : ''}`;
  if (!cluster.accepted) return 'nothing until it is accepted';
  if (standing.verdict === 'ready' || standing.verdict === 'waiting') return 'nothing while its beats are on time';
  if (standing.evictedAtMs !== undefined) return 'nothing until healthy beats return, which lifts the eviction';
  return `no eviction: ${isDoubt(standing.reason) ? `${standing.reason} never evicts` : 'evictionDelay is never'}`;
}
