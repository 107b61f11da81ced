import { describe, expect, it } from 'vitest';
import { runSeed } from '../../dist/simulation/run.js';

async function traced(seed: number) {
  const lines: string[] = [];
  return { figures: await runSeed(seed, { trace: (line) => lines.push(line) }), lines };
}

describe('a simulated fleet', () => {
  it('keeps every promise through faults that do lead to evictions, incidents and questions', async () => {
    const unseen = new Set(['beats', 'renewals', 'failedLooks', 'evictions', 'keptByWitness', 'opened'] as const);
    for (let seed = 1; seed <= 20 && unseen.size > 0; seed++) {
      const figures = await runSeed(seed);
      for (const count of unseen) if (figures[count] > 0) unseen.delete(count);
    }
    expect([...unseen]).toEqual([]);
  });

  it('repeats exactly from its seed', async () => {
    expect(await traced(55)).toEqual(await traced(55));
  });
});
