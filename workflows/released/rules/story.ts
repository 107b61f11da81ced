import type { Actor, Knowledge } from './actor.js';
import { reasons } from './beat.js';
import type { Deadline } from './deadline.js';
import { describeWait } from './eviction.js';
import { countedBeat } from './evidence.js';
import type { Purpose } from './look.js';
import { type Cause, type Plan, upcoming } from './plan.js';
import { formatDelay } from './policy.js';
import { graceMs, stateOf } from './standing.js';
import { formatTime } from './text.js';

/** The words that make a history readable without opening its payloads. */

const looks: Record<Purpose, string> = {
  enrol: 'enrol the cluster',
  review: 'review the changed object',
  check: 'check the store and the object',
  leave: 'finish leaving',
  markReady: 'mark Ready',
  markUnhealthy: 'mark not Ready',
  markUnknown: 'mark Unknown',
  requestEviction: 'ask to evict',
  evict: 'evict',
};

const causes: Record<Cause, string> = {
  startUp: 'start-up grace ends',
  grace: 'grace period ends',
  hearing: 'see if the hub can hear again',
  failure: 'failure threshold ends',
  recovery: 'recovery threshold ends',
  eviction: 'eviction delay ends',
  fallback: 'fallback, if the relay says nothing',
  retry: 'try again',
  news: 'act on news',
};

/** What a look is for and, given the actor, what has led to it. */
export function lookSummary(purpose: Purpose, actor?: Actor): string {
  const why = actor?.known && occasion(purpose, actor.known);
  return why ? `${looks[purpose]}: ${why}` : looks[purpose];
}

function occasion(purpose: Purpose, { standing, cluster: { policy }, evidence }: Knowledge): string | undefined {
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
    case 'evict':
      return 'the governor gave a permit';
    default:
      return undefined;
  }
}

/** What a timer waits for. The UI draws timers as bars, so given the actor, each also says how things stand. */
export function timerSummary({ cause, timerAtMs }: Pick<Plan, 'cause' | 'timerAtMs'>, actor?: Actor): string {
  if (cause === 'retry' && actor?.failure) return `could not ${looks[actor.failure.purpose]}; try again`;
  if (!actor?.known) return causes[cause];
  if (timerAtMs !== undefined) return `braked in a backlog: the relay will say when the ${causes[cause]}`;
  if (cause === 'grace') return `beat overdue: ${causes.grace}`;
  return cause === 'fallback' ? `${atRest(actor.known)} (fallback timer)` : causes[cause];
}

function atRest(known: Knowledge): string {
  const { standing, cluster, vouchedUntilMs } = known;
  if (!cluster.accepted) return 'not accepted';
  if (standing.wait) return `eviction waits: ${standing.wait}`;
  const state = stateOf(standing);
  const deadline = nextDeadline(known);
  if (deadline) return `${state}, ${causes[deadline.kind]} at ${formatTime(deadline.atMs)}`;
  return state === 'ready' && vouchedUntilMs !== undefined ? 'ready, beats on time' : state;
}

/** The next deadline that could change the cluster's state, in store time. */
export function nextDeadline(known: Knowledge): Deadline | undefined {
  return upcoming(known).sort((a, b) => a.atMs - b.atMs)[0];
}

/** Free text as a Markdown code span, in which nothing is a link, an image or a tag. */
export const code = (text: string): string => `\`${text.replace(/[`\r\n]/g, "'")}\``;

/** Where the cluster stands, as Markdown. */
export function details({ known, failure }: Actor): string {
  const lines = known ? knownDetails(known) : ['**State:** not enrolled'];
  if (failure)
    lines.push(`**Failing:** ${looks[failure.purpose]}, ${failure.attempts} times: ${code(failure.message)}`);
  return lines.map((line) => `- ${line}`).join('\n');
}

function knownDetails(known: Knowledge): string[] {
  const { standing, cluster, evidence, vouchedUntilMs, unfinished } = known;
  const { policy } = cluster;
  const deadline = nextDeadline(known);
  const wait = describeWait(standing, cluster);
  const onTime = vouchedUntilMs === undefined ? '' : ' (later beats are on time, and are not signalled)';
  return [
    `**State:** ${stateOf(standing)} since ${formatTime(standing.evictedAtMs ?? standing.sinceMs)}`,
    ...(standing.reason ? [`**Reason:** ${code(`${standing.reason}: ${standing.message}`)}`] : []),
    `**Last beat:** ${evidence.beat ? formatTime(evidence.beat.atMs) + onTime : 'none'}`,
    `**Next deadline:** ${deadline ? `${causes[deadline.kind]} at ${formatTime(deadline.atMs)}` : 'none'}`,
    ...(wait ? [`**Eviction is waiting:** ${code(wait)}`] : []),
    ...(unfinished ? [`**Unfinished:** ${code(unfinished.what)}`] : []),
    `**Settings:** grace period ${formatDelay(policy.gracePeriodMs)}, eviction delay ${formatDelay(policy.evictionDelayMs)}, mode ${policy.mode}`,
    `**Whole story:** ${code(`rollcall explain ${cluster.name}`)}`,
  ];
}
