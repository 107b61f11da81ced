import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { join } from 'node:path';
import type { Options } from '../options.js';
import { pass, say, until } from '../progress.js';
import { totals } from './stats.js';

/** Milliseconds of the main thread, not counting callees. */
export interface Profile {
  file: string;
  byFunction: Record<string, number>;
  byModule: Record<string, number>;
}

const dropFile = ({ out }: Options): string => join(out, `${process.pid}.cpuprofile`);

/** Node's arguments for a process that may be profiled. */
export function profilerArgs(options: Options): string[] {
  const query = `?to=${encodeURIComponent(dropFile(options))}`;
  return options.profile ? [`--import=${new URL(`profiler.js${query}`, import.meta.url).href}`] : [];
}

/** Profiles a process during `work`. Without --profile it does neither. */
export async function profileDuring(
  options: Options,
  target: { pid: number; name: string },
  work: () => Promise<unknown>,
): Promise<Profile | undefined> {
  if (!options.profile) return undefined;
  process.kill(target.pid, 'SIGUSR2');
  await work();
  process.kill(target.pid, 'SIGUSR2');
  const written = (): boolean => existsSync(dropFile(options));
  if (!(await until(written, 20_000, () => 'waiting for the profile'))) return void say('  no profile was written');

  await pass(1_000, 'waiting for the profiles of other threads');
  for (const name of readdirSync(options.out)) {
    const thread = new RegExp(`^${process.pid}\\.cpuprofile\\.(\\d+)$`).exec(name)?.[1];
    if (thread) renameSync(join(options.out, name), join(options.out, `${target.name}-thread-${thread}.cpuprofile`));
  }
  const file = `${target.name}.cpuprofile`;
  renameSync(dropFile(options), join(options.out, file));
  return { file, ...summarise(JSON.parse(readFileSync(join(options.out, file), 'utf8')) as Profiler.Profile) };
}

function summarise({ nodes, samples = [], timeDeltas = [] }: Profiler.Profile): Omit<Profile, 'file'> {
  // The first sample spans the profiler's own start.
  timeDeltas[0] = 0;
  const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
  const top = (key: (module: string, name: string) => string): Record<string, number> =>
    totals(
      samples.map((id, index) => {
        const { url = '', functionName = '' } = frames.get(id) ?? {};
        const module = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? url.replace(/.*\/dist\//, '');
        return [key(module, functionName || '(anonymous)'), (timeDeltas[index] ?? 0) / 1000];
      }),
      30,
    );
  return {
    byFunction: top((module, name) => `${name} ${module}`.trim()),
    byModule: top((module, name) => module || name),
  };
}
