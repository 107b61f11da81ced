import { memoryMiB, startUsage, type Usage } from '../measure/usage.js';
import { pass, until } from '../progress.js';
import type { Rig } from '../rig.js';

/** How many of the fleet took a status, and how long that took or was waited for. */
export interface Wave {
  reached: number;
  tookMs: number;
  usage: Usage;
}

export interface Silence {
  unknown: Wave;
  silentForMs: number;
  ready?: Wave;
  evictions: number;
  /** Evictions that were seen to be due, and stopped by the brake. */
  braked: number;
  hubPeakMiB: number;
}

async function wave(rig: Rig, status: 'Unknown' | 'True', cause: () => Promise<void>): Promise<Wave> {
  const { observer, names, size } = rig;
  const finish = startUsage(rig.pids(), rig.agents.pid);
  await cause();
  const count = (): number => (rig.pids(), observer.count(names, status));
  const state = (): string => `${count()} of ${size} ${status}, ${observer.evicted.size} evicted`;
  await until(() => count() === size, rig.options.limitMs, state, 500);
  const usage = finish();
  return { reached: count(), tookMs: usage.spanMs, usage };
}

/** `keep` is given the figures as they grow. */
export async function silence(rig: Rig, keep: (figures: Silence) => void): Promise<void> {
  await rig.settle();
  const { observer, names } = rig;
  const { graceMs, evictionDelayMs } = rig.options.timings;
  observer.evicted.clear();
  observer.braked.clear();
  const startMs = Date.now();
  const unknown = await wave(rig, 'Unknown', () => rig.kill(names));

  // "No evictions" says nothing unless some were due, and were looked at.
  const firstMs = names.reduce((ms, name) => Math.min(ms, observer.since(name, 'Unknown') ?? ms), Date.now());
  await pass(firstMs + evictionDelayMs - Date.now(), 'staying silent until evictions are due');
  const stopped = (): boolean => observer.braked.size + observer.evicted.size >= names.length / 100;
  if (!(await until(stopped, rig.options.limitMs, () => `${observer.braked.size} evictions are braked`, 500)))
    throw new Error('The evictions that are due were not looked at within --limit');
  await pass(graceMs / 2, 'staying silent');
  const silentForMs = Date.now() - startMs;
  const figures = (ready?: Wave): Silence => {
    const hubPeakMiB = memoryMiB(rig.pids().rollcall, 'VmHWM');
    return { unknown, silentForMs, ready, evictions: observer.evicted.size, braked: observer.braked.size, hubPeakMiB };
  };
  keep(figures());
  keep(figures(await wave(rig, 'True', () => rig.revive(names))));
}
