import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { built, simulate } from './command.js';
import { safeguards } from './safeguards.js';

describe('the simulation fails, and names a seed, without', () => {
  it.for(safeguards)('$name', { timeout: 900_000 }, async ({ cut, caughtAs, fault, seed }, context) => {
    const [file, piece] = cut;
    expect(await readFile(built(file), 'utf8'), `${file} has changed`).toContain(piece);
    const flags = ['--from', String(seed), '--incidents', '1000', ...(fault ? ['--fault', fault] : [])];
    await expect(simulate(context, flags, cut)).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringMatching(
        new RegExp(`Seed (\\d+) failed at .* s: (${caughtAs.join('|')}): .*\\n.*--seed \\1 `),
      ),
    });
  });
});
