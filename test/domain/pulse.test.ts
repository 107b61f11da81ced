import { describe, expect, it } from 'vitest';
import { asPrevious, hearingAt, maxGapMs } from '../../domain/liveness/hearing.js';
import { shouldPulse, type StoredPulse } from '../../domain/relay/pulse.js';
import { at, epoch } from './fixtures.js';

/** The last of the pulses stored at these seconds. */
function pulses(...seconds: number[]) {
  let pulse: StoredPulse | undefined;
  for (const [index, second] of seconds.entries()) {
    const fields = { version: 1, holder: 'one', epoch, maxGapMs: 10_000, tenure: 'held' } as const;
    pulse = { ...fields, brakes: { groups: [] }, previous: asPrevious(pulse), seq: index + 1, atMs: at(second) };
  }
  return pulse!;
}

describe('hearing', () => {
  it.each([
    ['an unbroken run', [0, 1, 2, 12], 0],
    ['a gap, also one that a pulse spent in a buffer', [0, 1, 12, 13], 12],
    ['a step back', [50, 51, 49, 50], 49],
    ["a stream's first pulse", [7], 7],
  ])('after %s', (_, seconds, since) => {
    expect(hearingAt(pulses(...seconds), at(seconds.at(-1)!))?.sinceMs).toBe(at(since));
  });

  it('is none with no pulse, a stale one, or one from the future', () => {
    const found = [hearingAt(undefined, at(0)), hearingAt(pulses(0), at(11)), hearingAt(pulses(50), at(39))];
    expect(found).toEqual([undefined, undefined, undefined]);
  });

  it('allows a gap of a quarter of the shortest G, and of 2 s at least', () => {
    expect([maxGapMs(40_000), maxGapMs(1_000)]).toEqual([10_000, 2_000]);
  });
});

describe('who writes the next pulse', () => {
  it.each([
    ['one', 'held', true, 0.5, false],
    ['one', 'held', true, 1, true],
    ['two', 'held', true, 2.9, false],
    ['two', 'held', false, 3, true],
    ['two', 'held', true, -60, true],
    ['two', 'released', true, 0, true],
    ['two', 'ailing', true, 0, true],
    ['two', 'ailing', false, 0, false],
  ] as const)("replica %s, with one's pulse %s, able %s, %s s later: %s", (replica, tenure, able, second, should) => {
    expect(shouldPulse({ ...pulses(0), tenure }, replica, able, at(second))).toBe(should);
  });
});
