import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isRenewal, type LeaseVersion, nextBridgeSinceMs, owedToStore } from '../../domain/leases/bridge.js';
import { Spell } from '../../domain/leases/spell.js';
import { loneBeat } from '../../domain/liveness/beat.js';
import { keepingLease } from '../../domain/liveness/hearing.js';
import type { Standing } from '../../domain/liveness/standing.js';
import type { StoredPulse } from '../../domain/relay/pulse.js';

const mark = (version: number, renewTime: string, more: Partial<LeaseVersion> = {}): LeaseVersion => ({
  uid: 'a',
  version: `${version}`,
  renewTime,
  mirrored: false,
  ...more,
});
const standing = (fields: Partial<Standing>) => fields as Standing;

describe('a renewal', () => {
  test('is any change of the time, forwards or back', () => {
    const time = fc.date({ noInvalidDate: true }).map((date) => date.toISOString());
    fc.assert(
      fc.property(time, time, (a, b) => isRenewal(mark(1, a), mark(2, b)) === (a !== b)),
      { seed: 1 },
    );
  });

  test.each([
    ['a first sight', undefined, mark(2, 'y'), 'baseline'],
    ['a new Lease', mark(1, 'x'), mark(2, 'y', { uid: 'b' }), 'baseline'],
    ['a Lease from a backup', mark(10, 'y'), mark(9, 'x'), 'baseline'],
    ['a Lease that was only touched', mark(1, 'x'), mark(2, 'x'), undefined],
    ['a mirrored renewal', mark(1, 'x'), mark(2, 'y', { mirrored: true }), undefined],
    ['a missed renewal', mark(9, 'x'), mark(10, 'y'), 'beat'],
    ['a stock renewal after a mirrored one', mark(1, 'x', { mirrored: true }), mark(2, 'y'), 'beat'],
  ])('what the store is owed for %s', (_, stored, now, owed) => expect(owedToStore(stored, now)).toBe(owed));
});

describe("the bridge's hearing", () => {
  const last = { atMs: 100_000, maxGapMs: 10_000, bridgeSinceMs: 5_000 } as StoredPulse;

  test.each([
    ['goes on while the spell does', last, true, 50_000, 101_000, 5_000],
    ['goes on across a quick restart', last, false, 0, 108_000, 5_000],
    ['starts anew after a slow one', last, false, 0, 111_000, 111_000],
    ['starts anew after a break that no pulse saw', last, true, 300, 101_000, 101_000],
    ['starts anew after a deaf pulse', { ...last, bridgeSinceMs: undefined }, false, 50_000, 101_000, 101_000],
    ['is absent while deaf', last, true, undefined, 101_000, undefined],
    ['never lies in the future', last, true, 50_000, 1_000, 1_000],
  ])('%s', (_, pulse, ours, hearingForMs, nowMs, sinceMs) =>
    expect(nextBridgeSinceMs(pulse, ours, hearingForMs, nowMs)).toBe(sinceMs),
  );

  test('a spell survives one failed proof, but not two, nor a gap', () => {
    const spell = new Spell(0);
    spell.fail();
    spell.prove(900, 1_000);
    spell.fail();
    expect(spell.sinceMs(1_000, 1_000)).toBe(0);
    spell.fail();
    expect(spell.sinceMs(1_000, 1_000)).toBeUndefined();
    spell.prove(1_100, 1_000);
    expect(spell.sinceMs(2_100, 1_000)).toBe(1_100);
    expect(spell.sinceMs(2_101, 1_000)).toBeUndefined();
    spell.prove(2_200, 1_000);
    expect(spell.sinceMs(2_200, 1_000)).toBe(2_200);
  });

  test('a Lease stays a source until the bridge has listened to it for G', () => {
    const beat = loneBeat({ healthy: true }, { epoch: 1, seq: 1, atMs: 100_000 });
    const viaLease = (sinceMs?: number) => keepingLease(beat, standing({ viaLease: true }), sinceMs, 40_000)?.viaLease;
    expect([viaLease(undefined), viaLease(60_001), viaLease(60_000)]).toEqual([true, true, undefined]);
    expect(keepingLease(beat, standing({}), undefined, 40_000)).toBe(beat);
  });
});
