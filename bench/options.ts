import { resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { intervalsPerGrace } from '../domain/liveness/policy.js';
import { parseDuration } from '../domain/text/duration.js';

/** In the order in which they run. Those up to `soak` share one fleet, so `enrol` runs before any of them. */
export const phases = {
  enrol: 'from the start of the hub until every cluster is Ready',
  steady: 'CPU per beat and writes of a healthy fleet',
  scattered: 'verdict times when clusters die one by one',
  commands: 'the time that rollcall status and the console take',
  restart: 'the hub is killed and started again',
  outage: 'the whole fleet falls silent, and returns',
  soak: "the hub's memory under churn",
  probed: 'a fleet with no agents, and the same while some of it hangs',
  peer: 'Lease updates and the node lifecycle controller',
} as const;
export type PhaseName = keyof typeof phases;
const phaseNames = Object.keys(phases) as PhaseName[];

/** Above this size, `restart` and `outage` run only when named, and the agents are lean. */
export const largeFleet = 20_000;

export interface Timings {
  intervalMs: number;
  graceMs: number;
  evictionDelayMs: number;
}

export interface Options {
  only?: string[];
  also?: string[];
  skip?: string[];
  beside?: string;
  clusters: number;
  peerClusters: number;
  probedClusters: number;
  deaths: number;
  witnesses: number;
  timings: Timings;
  windowMs: number;
  soakMs: number;
  limitMs: number;
  enrolLimitMs: number;
  profile: boolean;
  out: string;
}

/** Agents add up to a quarter to each interval, so an eighth on average. */
export const meanBeatGapMs = ({ intervalMs }: Timings): number => intervalMs * 1.125;

export function chosenPhases({ only, also = [], skip = [], clusters }: Options): PhaseName[] {
  const unknown = [...(only ?? []), ...also, ...skip].find((name) => !Object.hasOwn(phases, name));
  if (unknown !== undefined)
    throw new Error(`There is no phase "${unknown}". The phases are ${phaseNames.join(', ')}.`);
  const optional = ['soak', 'probed', ...(clusters > largeFleet ? ['restart', 'outage'] : [])];
  const wanted = [...(only ?? phaseNames.filter((name) => !optional.includes(name))), ...also];
  return phaseNames.filter((name) => wanted.includes(name) && !skip.includes(name));
}

function count(text: string): number {
  if (!/^[1-9]\d{0,6}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 9999999.');
  return Number(text);
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined || ms < 100) throw new InvalidArgumentError('It must be a duration of 100ms or more.');
  return ms;
}

const list = (text: string): string[] => text.split(',').map((name) => name.trim());

const timed = (flag: string, help: string, fallback: string): Option =>
  new Option(`${flag} <duration>`, help).argParser(duration).default(duration(fallback), fallback);

type Flags = Omit<Options, 'timings' | 'peerClusters' | `${string}Ms`> & {
  peerClusters?: number;
} & Record<'interval' | 'grace' | 'evictionDelay' | 'window' | 'soak' | 'limit' | 'enrolLimit', number>;

export function readOptions(args: string[]): Options {
  const listing = phaseNames.map((name) => `  ${name.padEnd(11)}${phases[name]}`).join('\n');
  const command = new Command('npm run bench --')
    .description('Measures rollcall and its peer, Lease renewal, on real local servers. Linux only.')
    .option('--only <phases>', 'Run only these, with commas between. A fleet is always enrolled first.', list)
    .option('--also <phases>', `Add soak or probed, or, above ${largeFleet} clusters, restart or outage.`, list)
    .option('--skip <phases>', 'Leave these out.', list)
    .option('--beside <dir>', 'Another built checkout, to run the same phases on and compare with.')
    .option('--clusters <n>', "The fleet's size.", count, 10_000)
    .option('--peer-clusters <n>', "The peer's size. (default: --clusters, up to 5000)", count)
    .option('--probed-clusters <n>', 'The size for probed.', count, 2_000)
    .option('--deaths <n>', 'Scattered deaths, at most a quarter of the fleet.', count, 100)
    .option('--witnesses <n>', 'Clusters that have a witness. Scattered deaths are among these.', count, 500)
    .addOption(timed('--interval', 'The heartbeat interval.', '10s'))
    .addOption(timed('--grace', 'The grace period.', '40s'))
    .addOption(timed('--eviction-delay', 'The eviction delay.', '5m'))
    .addOption(timed('--window', 'The steady window. The warm-up and the other windows are parts of this.', '2m'))
    .addOption(timed('--soak', "The soak's length.", '30m'))
    .addOption(timed('--limit', 'The longest wait for a whole fleet to change state.', '12m'))
    .addOption(timed('--enrol-limit', 'After this, the phases go on with the clusters that have enrolled.', '45m'))
    .option('--profile', "Write CPU profiles of the hub's threads in enrol, steady and outage. It costs CPU.", false)
    .option('--out <dir>', 'Where results go, in place of those already there.', 'bench/results')
    .addHelpText('after', `\nPhases, in the order in which they run:\n${listing}`)
    .parse(args, { from: 'user' });
  const { interval, grace, evictionDelay, window, soak, limit, enrolLimit, ...flags } = command.opts<Flags>();
  const { clusters, peerClusters = Math.min(clusters, 5_000) } = flags;
  if (grace < intervalsPerGrace * interval) command.error('--grace must be at least three intervals.');
  if (Math.min(clusters, peerClusters) < 4) command.error('A fleet needs 4 clusters or more.');
  return {
    ...flags,
    peerClusters,
    timings: { intervalMs: interval, graceMs: grace, evictionDelayMs: evictionDelay },
    windowMs: window,
    soakMs: soak,
    limitMs: limit,
    enrolLimitMs: enrolLimit,
    beside: flags.beside && resolve(flags.beside),
    out: resolve(flags.out),
  };
}
