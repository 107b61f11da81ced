import { describe, expect, test } from 'vitest';
import { check, type Spell } from '../../bench/chaos/checker.js';
import { schedule } from '../../bench/chaos/schedule.js';

const timings = { graceMs: 8_000, evictionDelayMs: 5_000, failureThresholdMs: 3_000 };
const evicted = 'rollcall.dev/evicted';

function findings(spells: Spell[], story: [second: number, status: string, ...taints: string[]][], foreignTaints = []) {
  const versions = story.map(([second, status, ...taints], version) => ({
    atMs: second * 1000,
    version,
    status,
    statusSinceMs: second * 1000,
    taints,
  }));
  return check({ spells, foreignTaints }, versions, timings).map(({ kind }) => kind);
}

describe("the chaos run's checker", () => {
  const dead: Spell[] = [{ kind: 'dead', fromMs: 10_000 }];
  const back: Spell[] = [{ kind: 'dead', fromMs: 10_000, untilMs: 20_000 }];

  test.each([
    [
      [],
      dead,
      [
        [0, 'True'],
        [18, 'Unknown'],
        [23, 'Unknown', evicted],
      ],
    ],
    [
      ['live cluster accused'],
      [],
      [
        [0, 'True'],
        [18, 'Unknown'],
        [19, 'True'],
      ],
    ],
    [
      ['live cluster accused'],
      back,
      [
        [0, 'True'],
        [18, 'False'],
        [21, 'True'],
      ],
    ],
    [
      ['live cluster accused'],
      back,
      [
        [0, 'True'],
        [18, 'Unknown'],
        [30, 'Unknown', evicted],
        [31, 'True'],
      ],
    ],
    [
      ['early verdict'],
      back,
      [
        [0, 'True'],
        [17, 'Unknown'],
        [21, 'True'],
      ],
    ],
    [
      ['early eviction'],
      dead,
      [
        [0, 'True'],
        [20, 'Unknown'],
        [24, 'Unknown', evicted],
      ],
    ],
    [
      ['dead cluster missed'],
      dead,
      [
        [0, 'True'],
        [18, 'Unknown'],
      ],
    ],
    [
      ['not recovered'],
      back,
      [
        [0, 'True'],
        [18, 'Unknown'],
      ],
    ],
  ])('finds %j', (expected, spells, story) => expect(findings(spells, story)).toEqual(expected));

  test('finds a lost taint', () => {
    expect(
      findings(
        [],
        [
          [0, 'True'],
          [1, 'True', 'theirs'],
          [2, 'True'],
        ],
        [{ key: 'theirs', version: 1 }],
      ),
    ).toEqual(['foreign taint lost']);
  });
});

test('a seed gives one schedule, with the faults asked for and a mishap for half of the fleet', () => {
  const rounds = schedule(7, 50, 200);
  expect(rounds).toEqual(schedule(7, 50, 200));
  expect(rounds).not.toEqual(schedule(8, 50, 200));
  expect(rounds.flatMap(({ faults }) => faults).length).toBeGreaterThanOrEqual(50);
  expect(new Set(rounds.flatMap(({ mishaps }) => mishaps.map(({ cluster }) => cluster))).size).toBe(100);
});
