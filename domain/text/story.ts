import { describeWait } from '../eviction/gate.js';
import { reasons } from '../liveness/beat.js';
import { countedBeat, type Observation } from '../liveness/evidence.js';
import { formatDelay } from '../liveness/policy.js';
import { graceMs, stateOf } from '../liveness/standing.js';
import { longestSummary, type Purpose, purposeWords } from '../protocol/looks.js';
import { cleanText, codeSpan, formatTime } from './text.js';

/** The words that make a history readable without opening its payloads. */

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

/** What a look is for, and what has led to it. */
export function lookSummary(purpose: Purpose, seen: Observation): string {
  const why = occasion(purpose, seen);
  return why ? cleanText(`${purposeWords[purpose]}: ${why}`, longestSummary) : purposeWords[purpose];
}

function occasion(purpose: Purpose, { standing, cluster: { policy }, evidence }: Observation): string | undefined {
  switch (purpose) {
    case 'markReady':
      return standing.verdict === 'waiting' ? 'first healthy beat' : 'healthy beats are back';
    case 'markUnhealthy':
      // A reason is one cleaned word, so it cannot be a link or a tag.
      return countedBeat(standing, evidence)?.reason ?? reasons.unhealthy;
    case 'markUnknown':
      return standing.heard ? `silent for ${formatDelay(graceMs(standing, policy, evidence.nowMs))}` : 'never heard';
    case 'requestEviction':
      return `not Ready for ${formatDelay(policy.evictionDelayMs)}`;
    default:
      return undefined;
  }
}

export const timerSummary = (kind: Deadline['kind']): string =>
  kind === 'grace' ? `beat overdue: ${deadlineWords.grace}` : deadlineWords[kind];

/** The UI draws timers as bars, so the fallback timer says how things stand. */
export function restingSummary({ standing, cluster }: Observation, vouched: boolean, deadline?: Deadline): string {
  const state = stateOf(standing);
  const resting = (): string => {
    if (!cluster.accepted) return 'not accepted';
    if (standing.wait) return `eviction waits: ${standing.wait}`;
    if (deadline) return `${state}, ${describe(deadline)}`;
    return state === 'ready' && vouched ? 'ready, beats on time' : state;
  };
  return `${resting()} (fallback timer)`;
}

/** Where the cluster stands, as a Markdown list. */
export function details({ standing, cluster, evidence }: Observation, vouched: boolean, deadline?: Deadline): string {
  const { policy } = cluster;
  const wait = describeWait(standing, cluster);
  const onTime = vouched ? ' (later beats are on time, and are not signalled)' : '';
  const lines = [
    `**State:** ${stateOf(standing)} since ${formatTime(standing.evictedAtMs ?? standing.sinceMs)}`,
    ...(standing.reason ? [`**Reason:** ${codeSpan(`${standing.reason}: ${standing.message}`)}`] : []),
    `**Last beat:** ${evidence.beat ? formatTime(evidence.beat.atMs) + onTime : 'none'}`,
    `**Next deadline:** ${deadline ? describe(deadline) : 'none'}`,
    ...(wait ? [`**Eviction is waiting:** ${codeSpan(wait)}`] : []),
    `**Settings:** grace period ${formatDelay(policy.gracePeriodMs)}, eviction delay ${formatDelay(policy.evictionDelayMs)}, mode ${policy.mode}`,
    `**Whole story:** ${codeSpan(`rollcall explain ${cluster.name}`)}`,
  ];
  return lines.map((line) => `- ${line}`).join('\n');
}
