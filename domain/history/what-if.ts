import { overdueAfterMs } from '../liveness/evidence.js';
import { intervalsPerGrace, type Policy } from '../liveness/policy.js';
import { formatDuration } from '../text/duration.js';
import { isSameData } from '../text/same-data.js';
import { type Change, happened, recordedChanges } from './changes.js';
import { type Chronicle, missingFrom } from './entries.js';
import { rerun, type Supposition } from './rerun.js';
import { retrace } from './retrace.js';
import { livesOf } from './trace.js';

export interface WhatIf {
  cluster: string;
  /** The span that the history covers, in store time. */
  fromMs: number;
  untilMs: number;
  actual: Change[];
  other: Change[];
  /** Whether the rules, given the recorded settings, came to the recorded transitions at the recorded times. */
  reproduced: boolean;
  /** Where the history is too coarse to know. */
  doubts: string[];
}

const suppositions: Record<Supposition, string> = {
  permit:
    "The governor's choices are not replayed. An eviction that did not really wait then is shown at its deadline; " +
    'the rate limit, a pause or an incident could have put it off.',
  witness: 'An eviction is shown for a time at which the witness was not asked. Its answer could have put that off.',
  hearing:
    'The hub was deaf for a time, and the history does not say from when. A transition is shown in that stretch, ' +
    'and may have had to wait.',
  beats: 'Beats that are on time are not recorded, so a threshold may be met up to one interval later than is shown.',
};

/** What happened to a cluster, beside what the same evidence would have led to with other settings. */
export function whatIf(chronicle: Chronicle, settings: Partial<Policy>): WhatIf {
  const { steps, endMs } = retrace(chronicle);
  const lives = livesOf(steps);
  const recorded = lives.flatMap(recordedChanges);
  const same = lives.flatMap((life) => rerun(life, {}, endMs).changes);
  const others = lives.map((life) => rerun(life, settings, endMs));
  const reproduced = isSameData(happened(same), recorded);

  const policies = lives.flatMap(({ observations }) => observations.map(({ cluster }) => cluster.policy));
  const startsDown = lives[0]?.observations[0]?.standing.notReadySinceMs !== undefined;
  const doubts = [
    ...(reproduced ? [] : ['With the recorded settings, the rules do not come to what happened. Trust neither side.']),
    ...missingFrom(chronicle),
    ...(startsDown ? ['The history begins during an outage. What was decided before then is left as it was.'] : []),
    ...policies.flatMap((policy) => blindSpots(policy, { ...policy, ...settings })),
    ...others.flatMap(({ supposed }) => [...supposed].map((each) => suppositions[each])),
  ];
  return {
    cluster: chronicle.name,
    fromMs: steps[0]?.atMs ?? endMs,
    untilMs: endMs,
    actual: [...recorded, ...same.filter(({ ahead }) => ahead)],
    other: others.flatMap(({ changes }) => changes),
    reproduced,
    doubts: [...new Set(doubts)],
  };
}

/** What the relay, under the recorded settings, had no reason to signal. */
function blindSpots(recorded: Policy, other: Policy): string[] {
  const markMs = overdueAfterMs(undefined, recorded, 0);
  const doubts = [];
  if (other.gracePeriodMs < intervalsPerGrace * recorded.heartbeatIntervalMs) {
    const interval = formatDuration(recorded.heartbeatIntervalMs);
    doubts.push(`The hub would refuse this grace period: it is less than three heartbeat intervals of ${interval}.`);
  }
  if (other.gracePeriodMs < markMs) {
    doubts.push(
      `Gaps shorter than ${formatDuration(markMs)} were never signalled. Any of ${formatDuration(other.gracePeriodMs)} ` +
        'or more would have been a verdict too, so there may be more than are shown.',
    );
  } else if (other.gracePeriodMs < recorded.gracePeriodMs) {
    doubts.push(
      `While much of the fleet is overdue at once, gaps shorter than ${formatDuration(recorded.gracePeriodMs)} are not ` +
        'signalled. If that happened, there may be more verdicts than are shown.',
    );
  }
  if (
    other.failureThresholdMs < recorded.failureThresholdMs ||
    other.recoveryThresholdMs < recorded.recoveryThresholdMs
  )
    doubts.push('Health that changes faster than the relay may signal is merged, so short spells may be missing.');
  return doubts;
}
