import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Service } from '../../sandbox/rollcall.js';
import type { Options } from '../options.js';
import { until } from '../progress.js';

interface Profiled {
  stack: { dir: string };
  build: { name: string };
  options: Options;
  hub?: Service;
}

/** It tells the hub's threads where the next profiles go. */
const notePath = ({ stack }: Profiled): string => join(stack.dir, 'profile-to');

/** Node's arguments for a hub that may be profiled. */
export function profilerArgs(rig: Profiled): string[] {
  const query = `?note=${encodeURIComponent(notePath(rig))}`;
  return rig.options.profile ? [`--import=${new URL(`profiler.js${query}`, import.meta.url).href}`] : [];
}

/** With --profile, `work` leaves `<build>-<name>-<thread>.cpuprofile` in the results. Thread 0 is the main one. */
export async function profiled<T>(rig: Profiled, name: string, work: () => Promise<T>): Promise<T> {
  if (!rig.options.profile) return work();
  const stem = join(rig.options.out, `${rig.build.name}-${name}`);
  const mainFile = `${stem}-0.cpuprofile`;
  rmSync(mainFile, { force: true });
  writeFileSync(notePath(rig), stem);
  rig.hub?.process.signal('SIGUSR2');
  try {
    return await work();
  } finally {
    rig.hub?.process.signal('SIGUSR2');
    await until(
      () => existsSync(mainFile),
      30_000,
      () => 'waiting for the profile',
      1_000,
    );
  }
}
