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
export interface Lags {
  deaths: number;
  /** Had no verdict when the wait ended. They count with the time waited, so the figures are then lower bounds. */
  missing: number;
  minMs: number;
  p50Ms: number;
  p99Ms: number;
  maxMs: number;
}

export interface Verdicts extends Lags {
  /** From the last death to the last verdict. */
  lastVerdictMs: number;
  wrongVerdicts: number;
}

export interface Lag {
  deadlineMs: number;
  lagMs: number;
  missing: boolean;
}

export async function lagOf(watched: Watched, name: string, graceMs: number, endMs = Date.now()): Promise<Lag> {
  const deadlineMs = (await watched.lastBeatMs(name)) + graceMs;
  const atMs = watched.observer.since(name, 'Unknown');
  return { deadlineMs, lagMs: (atMs ?? endMs) - deadlineMs, missing: atMs === undefined };
}

export function summariseLags(lags: Lag[]): Lags | undefined {
  if (lags.length === 0) return undefined;
  const values = lags.map(({ lagMs }) => lagMs);
  const at = (share: number): number => percentile(values, share) as number;
  const missing = lags.filter((lag) => lag.missing).length;
  return { deaths: lags.length, missing, minMs: at(0), p50Ms: at(0.5), p99Ms: at(0.99), maxMs: at(1) };
}

/** Kills some of the fleet, over a grace period or at once, times their verdicts, and revives them. */
export async function timeVerdicts(watched: Watched, how: 'scattered' | 'burst', options: Options): Promise<Verdicts> {
  const { observer, names } = watched;
  const { graceMs } = options.timings;
  const ready = names.filter((name) => observer.since(name, 'True') !== undefined);
  // No more than half, which is under the brake's share.
  const most = how === 'burst' ? Math.min(options.burst, names.length / 2) : Math.min(options.deaths, names.length / 4);
  const victims = pick(ready, most);
  const wrongBefore = observer.wrongVerdicts;

  if (how === 'burst') await watched.kill(victims);
  else await spreadOver(victims, graceMs, (name) => watched.kill([name]));
  const diedAtMs = Date.now();
  const unknown = (): number => observer.count(victims, 'Unknown');
  const state = (): string => `${unknown()} of ${victims.length} Unknown`;
  await until(() => unknown() === victims.length, graceMs + Math.min(options.limitMs, 90_000), state, 250);

  const endMs = Date.now();
  const lags: Lag[] = [];
  await inParallel(victims, 8, async (name) => lags.push(await lagOf(watched, name, graceMs, endMs)));
  await watched.revive(victims);
  const summary = summariseLags(lags);
  if (!summary) throw new Error('No cluster was Ready, so none could be killed');
  const lastVerdictMs =
    (percentile(
      lags.map((lag) => lag.deadlineMs + lag.lagMs),
      1,
    ) as number) - diedAtMs;
  return { ...summary, lastVerdictMs, wrongVerdicts: observer.wrongVerdicts - wrongBefore };
}
