import { pick } from '../names.js';
import type { Options } from '../options.js';
import { inParallel, spreadOver } from '../pacing.js';
import { until } from '../progress.js';
import type { Observer } from './observer.js';
import { percentile } from './stats.js';

/** A fleet under a watcher: rollcall's or the peer's. Both are measured by the code below. */
export interface Watched {
  names: string[];
  observer: Observer;
  kill(names: string[]): Promise<void>;
  revive(names: string[]): Promise<void>;
  /** By this machine's clock. */
  lastBeatMs(name: string): Promise<number>;
}

/** From the deadline, a grace period after the last beat, to Unknown on the API server. */
export interface Verdicts {
  deaths: number;
  /** Had no verdict when the wait ended. They count with the time waited, so the figures are then lower bounds. */
  missing: number;
  minMs: number;
  p50Ms: number;
  p99Ms: number;
  maxMs: number;
  wrongVerdicts: number;
}

/** Kills some of the fleet, over a grace period or at once, times their verdicts, and revives them. */
export async function timeVerdicts(watched: Watched, how: 'scattered' | 'burst', options: Options): Promise<Verdicts> {
  const { observer, names } = watched;
  const { graceMs } = options.timings;
  const ready = names.filter((name) => observer.since(name, 'True') !== undefined);
  const victims = pick(ready.slice(0, options.witnesses), Math.min(options.deaths, names.length / 4));
  if (victims.length === 0) throw new Error('No cluster was Ready, so none could be killed');
  const wrongBefore = observer.wrongVerdicts;

  if (how === 'burst') await watched.kill(victims);
  else await spreadOver(victims, graceMs, (name) => watched.kill([name]));
  const unknown = (): number => victims.filter((name) => observer.since(name, 'Unknown')).length;
  const state = (): string => `${unknown()} of ${victims.length} Unknown`;
  await until(() => unknown() === victims.length, graceMs + Math.min(options.limitMs, 90_000), state, 250);

  const endMs = Date.now();
  const missing = victims.length - unknown();
  const lagsMs: number[] = [];
  await inParallel(victims, 8, async (name) => {
    const verdictMs = observer.since(name, 'Unknown') ?? endMs;
    lagsMs.push(verdictMs - (await watched.lastBeatMs(name)) - graceMs);
  });
  await watched.revive(victims);
  const at = (share: number): number => percentile(lagsMs, share) as number;
  const wrongVerdicts = observer.wrongVerdicts - wrongBefore;
  return {
    deaths: victims.length,
    missing,
    minMs: at(0),
    p50Ms: at(0.5),
    p99Ms: at(0.99),
    maxMs: at(1),
    wrongVerdicts,
  };
}
