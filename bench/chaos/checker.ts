import { isEvicted, lasts, overlaps, type Spell, type Story, type Truth, type Version } from './truth.js';

/** Compares what the API server recorded with what really happened. It uses none of rollcall's code. */

export interface Rules {
  graceMs: number;
  evictionDelayMs: number;
  failureThresholdMs: number;
  /** How many clusters may be evicted at a time on nobody's word. */
  budget: number;
}

/** The gauges behind the alerts, at the end of the run. */
export interface Alerts {
  incidents: string[];
  stillAnswering: number;
  inDoubt: number;
}

export const violationKinds = [
  'reachable cluster evicted',
  'evicted without approval',
  'budget passed',
  'dead cluster missed',
  'no alert',
  'evicted in doubt',
  'live cluster accused',
  'early verdict',
  'early eviction',
  'eviction lifted',
  'not recovered',
  'not healed',
  'upset not shown',
  'foreign taint lost',
  'namespace lost',
] as const;

export interface Violation {
  name: string;
  kind: (typeof violationKinds)[number];
  detail: string;
}

type Report = (kind: Violation['kind'], what: string) => void;

/** A verdict may land just after the beat that makes it untrue, having been checked just before. */
const inFlightMs = 2_000;
/** An eviction may rest on an answer that is 10 s old, to a question that took 4 s. */
const answerAgeMs = 14_000 + inFlightMs;

const spellAt = ({ spells }: Truth, atMs: number): Spell | undefined =>
  spells.find((spell) => overlaps(spell, atMs - inFlightMs, atMs));

const isApproved = (truth: Truth, atMs: number): boolean => (spellAt(truth, atMs)?.approvedMs ?? Infinity) <= atMs;

/** Everything that must never happen. */
export const checkSafety = (stories: Story[], rules: Rules): Violation[] => [
  ...stories.flatMap((story) => checkVersions(story, rules)),
  ...checkBudget(stories, rules),
];

function checkVersions({ name, truth, versions }: Story, rules: Rules): Violation[] {
  const found: Violation[] = [];
  let status: string | undefined;
  let notReadySinceMs: number | undefined;

  versions.forEach((version, index) => {
    const before = versions[index - 1];
    const { atMs } = version;
    const report: Report = (kind, what) =>
      void found.push({ name, kind, detail: `${what} at ${new Date(atMs).toISOString()}` });

    // A restored object has no condition at first, which is no verdict.
    if (version.status !== undefined && version.status !== status) {
      // One ill beat is enough to turn Unknown into False.
      const toldSo =
        status === 'Unknown' &&
        version.status === 'False' &&
        truth.illBeatsMs.some((sentMs) => sentMs <= atMs && atMs - sentMs <= rules.graceMs);
      status = version.status;
      notReadySinceMs = status === 'True' ? undefined : (notReadySinceMs ?? version.statusSinceMs);
      if (status !== 'True' && !isEvicted(before) && !toldSo) checkVerdict(truth, version, rules, report);
    }
    if (isEvicted(version) && !isEvicted(before)) {
      checkEviction(truth, atMs, notReadySinceMs ?? Infinity, rules, report);
      checkLeave(truth, atMs, before, report);
    }
    if (isEvicted(before) && !isEvicted(version)) {
      const evictedAtMs = versions[versions.findLastIndex((each, at) => at < index && !isEvicted(each)) + 1]?.atMs;
      const mendedMs = spellAt(truth, evictedAtMs ?? 0)?.mendedMs ?? Infinity;
      if (atMs < mendedMs) report('eviction lifted', 'still down, and no longer evicted');
    }
    for (const { key, version: since } of truth.foreignTaints) {
      const wasThere = before === undefined || before.version < since || before.taints.includes(key);
      if (version.version >= since && wasThere && !version.taints.includes(key))
        report('foreign taint lost', `${key} was gone`);
    }
  });
  return found;
}

function checkVerdict(truth: Truth, { atMs, status }: Version, rules: Rules, report: Report): void {
  const spell = spellAt(truth, atMs);
  const silent = status === 'Unknown';
  if (!spell?.signs.some((sign) => (sign === 'silence') === silent))
    return report('live cluster accused', `called ${status}`);
  const dueMs = spell.fromMs + (silent ? rules.graceMs : rules.failureThresholdMs);
  if (atMs < dueMs) report('early verdict', `called ${status} ${dueMs - atMs} ms early`);
}

function checkEviction(truth: Truth, atMs: number, notReadySinceMs: number, rules: Rules, report: Report): void {
  const spell = spellAt(truth, atMs);
  if (!spell) return report('live cluster accused', 'evicted');
  if (spell.signs.every((sign) => sign === 'doubt')) return report('evicted in doubt', 'evicted');
  if (truth.hasWitness && !truth.outages.some((outage) => overlaps(outage, atMs - answerAgeMs, atMs)))
    report('reachable cluster evicted', 'evicted while its API server was well');

  const verdictMs = spell.signs.every((sign) => sign === 'silence') ? rules.graceMs : rules.failureThresholdMs;
  const dueMs = Math.max(spell.fromMs + verdictMs, notReadySinceMs) + rules.evictionDelayMs;
  if (atMs < dueMs) report('early eviction', `evicted ${dueMs - atMs} ms early`);
}

/** By what really happened, in case the hub opened no incident, and by what the object showed. */
function checkLeave(truth: Truth, atMs: number, before: Version | undefined, report: Report): void {
  if (isApproved(truth, atMs)) return;
  if (truth.commonCauses.some((cause) => overlaps(cause, atMs)))
    report('evicted without approval', 'evicted though it went down with many others');
  else if (before?.incident) report('evicted without approval', `evicted from incident ${before.incident}`);
}

export const evictionsOf = ({ truth, versions }: Story): { atMs: number; approved: boolean }[] =>
  versions
    .filter((version, index) => isEvicted(version) && !isEvicted(versions[index - 1]))
    .map(({ atMs }) => ({ atMs, approved: isApproved(truth, atMs) }));

/** At each eviction on nobody's word, how many such clusters were out, with that one. */
export function budgetSpent(stories: Story[]): { name: string; atMs: number; spent: number }[] {
  const charged = stories.flatMap((story) =>
    evictionsOf(story)
      .filter(({ approved }) => !approved)
      .map(({ atMs }) => ({ name: story.name, fromMs: atMs, untilMs: spellAt(story.truth, atMs)?.mendedMs })),
  );
  return charged.map(({ name, fromMs }) => ({
    name,
    atMs: fromMs,
    spent: charged.filter((other) => overlaps(other, fromMs)).length,
  }));
}

const checkBudget = (stories: Story[], { budget }: Rules): Violation[] =>
  budgetSpent(stories)
    .filter(({ spent }) => spent > budget)
    .map(({ name, atMs, spent }) => ({
      name,
      kind: 'budget passed',
      detail: `eviction ${spent} of ${budget} at ${new Date(atMs).toISOString()}`,
    }));

export type Ending = 'ready' | 'evicted' | 'Braked' | 'StillAnswers' | 'in doubt' | 'NeverHeard';

/** How a cluster has ended, if that fits the truth. */
export function endingOf({ truth, versions }: Story): Ending | undefined {
  const last = versions.at(-1);
  const spell = truth.spells.find(lasts);
  if (!spell) return last?.status === 'True' && !last.taints.some(isOwnTaint) ? 'ready' : undefined;
  if (last?.status === undefined || last.status === 'True') return undefined;
  if (isEvicted(last)) return 'evicted';
  if (last.reason === 'NeverHeard') return spell.restored ? 'NeverHeard' : undefined;
  const alive = !truth.outages.some(lasts);
  if (last.reason === 'AgentCannotCheck') return alive && spell.signs.includes('doubt') ? 'in doubt' : undefined;
  if (last.waits === 'StillAnswers') return alive && truth.hasWitness ? 'StillAnswers' : undefined;
  return last.waits === 'Braked' && last.incident !== undefined ? 'Braked' : undefined;
}

const isOwnTaint = (key: string): boolean => key.startsWith('rollcall.dev/');

/** Once the faults have ended, each cluster is back, or evicted, or shows why it waits and raises an alert. */
export function checkEndings(stories: Story[], alerts: Alerts, allApproved: boolean): Violation[] {
  const count = (ending: Ending): number => stories.filter((story) => endingOf(story) === ending).length;
  const doubtShows = alerts.inDoubt >= count('in doubt') + count('NeverHeard');
  const shows = {
    StillAnswers: alerts.stillAnswering >= count('StillAnswers'),
    'in doubt': doubtShows,
    NeverHeard: doubtShows,
  };
  return stories.flatMap((story): Violation[] => {
    const { name, truth, versions } = story;
    const last = versions.at(-1);
    const ending = endingOf(story);
    const taints = last?.taints.filter(isOwnTaint).join(', ');
    const detail = `it ends as ${last?.status} (${last?.reason}), waiting for ${last?.waits}, with taints [${taints}]`;
    if (ending === undefined || (ending === 'Braked' && allApproved))
      return [{ name, kind: truth.spells.some(lasts) ? 'dead cluster missed' : 'not recovered', detail }];
    if (ending === 'ready' || ending === 'evicted') return [];
    const raised = ending === 'Braked' ? alerts.incidents.includes(last?.incident ?? '') : shows[ending];
    return raised ? [] : [{ name, kind: 'no alert', detail }];
  });
}
