import { describe, expect, it } from 'vitest';
import { runSeed } from '../../dist/simulation/run.js';

async function traced(seed: number) {
  const lines: string[] = [];
  return { figures: await runSeed(seed, { trace: (line) => lines.push(line) }), lines };
}

describe('a simulated fleet', () => {
  it('keeps every promise through faults that do lead to verdicts and evictions', async () => {
    const runs = [await runSeed(1), await runSeed(9)];
    for (const count of ['faults', 'beats', 'renewals', 'failedLooks', 'verdicts', 'evictions'] as const)
      expect(Math.max(...runs.map((run) => run[count])), count).toBeGreaterThan(0);
  });

  it('repeats exactly from its seed', async () => {
    expect(await traced(55)).toEqual(await traced(55));
  });
});
