import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type Claim, type Granted, tick as tickWithin } from '../../domain/eviction/permits.js';
import { at, seeded } from './fixtures.js';

const tick = (claims: Claim[], granted: Granted, rate: number, nowMs: number, room = Infinity) =>
  tickWithin(claims, granted, rate, nowMs, { room, inFlight: [] });
const claim = (workflowId: string, dueSecond: number) => ({ workflowId, uid: workflowId, dueMs: at(dueSecond) });
const winners = ({ grants }: ReturnType<typeof tick>) => grants.map(({ workflowId }) => workflowId);

describe('a tick', () => {
  const claims = [claim('late', 20), claim('early', 10)];

  it('gives one short-lived permit to the longest due', () => {
    expect(tick(claims, {}, 6, at(100))).toMatchObject({
      grants: [{ workflowId: 'early', permit: { uid: 'early', untilMs: at(110) } }],
      periodMs: 10_000,
    });
  });

  it('sends a cluster that could not use its permit to the back', () => {
    expect(winners(tick(claims, tick(claims, {}, 6, at(100)).granted, 6, at(110)))).toEqual(['late']);
  });

  it('gives no second permit while the first is alive', () => {
    expect(winners(tick([claim('a', 0)], { a: at(100) }, 60, at(105)))).toEqual([]);
  });

  it("waits only a permit's life for a grant from before the store's clock stepped back", () => {
    const { granted } = tick([claim('a', 0)], { a: at(9_000) }, 6, at(100));
    expect(winners(tick([claim('a', 0)], granted, 6, at(110)))).toEqual(['a']);
  });

  it('gives no more than the budget has room for, apart from those that need none', () => {
    const all = [...['a', 'b', 'c'].map((name) => ({ ...claim(name, 0), needsBudget: true })), claim('approved', 9)];
    expect(winners(tick(all, {}, 600, at(100), 2))).toEqual(['a', 'b', 'approved']);
  });

  it('keeps to any rate, and serves every claim', () => {
    fc.assert(
      fc.property(fc.double({ min: 0.1, max: 600, noNaN: true }), fc.integer({ min: 1, max: 30 }), (rate, size) => {
        const all = Array.from({ length: size }, (_, index) => claim(`c${index}`, index));
        const served = new Set<string>();
        let granted: Granted = {};
        let permits = 0;
        let nowMs = at(100);
        for (let ticks = 0; ticks < size; ticks++) {
          const next = tick(all, granted, rate, nowMs);
          for (const name of winners(next)) served.add(name);
          permits += next.grants.length;
          granted = next.granted;
          nowMs += next.periodMs;
        }
        expect(permits).toBeLessThanOrEqual(((nowMs - at(100)) * rate) / 60_000 + 1e-9);
        expect(served.size).toBe(size);
      }),
      { ...seeded, numRuns: 100 },
    );
  });
});
