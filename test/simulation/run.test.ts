import { describe, expect, it } from 'vitest';
import { runSeed } from '../../dist/simulation/run.js';

describe('simulated fleets', () => {
  it('keep every promise through faults that do lead to verdicts and evictions', () => {
    const runs = [2, 3, 4, 5, 6, 7, 8, 9].map((seed) => runSeed(seed));
    for (const count of ['faults', 'failedLooks', 'verdicts', 'evictions'] as const)
      expect(
        runs.reduce((sum, run) => sum + run[count], 0),
        count,
      ).toBeGreaterThan(10);
  });

  it("write nothing for a healthy cluster that joined just before the store's clock stepped back", () => {
    expect(() => runSeed(221)).not.toThrow();
  });

  it('repeat exactly from their seed', () => {
    expect(runSeed(2)).toEqual(runSeed(2));
  });
});
