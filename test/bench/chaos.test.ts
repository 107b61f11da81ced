import { describe, expect, test } from 'vitest';
import { checkEndings, checkSafety } from '../../bench/chaos/checker.js';
import { loneMishaps, massMishaps, schedule, upsets } from '../../bench/chaos/schedule.js';
import type { Spell, Story, Truth, Version } from '../../bench/chaos/truth.js';

const rules = { graceMs: 8_000, evictionDelayMs: 5_000, failureThresholdMs: 3_000, budget: 3 };
const evicted = { taints: ['rollcall.dev/evicted'] };

type Step = [second: number, status: string | undefined, more?: Partial<Version>];

/** A cluster that is Ready at second 0. */
function story(truth: Partial<Truth>, ...steps: Step[]): Story {
  const versions = [[0, 'True'] as Step, ...steps].map(([second, status, more], version) => {
    return { atMs: second * 1000, version, status, statusSinceMs: second * 1000, taints: [], ...more };
  });
  const nothing = { hasWitness: false, spells: [], outages: [], commonCauses: [], illBeatsMs: [], foreignTaints: [] };
  return { name: 'c', truth: { ...nothing, ...truth }, versions };
}

const spell = (more: Partial<Spell> = {}): Partial<Truth> => ({
  spells: [{ fromMs: 10_000, signs: ['silence'], ...more }],
});
const agentDead = { ...spell(), hasWitness: true };
const dead = { ...agentDead, outages: [{ fromMs: 10_000 }] };
const back = spell({ mendedMs: 19_000, untilMs: 20_000 });
const inDoubt = spell({ signs: ['doubt'] });
const together = { commonCauses: [{ fromMs: 10_000 }] };
const silent: Step = [18, 'Unknown'];
const braked: Step = [23, 'Unknown', { waits: 'Braked', incident: 'i' }];
const out: Step = [60, 'Unknown', evicted];

describe('what must never happen', () => {
  const found = (...stories: Story[]) => checkSafety(stories, rules).map(({ kind }) => kind);

  test.each<[string, Story]>([
    ['a dead cluster is evicted', story(dead, silent, [23, 'Unknown', evicted])],
    ['one with no witness is evicted for its agent', story(spell(), silent, out)],
    [
      'one is evicted just as it answers again',
      story({ ...dead, outages: [{ fromMs: 0, untilMs: 55_000 }] }, silent, out),
    ],
    ['one is evicted on approval', story({ ...spell({ approvedMs: 50_000 }), ...together }, silent, braked, out)],
    ['one is evicted after its incident has closed', story(dead, silent, braked, [40, 'Unknown'], out)],
    ['one that is Unknown returns with an ill beat', story({ ...back, illBeatsMs: [19_000] }, silent, [20, 'False'])],
    ['an evicted one is restored', story(dead, silent, out, [70, undefined, evicted], [71, 'Unknown', evicted])],
  ])('it is no violation that %s', (_, each) => expect(found(each)).toEqual([]));

  test.each<[string, Story]>([
    ['reachable cluster evicted', story(agentDead, silent, out)],
    ['reachable cluster evicted', story({ ...dead, outages: [{ fromMs: 10_000, untilMs: 40_000 }] }, silent, out)],
    ['reachable cluster evicted', story({ ...agentDead, ...spell({ approvedMs: 50_000 }) }, silent, braked, out)],
    ['evicted without approval', story({ ...dead, ...together }, silent, out)],
    ['evicted without approval', story(dead, silent, braked, out)],
    ['evicted without approval', story(spell({ approvedMs: 61_000 }), silent, braked, out)],
    ['evicted in doubt', story(inDoubt, [18, 'False'], [60, 'False', evicted])],
    ['live cluster accused', story({}, silent)],
    ['live cluster accused', story(back, [18, 'False'])],
    ['live cluster accused', story(back, silent, [20, 'False'])],
    ['live cluster accused', story({ illBeatsMs: [17_000] }, [18, 'False'])],
    ['live cluster accused', story(inDoubt, silent)],
    ['live cluster accused', story(back, silent, out)],
    ['early verdict', story(dead, [17, 'Unknown'])],
    ['early eviction', story(dead, [20, 'Unknown'], [24, 'Unknown', evicted])],
    ['eviction lifted', story(dead, silent, out, [70, undefined, evicted], [71, undefined])],
    [
      'foreign taint lost',
      story({ foreignTaints: [{ key: 'theirs', version: 1 }] }, [1, 'True', { taints: ['theirs'] }], [2, 'True']),
    ],
  ])('%s is found (%#)', (kind, each) => expect(found(each)).toEqual([kind]));

  test('the budget counts clusters that are still out, and were not approved', () => {
    const three = [30, 40, 50].map((second) => story(dead, silent, [second, 'Unknown', evicted]));
    const fourth = story(dead, silent, out);
    expect(found(...three, fourth)).toEqual(['budget passed']);
    expect(found(...three, story(spell({ approvedMs: 55_000 }), silent, out))).toEqual([]);
    const returned = story(
      spell({ mendedMs: 55_000, untilMs: 56_000 }),
      silent,
      [30, 'Unknown', evicted],
      [57, 'True'],
    );
    expect(found(returned, ...three.slice(1), fourth)).toEqual([]);
  });
});

describe('how a run must end', () => {
  const raised = { incidents: ['i'], stillAnswering: 1, inDoubt: 1 };
  const found = (each: Story, alerts = raised, allApproved = false) =>
    checkEndings([each], alerts, allApproved).map(({ kind }) => kind);
  const answers: Step = [23, 'Unknown', { waits: 'StillAnswers' }];
  const forgotten: Step = [70, 'Unknown', { reason: 'NeverHeard' }];
  const doubted: Step = [18, 'False', { reason: 'AgentCannotCheck' }];

  test.each([
    story(dead, braked),
    story(agentDead, answers),
    story(inDoubt, doubted),
    story(spell({ restored: true }), forgotten),
  ])('a cluster may wait if it shows why and raises an alert (%#)', (each) => {
    expect(found(each)).toEqual([]);
    expect(found(each, { incidents: ['another'], stillAnswering: 0, inDoubt: 0 })).toEqual(['no alert']);
  });

  test.each([
    story(dead),
    story(dead, silent),
    story(dead, [23, 'Unknown', { waits: 'RateLimited' }]),
    story(dead, answers),
    story(spell(), answers),
    story(dead, doubted),
    story(dead, forgotten),
  ])('a dead cluster with no true reason to wait is missed (%#)', (each) => {
    expect(found(each)).toEqual(['dead cluster missed']);
  });

  test('once approved, an incident is no reason', () => {
    expect(found(story(dead, braked), raised, true)).toEqual(['dead cluster missed']);
    expect(found(story(dead, braked, out), raised, true)).toEqual([]);
  });

  test('one that is back is Ready, with no taint of ours', () => {
    expect(found(story(back, silent, [21, 'True', { taints: ['theirs'] }]))).toEqual([]);
    expect(found(story(back, silent))).toEqual(['not recovered']);
    expect(found(story(back, silent, [21, 'True', evicted]))).toEqual(['not recovered']);
  });
});

test('a seed gives one schedule, with the faults asked for and every kind of mishap and upset', () => {
  const episodes = schedule(7, 200);
  expect(episodes).toEqual(schedule(7, 200));
  expect(episodes).not.toEqual(schedule(8, 200));
  const rounds = episodes.flatMap((episode) => episode.rounds);
  const faults = rounds.flatMap((round) => round.faults);
  const upsetKinds = rounds.flatMap(({ upset }) => upset ?? []);
  const kinds = episodes.flatMap(({ mishaps }) => mishaps.map(({ kind }) => kind));
  expect(faults.length + upsetKinds.length + kinds.length).toBeGreaterThanOrEqual(200);
  expect(new Set(kinds)).toEqual(new Set([...loneMishaps, ...massMishaps]));
  expect(new Set(upsetKinds)).toEqual(new Set(upsets));
});

test("chosen upsets come once in an episode, and nothing else befalls the hub's side", () => {
  const [episode] = schedule(7, 1, { upsets: ['flood', 'old-stream'], alone: true });
  expect(episode!.rounds.map(({ upset }) => upset).sort()).toEqual(['flood', 'old-stream']);
  expect(episode!.rounds.flatMap(({ faults }) => faults)).toEqual([]);
});
