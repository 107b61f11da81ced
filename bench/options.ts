import { resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { intervalsPerGrace } from '../domain/liveness/policy.js';
import { parseDuration } from '../domain/text/duration.js';

/** In the order in which they run. Those up to `soak` share one enrolled fleet. */
export const phases = {
  enrol: 'the first enrolment, and verdict times meanwhile',
  steady: 'CPU, memory, writes and Temporal actions of a healthy fleet',
  agent: "a real agent's memory",
  status: 'the time that rollcall status takes',
  scattered: 'verdict times when clusters die one by one',
  burst: 'verdict times when many die at once',
  restart: 'the hub is killed and started again',
  connections: 'the steady state with a connection for each agent',
  silence: 'the whole fleet falls silent, and returns',
  soak: "the hub's memory under churn",
  tenth: 'the steady state of a tenth of the fleet',
  'every-beat': 'that tenth with checkpointInterval 0s, and where it saturates',
  peer: 'Lease renewal and the node lifecycle controller',
  matched: "rollcall's verdict times at the peer's size",
  'relay-alone': 'the relay and NATS, without Temporal or an API server',
  probed: 'a fleet with no agents, and the same while some of it hangs',
} as const;
export type PhaseName = keyof typeof phases;
const phaseNames = Object.keys(phases) as PhaseName[];

export interface Timings {
  intervalMs: number;
  graceMs: number;
  evictionDelayMs: number;
}

export interface Options {
  phases: PhaseName[];
  clusters: number;
  peerClusters?: number;
  relayClusters: number;
  probedClusters: number;
  deaths: number;
  burst: number;
  timings: Timings;
  windowMs: number;
  steadyMs: number;
  soakMs: number;
  limitMs: number;
  connectionPerAgent: boolean;
  profile: boolean;
  out: string;
  stateDir?: string;
}

/** Agents add up to a quarter to each interval, so an eighth on average. */
export const meanBeatGapMs = ({ intervalMs }: Timings): number => intervalMs * 1.125;

function count(text: string): number {
  if (!/^[1-9]\d{0,6}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 9999999.');
  return Number(text);
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined || ms < 100) throw new InvalidArgumentError('It must be a duration of 100ms or more.');
  return ms;
}

function phaseList(text: string): PhaseName[] {
  const given = text.split(',').map((name) => name.trim());
  const unknown = given.find((name) => !Object.hasOwn(phases, name));
  if (unknown !== undefined)
    throw new InvalidArgumentError(`There is no phase "${unknown}". The phases are ${phaseNames.join(', ')}.`);
  return given as PhaseName[];
}

const timed = (flag: string, help: string, fallback: string): Option =>
  new Option(`${flag} <duration>`, help).argParser(duration).default(duration(fallback), fallback);

interface Flags extends Pick<
  Options,
  'clusters' | 'peerClusters' | 'relayClusters' | 'probedClusters' | 'deaths' | 'burst' | 'out'
> {
  only?: PhaseName[];
  skip?: PhaseName[];
  report?: true;
  interval: number;
  grace: number;
  evictionDelay: number;
  window: number;
  steady: number;
  soak: number;
  limit: number;
  connectionPerAgent?: true;
  profile?: true;
  stateDir?: string;
}

export function readOptions(args: string[]): Options {
  const listing = phaseNames.map((name) => `  ${name.padEnd(13)}${phases[name]}`).join('\n');
  const command = new Command('npm run bench --')
    .description('Measures rollcall and its peer, Lease renewal, on real local servers. Linux only.')
    .option('--only <phases>', 'Run only these, with commas between.', phaseList)
    .option('--skip <phases>', 'Leave these out.', phaseList)
    .option('--report', 'Run nothing: write the table and the chart from results.json.')
    .option('--clusters <n>', "The fleet's size.", count, 10_000)
    .option('--peer-clusters <n>', "The peer's size. By default the largest that it holds, up to --clusters.", count)
    .option('--relay-clusters <n>', 'The size for relay-alone.', count, 100_000)
    .option('--probed-clusters <n>', 'The size for probed.', count, 2_000)
    .option('--deaths <n>', 'Scattered deaths, at most a quarter of the fleet.', count, 100)
    .option('--burst <n>', 'Deaths at once, at most half of the fleet.', count, 500)
    .addOption(timed('--interval', 'The heartbeat interval.', '10s'))
    .addOption(timed('--grace', 'The grace period.', '40s'))
    .addOption(timed('--eviction-delay', 'The eviction delay.', '5m'))
    .addOption(
      timed('--window', 'Short windows are half or a quarter of this. If given, it also sets --steady.', '90s'),
    )
    // The API server checks its cache against etcd every five minutes. A shorter window holds all of that or none.
    .addOption(timed('--steady', "rollcall's steady window.", '5m'))
    .addOption(timed('--soak', "The soak's length.", '30m'))
    .addOption(
      timed('--limit', 'The longest wait for a whole fleet to change state. Enrolment gets twice that.', '12m'),
    )
    .option('--connection-per-agent', 'Give each agent a NATS connection of its own in every phase.')
    .option('--profile', 'Profile the hub in enrol, steady and relay-alone, and Temporal in enrol and every-beat.')
    .option('--out <dir>', 'Where results go. They are added to those already there.', 'bench/results')
    .option('--state-dir <dir>', "Keep the servers' data and logs here, and reuse a fleet enrolled before.")
    .addHelpText('after', `\nPhases, in the order in which they run:\n${listing}`)
    .parse(args, { from: 'user' });
  const flags = command.opts<Flags>();
  if (flags.grace < intervalsPerGrace * flags.interval) command.error('--grace must be at least three intervals.');
  if (Math.min(flags.clusters, flags.peerClusters ?? Infinity) < 4) command.error('A fleet needs 4 clusters or more.');

  const isGiven = (flag: keyof Flags): boolean => command.getOptionValueSource(flag) === 'cli';
  const chosen = phaseNames.filter((name) => (flags.only?.includes(name) ?? true) && !flags.skip?.includes(name));
  return {
    ...flags,
    phases: flags.report ? [] : chosen,
    timings: { intervalMs: flags.interval, graceMs: flags.grace, evictionDelayMs: flags.evictionDelay },
    windowMs: flags.window,
    steadyMs: isGiven('window') && !isGiven('steady') ? flags.window : flags.steady,
    soakMs: flags.soak,
    limitMs: flags.limit,
    connectionPerAgent: flags.connectionPerAgent ?? false,
    profile: flags.profile ?? false,
    out: resolve(flags.out),
    stateDir: flags.stateDir && resolve(flags.stateDir),
  };
}
