import { execFile } from 'node:child_process';
import { mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { type Entry, readEntries, saveEntry } from '../../bench/results.js';
import { scratchDir } from '../sandbox/programs/fixtures.js';

const built = new URL('../../dist/bench/results.js', import.meta.url);

test('the lock of a run that was killed does not stop the next', () => {
  const out = scratchDir();
  mkdirSync(join(out, 'results.json.lock'));
  utimesSync(join(out, 'results.json.lock'), 0, 0);
  saveEntry(out, { id: 'next' } as Entry);
  expect(readEntries(out)).toEqual([{ id: 'next' }]);
});

test('runs that save into one new folder at once all keep their results', async () => {
  const out = join(scratchDir(), 'new', 'folder');
  const program = `
    import { saveEntry } from ${JSON.stringify(built)};
    const [, out, run] = process.argv;
    for (let at = 0; at < 100; at++) saveEntry(out, { id: run + at });`;
  const save = (run: string) => promisify(execFile)(process.execPath, ['--input-type=module', '-e', program, out, run]);

  await Promise.all(['a', 'b', 'c'].map(save));
  expect(readEntries(out)).toHaveLength(300);
});
