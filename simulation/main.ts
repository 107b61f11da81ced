import { Command, InvalidArgumentError, Option } from 'commander';
import { faultNames } from './incident.js';
import { type Figures, runSeed, SeedFailed } from './run.js';

/** What an incident stood for when quiet days were counted, so that such a command still does as much. */
const clusterDaysPerIncident = 400;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number of up to nine digits.');
  return Number(text);
}

const options = new Command('npm run simulate --')
  .description('Runs simulated fleets on the real hub, under faults, and checks the promises.')
  .option('--incidents <n>', 'run seeds until there have been this many', wholeNumber, 1_000)
  .option('--cluster-days <n>', `the same, at ${clusterDaysPerIncident} to an incident`, wholeNumber)
  .option('--from <seed>', 'the first of those seeds', wholeNumber, 1)
  .option('--seed <seed>', 'run this seed alone', wholeNumber)
  .addOption(new Option('--fault <name>', 'add this fault to every incident').choices(faultNames))
  .option('--trace', 'print every fault, beat, signal, look and write')
  .parse()
  .opts<{ incidents: number; clusterDays?: number; from: number; seed?: number; fault?: string; trace?: boolean }>();

const first = options.seed ?? options.from;
const incidents = options.clusterDays === undefined ? options.incidents : options.clusterDays / clusterDaysPerIncident;
const how = { fault: options.fault, trace: options.trace ? console.log : undefined };
try {
  const total = await runSeed(first, how);
  let seed = first;
  while (options.seed === undefined && total.incidents < incidents) {
    const figures = await runSeed(++seed, how);
    for (const name of Object.keys(total) as (keyof Figures)[]) total[name] += figures[name];
    if (seed % 100 === 0) console.error(`seed ${seed}: ${total.incidents} incidents`);
  }
  const { user, system } = process.cpuUsage();
  console.log(`Seeds ${first} to ${seed} broke no promise.`);
  for (const [name, value] of Object.entries({ ...total, cpuSeconds: (user + system) / 1e6 }))
    console.log(`${name.padEnd(20)}${Math.round(value).toLocaleString('en').padStart(12)}`);
} catch (error) {
  if (!(error instanceof SeedFailed)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
