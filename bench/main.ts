import { mkdirSync } from 'node:fs';
import { describeError } from '../clients/waiting.js';
import { makeTemporaryDir } from '../sandbox/servers/temporary-dir.js';
import { readOptions } from './options.js';
import { say } from './progress.js';
import { writeReport } from './report/write.js';
import { readEntries } from './results.js';
import { Run } from './run.js';

/** The exit code is 1 if a phase failed. A missed target is a result, and no failure. */
async function main(args: string[]): Promise<number> {
  const options = readOptions(args);
  // Results that cannot be added to should be found before anything is measured.
  const kept = readEntries(options.out);
  if (options.phases.length === 0 && kept.length === 0) throw new Error(`There are no results in ${options.out}`);
  if (options.phases.length > 0 && process.platform !== 'linux') throw new Error('It reads /proc, so it needs Linux');
  mkdirSync(options.out, { recursive: true });

  const state = options.stateDir ? { path: options.stateDir, remove: async () => {} } : await makeTemporaryDir();
  const run = new Run(options, state.path, args);
  for (const phase of options.phases) await run.phase(phase);
  await run.close();
  await state.remove();

  console.log(writeReport(options.out));
  say(`results.json, results.md and results.svg are in ${options.out}`);
  return run.failures > 0 ? 1 : 0;
}

process.exitCode = await main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(describeError(error));
  return 1;
});
