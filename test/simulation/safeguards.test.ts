import { execFile } from 'node:child_process';
import { cp, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { faultFor, type Safeguard, safeguards } from './safeguards.js';

const root = join(import.meta.dirname, '../..');

/** A copy of the built rules and simulation, with one safeguard cut out. Returns the command's path. */
async function without([file, piece, replacement]: Safeguard['cut']) {
  const copy = await mkdtemp(join(tmpdir(), 'rollcall-simulation-'));
  onTestFinished(() => rm(copy, { recursive: true }));
  const filter = (path: string) => !/\.(map|ts)$/.test(path);
  for (const folder of ['domain', 'simulation'])
    await cp(join(root, 'dist', folder), join(copy, folder), { recursive: true, filter });
  await symlink(join(root, 'node_modules'), join(copy, 'node_modules'));
  await writeFile(join(copy, 'package.json'), '{"type":"module"}');

  const path = join(copy, 'domain', `${file}.js`);
  const text = await readFile(path, 'utf8');
  expect(text.includes(piece), `domain/${file} no longer has "${piece}"`).toBe(true);
  await writeFile(path, text.replaceAll(piece, replacement));
  return join(copy, 'simulation/main.js');
}

describe('the simulation fails, and names a seed, without', () => {
  it.each(safeguards)('$name', async ({ name, cut, caughtAs, seed }) => {
    const args = [await without(cut), '--from', String(seed), '--cluster-days', '200000'];
    if (faultFor[name]) args.push('--fault', faultFor[name]);
    await expect(promisify(execFile)(process.execPath, args, { timeout: 110_000 })).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringMatching(
        new RegExp(`Seed (\\d+) failed at .* s: (${caughtAs.join('|')}): .*\\n.*--seed \\1 `),
      ),
    });
  });
});
