import { describeError } from '../clients/waiting.js';
import { readOptions } from './options.js';
import { say } from './progress.js';
import { markdown } from './report/markdown.js';
import { run } from './run.js';

/** The exit code is 1 if a phase failed. A missed target is a result, and no failure. */
async function main(args: string[]): Promise<number> {
  const options = readOptions(args);
  if (process.platform !== 'linux') throw new Error('It reads /proc, so it needs Linux');
  const results = await run(options, args);
  console.log(markdown(results));
  say(`results.json, results.md, results.svg and the logs are in ${options.out}`);
  return results.failures.length > 0 ? 1 : 0;
}

process.exitCode = await main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(describeError(error));
  return 1;
});
