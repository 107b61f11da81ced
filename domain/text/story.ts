import { describeWait } from '../eviction/gate.js';
import { diagnosisOf } from '../eviction/witnesses.js';
import { reasons } from '../liveness/beat.js';
import { countedBeat, lastSignMs, type Observation } from '../liveness/evidence.js';
import { formatDelay } from '../liveness/policy.js';
import { stateOf } from '../liveness/standing.js';
import { attemptWords, longestSummary, type Purpose } from '../protocol/looks.js';
import { diagnosisWord } from './diagnosis.js';
import { formatSpan } from './duration.js';
import { obstaclesOf } from './obstacles.js';
import { cleanText, codeSpan, formatTime } from './text.js';

/**
 * The words that make a history readable without opening its payloads. A label is chosen before its activity runs, so
 * it tells an attempt. What came of that is on the timer that follows. No label has free text in it.
 */

export const deadlineWords = {
  startUp: 'start-up grace ends',
  grace: 'grace period ends',
  hearing: 'see if the hub can hear again',
  failure: 'failure threshold ends',
  recovery: 'recovery threshold ends',
  eviction: 'eviction delay ends',
} as const;

export interface Deadline {
  kind: keyof typeof deadlineWords;
  /** Store time. */
  atMs: number;
}

const describe = ({ kind, atMs }: Deadline): string => `${deadlineWords[kind]} at ${formatTime(atMs)}`;
const label = (text: string): string => cleanText(text, longestSummary);

/** When it last showed life. Where ill health is silence, that is not its last beat. */
function lastHeardMs({ standing, cluster, evidence }: Observation): number | undefined {
  const beat = countedBeat(standing, evidence);
  return beat ? lastSignMs(beat, cluster.policy) : standing.beatAtMs;
}

/** What a look at `atMs` is for, and what will have been measured by then. */
export function lookSummary(purpose: Purpose, seen: Observation, atMs: number): string {
  const why = occasion(purpose, seen, Math.max(atMs, seen.evidence.nowMs));
  return label(attemptWords[purpose] + (why ? `: ${why}` : ''));
}

function occasion(purpose: Purpose, seen: Observation, atMs: number): string | undefined {
  const { standing, evidence } = seen;
  const beat = countedBeat(standing, evidence);
  const heardMs = lastHeardMs(seen);
  switch (purpose) {
    case 'markReady': {
      if (!beat || standing.verdict === 'waiting') return 'first healthy beat';
      const gapMs = standing.verdict === 'silent' ? beat.sinceMs - (standing.beatAtMs ?? Infinity) : 0;
      return `healthy since ${formatTime(beat.sinceMs)}${gapMs > 0 ? `, after ${formatSpan(gapMs)} of silence` : ''}`;
    }
    case 'markUnhealthy':
      // A reason is one cleaned word, so it cannot be a link or a tag.
      return beat && `ill since ${formatTime(beat.sinceMs)}, ${beat.reason ?? reasons.unhealthy}`;
    case 'markUnknown': {
      if (heardMs === undefined) return standing.heard ? 'the store has no beat' : 'never heard';
      const sinceMs = evidence.hearing?.sinceMs ?? 0;
      const deaf = sinceMs > heardMs ? `; the hub was deaf until ${formatTime(sinceMs)}` : '';
      return `last heard ${formatTime(heardMs)}, over ${formatSpan(atMs - heardMs)} ago${deaf}`;
    }
    case 'requestEviction':
      return `not Ready for over ${formatSpan(atMs - (standing.notReadySinceMs ?? atMs))}`;
    default:
      return undefined;
  }
}

/** The state, what the witnesses say, and when it was last heard. */
function stateWords(seen: Observation, vouched: boolean): string {
  const { standing, cluster } = seen;
  const state = stateOf(standing);
  const heardMs = lastHeardMs(seen);
  const diagnosis = diagnosisWord(diagnosisOf(standing, cluster));
  const start = diagnosis ? `${state} (${diagnosis})` : state;
  if (heardMs === undefined) return standing.heard ? start : `${start}, never heard`;
  if (vouched) return `${start}, heard ${formatTime(heardMs)} and on time since`;
  const measured = state === 'silent' && heardMs < standing.sinceMs;
  return `${start}, last heard ${formatTime(heardMs)}${measured ? `, ${formatSpan(standing.sinceMs - heardMs)} before the verdict` : ''}`;
}

/** The UI draws timers as bars, so each says how things stand while it runs. With no deadline, it is the fallback timer's. */
export function timerSummaries(seen: Observation, vouched: boolean): (deadline?: Deadline['kind']) => string {
  const { cluster, standing } = seen;
  const state = stateWords(seen, vouched);
  const inTheWay = obstaclesOf(seen)
    .map(({ reason }) => reason)
    .join(', ');
  return (deadline) => {
    if (deadline === 'grace') return label(`beat overdue: ${deadlineWords.grace}; ${state}`);
    if (deadline && deadline !== 'eviction') return label(`${deadlineWords[deadline]}; ${state}`);
    if (deadline) return label(`${deadlineWords.eviction}${inTheWay && `, then waits: ${inTheWay}`}; ${state}`);
    if (!cluster.accepted) return 'not accepted (fallback timer)';
    const waits = standing.wait
      ? `eviction waits: ${inTheWay || standing.wait}; `
      : inTheWay && `eviction would wait: ${inTheWay}; `;
    return label(`${waits}${state} (fallback timer)`);
  };
}

/** Where the cluster stands, as a Markdown list. */
export function details(seen: Observation, vouched: boolean, deadline?: Deadline): string {
  const { standing, cluster, evidence } = seen;
  const { policy } = cluster;
  const obstacles = obstaclesOf(seen).map(({ text }) => text);
  const wait = describeWait(standing, cluster);
  const diagnosis = diagnosisOf(standing, cluster);
  const onTime = vouched ? ' (later beats are on time, and are not signalled)' : '';
  const list = (obstacles.length === 0 && wait ? [wait] : obstacles).map((text) => `\n  - ${codeSpan(text)}`).join('');
  const lines = [
    `**State:** ${stateOf(standing)} since ${formatTime(standing.evictedAtMs ?? standing.sinceMs)}`,
    standing.reason && `**Reason:** ${codeSpan(`${standing.reason}: ${standing.message}`)}`,
    diagnosis && `**Witnesses:** ${codeSpan(diagnosis)}`,
    `**Last beat:** ${evidence.beat ? formatTime(evidence.beat.atMs) + onTime : 'none'}`,
    `**Next deadline:** ${deadline ? describe(deadline) : 'none'}`,
    list && `**${wait ? 'Eviction is waiting' : 'Eviction would wait'}:**${list}`,
    `**Settings:** grace period ${formatDelay(policy.gracePeriodMs)}, eviction delay ${formatDelay(policy.evictionDelayMs)}, mode ${policy.mode}`,
    `**Whole story:** ${codeSpan(`rollcall explain ${cluster.name}`)}`,
  ];
  return lines.flatMap((line) => (line ? `- ${line}` : [])).join('\n');
}
