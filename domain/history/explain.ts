import { describeWait } from '../eviction/gate.js';
import { diagnosisOf } from '../eviction/witnesses.js';
import { type Beat, isDoubt } from '../liveness/beat.js';
import { upcoming } from '../liveness/next.js';
import { type State, stateOf } from '../liveness/standing.js';
import { purposeWords } from '../protocol/looks.js';
import { obstaclesOf } from '../text/obstacles.js';
import { deadlineWords } from '../text/story.js';
import { type Change, recordedChanges } from './changes.js';
import { type Chronicle, missingFrom } from './entries.js';
import type { Known, Shown } from './knowledge.js';
import { hubTrouble, journalLines, knownNow, type Present } from './present.js';
import { retrace } from './retrace.js';
import type { TimelineLine } from './lines.js';
import { timeline } from './timeline.js';
import { livesOf } from './trace.js';
import { settingsOf } from './words.js';

/** All that a cluster's history says of it. Times are store time. */
export interface Explanation {
  cluster: string;
  state: State | 'deleted' | 'not enrolled';
  sinceMs?: number;
  reason?: string;
  message?: string;
  /** Which witness said what. */
  diagnosis?: string;
  /** What keeps the hub from judging it now. */
  hub?: string;
  lastBeat?: Beat;
  /** The relay vouches that later beats came on time, and has not signalled them. */
  beating: boolean;
  /** The agent's clock less the store's, less the time that the beat took to arrive. */
  clockSkewMs?: number;
  settings?: Record<string, string>;
  next: { what: string; atMs?: number };
  /** All that stops its eviction, or would when that falls due. */
  obstacles: string[];
  failing?: string;
  /** Why the story is not whole. */
  missing: string[];
  fromMs: number;
  untilMs: number;
  changes: Change[];
  timeline: TimelineLine[];
}

/** Without `present`, it tells how things stood at the history's last event. */
export function explain(chronicle: Chronicle, present?: Present): Explanation {
  const { steps, shown, endMs } = retrace(chronicle);
  const { gone, failure } = shown;
  const known = shown.known && present ? knownNow(shown.known, present) : shown.known;
  const changes = livesOf(steps).flatMap(recordedChanges);
  const lastBeat = (known ?? steps.findLast(({ after }) => after.known)?.after.known)?.evidence.beat;
  const closed = steps.findLast(({ entry }) => entry.kind !== 'missing')?.entry.kind === 'closed';
  const fromMs = steps[0]?.atMs ?? endMs;
  const lines = [...timeline(steps), ...(present ? journalLines(present, fromMs) : [])];
  return {
    cluster: chronicle.name,
    state: known ? stateOf(known.standing) : gone ? 'deleted' : 'not enrolled',
    sinceMs: known ? (known.standing.evictedAtMs ?? known.standing.sinceMs) : changes.at(-1)?.atMs,
    reason: known?.standing.reason || undefined,
    message: known?.standing.message || undefined,
    diagnosis: known && diagnosisOf(known.standing, known.cluster),
    hub: present && !gone ? hubTrouble(known, present) : undefined,
    lastBeat,
    beating: !present && known?.vouched === true,
    clockSkewMs: lastBeat?.sentAtMs === undefined ? undefined : lastBeat.sentAtMs - lastBeat.atMs,
    settings: known && settingsOf(known.cluster.policy),
    next:
      closed && !gone ? { what: 'the workflow is closed; the hub starts another' } : nextFor({ known, gone }, present),
    obstacles: known ? obstaclesOf(known).map(({ text }) => text) : [],
    failing: failure && `${purposeWords[failure.purpose]}, ${failure.attempts} times so far: ${failure.message}`,
    missing: missingFrom(chronicle),
    fromMs,
    untilMs: present?.nowMs ?? endMs,
    changes,
    timeline: lines.sort((a, b) => a.atMs - b.atMs),
  };
}

/** No hub that works is this late. */
const lateMs = 30_000;

export function nextFor({ known, gone }: Shown, present?: Pick<Present, 'nowMs'>): Explanation['next'] {
  if (!known) return { what: gone ? 'nothing' : 'the hub enrols the cluster' };
  const { standing, cluster, evidence, vouched } = known;
  if (present && !evidence.hearing && cluster.accepted)
    return { what: 'no verdict of silence and no eviction until the hub has heard for a grace period again' };
  const wait = describeWait(standing, cluster);
  if (wait) return { what: `the eviction is due, and waits. ${wait}` };
  const [deadline] = upcoming(known, vouched);
  if (!deadline) return { what: whyNothing(known, present !== undefined) };
  const late = present && present.nowMs - deadline.atMs > lateMs;
  const what = deadlineWords[deadline.kind];
  return {
    what: late ? `the hub is late, so run rollcall doctor: ${what.replace(/s$/, 'ed')}` : what,
    atMs: deadline.atMs,
  };
}

function whyNothing({ standing, cluster, unfinished, evidence }: Known, isNow: boolean): string {
  if (cluster.deleting) return `it is being deleted${unfinished ? `: ${unfinished}` : ''}`;
  if (!cluster.accepted) return 'nothing until it is accepted';
  if (standing.verdict === 'ready' && evidence.beat?.healthy === false) return 'a verdict on its ill health';
  if (standing.verdict === 'ready' || standing.verdict === 'waiting')
    return `nothing while its beats are on time${isNow ? '' : ' and the hub hears, which a history alone cannot show'}`;
  if (standing.evictedAtMs !== undefined) return 'nothing until healthy beats return, which lifts the eviction';
  return `no eviction: ${isDoubt(standing.reason) ? `${standing.reason} never evicts` : 'evictionDelay is never'}`;
}
