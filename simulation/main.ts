import { Command, InvalidArgumentError, Option } from 'commander';
import { hubFaults } from './hub-faults.js';
import { type Figures, runSeed, SeedFailed } from './run.js';

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number of up to nine digits.');
  return Number(text);
}

const options = new Command('npm run simulate --')
  .description('Runs simulated fleets on the real rules, under faults, and checks the promises.')
  .option('--cluster-days <n>', 'run seeds until this many have passed', wholeNumber, 1_000_000)
  .option('--from <seed>', 'the first of those seeds', wholeNumber, 1)
  .option('--seed <seed>', 'run this seed alone', wholeNumber)
  .addOption(new Option('--fault <name>', 'add this fault to every incident').choices(Object.keys(hubFaults)))
  .option('--trace', 'print every fault, beat, signal, look and write')
  .parse()
  .opts<{ clusterDays: number; from: number; seed?: number; fault?: string; trace?: boolean }>();

const first = options.seed ?? options.from;
const how = { fault: options.fault, trace: options.trace ? console.log : undefined };
try {
  const total = runSeed(first, how);
  let seed = first;
  while (options.seed === undefined && total.clusterDays < options.clusterDays) {
    const figures = runSeed(++seed, how);
    for (const name of Object.keys(total) as (keyof Figures)[]) total[name] += figures[name];
    if (seed % 200 === 0) console.error(`seed ${seed}: ${Math.round(total.clusterDays)} cluster-days`);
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
