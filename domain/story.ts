import type { Actor, Knowledge } from './actor.js';
import type { Deadline } from './deadline.js';
import { describeWait } from './eviction.js';
import type { Purpose } from './look.js';
import { type Cause, type Plan, upcoming } from './plan.js';
import { stateOf } from './standing.js';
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

export const lookSummary = (purpose: Purpose): string => looks[purpose];
export const timerSummary = ({ cause }: Pick<Plan, 'cause'>): string => causes[cause];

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
  const deadline = nextDeadline(known);
  const wait = describeWait(standing, cluster);
  const onTime = vouchedUntilMs === undefined ? '' : ' (later beats are on time, and are not signalled)';
  const why = standing.reason && `, ${code(standing.reason)}: ${code(standing.message)}`;
  return [
    `**State:** ${stateOf(standing)} since ${formatTime(standing.evictedAtMs ?? standing.sinceMs)}${why}`,
    `**Last beat:** ${evidence.beat ? formatTime(evidence.beat.atMs) + onTime : 'none'}`,
    `**Next deadline:** ${deadline ? `${causes[deadline.kind]} at ${formatTime(deadline.atMs)}` : 'none'}`,
    ...(wait ? [`**Eviction is waiting:** ${code(wait)}`] : []),
    ...(unfinished ? [`**Unfinished:** ${code(unfinished.what)}`] : []),
  ];
}
