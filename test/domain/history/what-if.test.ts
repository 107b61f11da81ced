import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Change } from '../../../domain/history/changes.js';
import { addDifference, noDifference } from '../../../domain/history/outages.js';
import { whatIf } from '../../../domain/history/what-if.js';
import { play, policy, type Script, T0 } from './play.js';

const told = (changes: Change[]) =>
  changes.map(({ to, atMs, ahead }) => `${to} at ${Math.floor((atMs - T0) / 1000)}${ahead ? ' ahead' : ''}`);
const difference = ({ actual, other }: { actual: Change[]; other: Change[] }) =>
  addDifference(noDifference(), actual, other);

// The last beat is at 20 s.
const away = (seconds: number): Script => [
  ['well', 21],
  ['silent', seconds - 1],
  ['well', 30],
];
const dead = (seconds: number): Script => [
  ['well', 21],
  ['silent', seconds - 1],
];

describe('other settings on the same evidence', () => {
  test('a longer grace period avoids the verdict on a short outage', () => {
    const result = whatIf(play(away(70)), { gracePeriodMs: 90_000 });
    expect(told(result.actual)).toEqual(['ready at 0', 'silent at 60', 'ready at 90']);
    expect(told(result.other)).toEqual(['ready at 0']);
    expect(difference(result).verdicts).toEqual({ happened: 1, avoided: 1, added: 0 });
    expect(result.doubts).toEqual([]);
  });

  test('it notices a real death later, and says that the permit is supposed', () => {
    const result = whatIf(play(dead(400)), { gracePeriodMs: 90_000 });
    expect(told(result.other)).toEqual(['ready at 0', 'silent at 110', 'evicted at 230']);
    expect(difference(result)).toMatchObject({
      deathsNoticedLaterMs: [50_000],
      evictions: { happened: 1, avoided: 0 },
    });
    expect(result.doubts).toEqual([expect.stringMatching(/governor's choices are not replayed/)]);
  });

  test('what would still be counting down at the end is put off, not avoided', () => {
    const result = whatIf(play(dead(170)), { gracePeriodMs: 300_000 });
    expect(told(result.other)).toEqual(['ready at 0', 'silent at 320 ahead', 'evicted at 440 ahead']);
    expect(difference(result)).toMatchObject({ verdicts: { avoided: 0 }, evictions: { happened: 1, avoided: 0 } });
  });

  test('a shorter grace period makes a verdict of a gap that was only overdue', () => {
    const result = whatIf(play(away(40)), { gracePeriodMs: 30_000 });
    expect(told(result.other)).toEqual(['ready at 0', 'silent at 50', 'ready at 60']);
    expect(difference(result).verdicts).toEqual({ happened: 0, avoided: 0, added: 1 });
  });

  test('below the overdue mark it says that the history cannot know', () => {
    const { doubts } = whatIf(play(away(30), { gracePeriodMs: 120_000 }), { gracePeriodMs: 30_000 });
    expect(doubts).toEqual([expect.stringMatching(/Gaps shorter than 1m were never signalled/)]);
  });

  test('a grace period that the hub would refuse is named', () => {
    expect(whatIf(play(away(30)), { gracePeriodMs: 25_000 }).doubts[0]).toMatch(/would refuse/);
  });

  test('a hold, a pause and a deaf spell hold back the other outcome too', () => {
    const evictedAt = (troubles: object) =>
      told(whatIf(play(dead(500), {}, troubles), { gracePeriodMs: 50_000 }).other).at(-1);
    expect(evictedAt({})).toBe('evicted at 190');
    expect(evictedAt({ holdUntilSeconds: 300 })).toBe('evicted at 300');
    expect(evictedAt({ paused: [100, 350] })).toBe('evicted at 350');
    expect(evictedAt({ deaf: [30, 100] })).toBe('evicted at 270');
  });

  test('writes that failed would have failed with any settings', () => {
    const result = whatIf(play(dead(150), {}, { failing: [50, 100] }), { gracePeriodMs: 50_000 });
    expect(result.other[1]).toMatchObject({ to: 'silent', atMs: result.actual[1]!.atMs });
    expect(result.other[1]!.atMs).toBeGreaterThanOrEqual(T0 + 100_000);
  });

  test('enforce shows the evictions that mark only announced', () => {
    const result = whatIf(play(dead(300), { mode: 'mark' }), { mode: 'enforce' });
    expect([result.actual.at(-1)!.to, result.other.at(-1)!.to]).toEqual(['eviction-announced', 'evicted']);
  });

  test('a history that the rules would not have made is not trusted', () => {
    const chronicle = play(dead(100));
    for (const entry of chronicle.entries as any[])
      if (entry.result)
        entry.result.cluster = { ...entry.result.cluster, policy: { ...policy, gracePeriodMs: 90_000 } };
    expect(whatIf(chronicle, {})).toMatchObject({
      reproduced: false,
      doubts: [expect.stringMatching(/Trust neither/)],
    });
  });
});

describe('for any script', () => {
  const tens = (min: number, max: number) => fc.integer({ min, max }).map((count) => count * 10);
  const scripts = fc
    .array(fc.tuple(fc.constantFrom('well', 'ill', 'silent' as const), tens(1, 20)), { minLength: 1, maxLength: 6 })
    .map((rest) => [['well', 20], ...rest] as Script);
  // Deadlines fall between beats, so that no outcome hangs on a race.
  const timings = fc.record({
    gracePeriodMs: fc.constantFrom(35_000, 45_000, 65_000),
    evictionDelayMs: fc.constantFrom<number | 'never'>(22_000, 122_000, 'never'),
    failureThresholdMs: fc.constantFrom(0, 30_000, 60_000),
    recoveryThresholdMs: fc.constantFrom(0, 20_000),
  });
  const span = fc.option(
    fc
      .tuple(fc.integer({ min: 5, max: 400 }), tens(1, 5))
      .map(([at, seconds]) => [at, at + seconds] as [number, number]),
    { nil: undefined, freq: 2 },
  );
  const options = { seed: 6, numRuns: 40 };

  test('unchanged settings reproduce what happened, to the millisecond', () => {
    const troubles = fc.record({
      failing: span,
      paused: span,
      deaf: span,
      holdUntilSeconds: fc.option(tens(1, 40), { nil: undefined }),
    });
    fc.assert(
      fc.property(scripts, timings, troubles, (script, settings, trouble) => {
        const { actual, other, reproduced } = whatIf(play(script, settings, trouble), settings);
        expect(other).toEqual(actual);
        expect(reproduced).toBe(true);
      }),
      options,
    );
  });

  test('also when a look wrote its verdict and its result was lost', () => {
    for (const losing of [
      [55, 70],
      [170, 190],
      [55, 200],
    ] as [number, number][]) {
      const { actual, other } = whatIf(play(dead(300), {}, { losing }), {});
      expect(actual.map(({ to }) => to)).toEqual(['ready', 'silent', 'evicted']);
      expect(other).toEqual(actual);
    }
  });

  test('other settings give what a hub with those settings does', () => {
    const past = (changes: Change[]) => changes.filter(({ ahead }) => !ahead);
    fc.assert(
      fc.property(scripts, timings, timings, (script, recorded, settings) => {
        // A calm end, so that no transition lies just on either side of it.
        const whole: Script = [...script, ['well', 60]];
        const predicted = past(whatIf(play(whole, recorded), settings).other);
        const real = past(whatIf(play(whole, settings), {}).actual);
        expect(
          told(predicted).map((line) => line.split(' ')[0]),
          `${told(predicted)} / ${told(real)}`,
        ).toEqual(real.map(({ to }) => to));
        for (const [at, { atMs }] of real.entries())
          expect(Math.abs(predicted[at]!.atMs - atMs)).toBeLessThanOrEqual(policy.heartbeatIntervalMs);
      }),
      options,
    );
  });
});

test('an eviction that is due under the brake, and not yet looked at, is not shown as coming', () => {
  const { actual, other, reproduced } = whatIf(play(dead(300), {}, { massOutage: true, failing: [180, 999] }), {
    evictionDelayMs: 200_000,
  });
  expect([told(actual), told(other)]).toEqual(Array(2).fill(['ready at 0', 'silent at 60']));
  expect(reproduced).toBe(true);
});
