import { budgetSpent, evictionsOf } from './checker.js';
import type { Story, Version } from './truth.js';

export const tally = (names: string[]): object =>
  Object.fromEntries([...new Set(names)].sort().map((name) => [name, names.filter((each) => each === name).length]));

/** How often each safeguard was put to the test. A run in which one never was proves nothing of it. */
export function summarise(stories: Story[]): object {
  const times = (holds: (version: Version) => boolean): number =>
    stories.flatMap(({ versions }) =>
      versions
        .filter(({ status }) => status !== undefined)
        .filter((version, at, all) => holds(version) && !all.slice(Math.max(0, at - 1), at).some(holds)),
    ).length;
  const evictions = stories.flatMap(evictionsOf);
  return {
    calledNotReady: times(({ status }) => status !== 'True'),
    stillAnswered: times(({ waits }) => waits === 'StillAnswers'),
    braked: times(({ waits }) => waits === 'Braked'),
    inDoubt: times(({ reason }) => reason === 'AgentCannotCheck'),
    incidents: new Set(stories.flatMap(({ versions }) => versions.flatMap(({ incident }) => incident ?? []))).size,
    evictions: evictions.length,
    approvedEvictions: evictions.filter(({ approved }) => approved).length,
    mostOfBudgetSpent: Math.max(0, ...budgetSpent(stories).map(({ spent }) => spent)),
    foreignTaints: stories.flatMap(({ truth }) => truth.foreignTaints).length,
  };
}
