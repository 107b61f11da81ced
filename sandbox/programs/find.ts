import { join } from 'node:path';
import { cleanEnvironment } from '../process.js';
import { cacheDir } from './cache.js';
import { programs, type ProgramName } from './catalog.js';
import { condaForge } from './conda.js';
import { debian, laggingDebian } from './debian.js';
import { findOnPath, isExecutable } from './executable.js';
import { fillCache, type Failures } from './fill.js';
import { makersReleases } from './makers.js';
import type { Source } from './source.js';
import { thisSystem, type System } from './system.js';
import {
  mirrorFromVariable,
  pathFromVariable,
  ProgramSettingError,
  rejectUnknownVariables,
  variableFor,
} from './variables.js';
import { whyUnfit } from './version.js';

export { ProgramSettingError, type ProgramName };

export interface FindOptions {
  env?: NodeJS.ProcessEnv;
  /** Hears one line for each slow step, and for each source or build that is passed over. */
  onProgress?: (message: string) => void;
  system?: System;
  /** Where to fetch from, in order: by default conda-forge, Debian, the makers' releases, and Debian's old builds. */
  sources?: readonly Source[];
}

export class MissingProgramsError extends Error {
  override readonly name = 'MissingProgramsError';
  readonly programs: ProgramName[];

  constructor(failures: Failures, { os, arch }: System) {
    const paragraphs = [...failures].map(([name, reasons]) =>
      [
        `No usable ${name} is on PATH, and none could be fetched.`,
        ...(reasons.length > 0 ? reasons : [`No source has a build for ${os}/${arch}.`]).map((line) => `  ${line}`),
        `  Get it from ${programs[name].homepage} and put it on PATH, or set ${variableFor(name)} to its path.`,
      ].join('\n'),
    );
    super([`Missing programs: ${[...failures.keys()].join(', ')}.`, ...paragraphs].join('\n\n'));
    this.programs = [...failures.keys()];
  }
}

async function locate(
  name: ProgramName,
  cache: string,
  env: NodeJS.ProcessEnv,
  onProgress: (message: string) => void,
): Promise<string | undefined> {
  const chosen = pathFromVariable(name, env);
  if (chosen !== undefined) return chosen;
  const onPath = findOnPath(name, env);
  if (onPath !== undefined) {
    // Run only if its version matters: some kubectl wrappers ask the user's own cluster which version to be.
    const problem = programs[name].oldest ? await whyUnfit(name, onPath, cleanEnvironment(env)) : undefined;
    if (problem === undefined) return onPath;
    onProgress(`Passing over ${onPath}, which ${problem}`);
  }
  return isExecutable(join(cache, name)) ? join(cache, name) : undefined;
}

/**
 * Gives each program's path: from its variable, else PATH, else the cache, which is filled if need be.
 * An `optional` program that cannot be had is left out of the result.
 */
export async function findPrograms<Name extends ProgramName, Optional extends ProgramName = never>(
  names: readonly Name[],
  options: FindOptions & { optional?: readonly Optional[] } = {},
): Promise<Record<Name, string> & Partial<Record<Optional, string>>> {
  const { env = process.env, onProgress = () => {}, system = thisSystem, optional = [] } = options;
  rejectUnknownVariables(env);
  const { sources = [condaForge, debian, makersReleases({ mirror: mirrorFromVariable(env) }), laggingDebian] } =
    options;
  const cache = cacheDir(env, system);
  const isRequired = (name: ProgramName): boolean => names.some((required) => required === name);

  const found = new Map<ProgramName, string>();
  const missing: ProgramName[] = [];
  for (const name of new Set([...names, ...optional])) {
    const path = await locate(name, cache, env, onProgress);
    if (path === undefined) missing.push(name);
    else found.set(name, path);
  }

  if (missing.length > 0) {
    const fill = fillCache(missing, { cache, env: cleanEnvironment(env), system, sources, onProgress });
    const failures = await fill.catch((cause: Error): Failures => {
      if (!missing.some(isRequired)) return new Map(missing.map((name) => [name, [cause.message]]));
      const advice = 'Set ROLLCALL_CACHE_DIR to a writable folder.';
      throw new ProgramSettingError(`Cannot fill the cache in ${cache} (${cause.message}). ${advice}`, { cause });
    });
    const fatal = new Map([...failures].filter(([name]) => isRequired(name)));
    if (fatal.size > 0) throw new MissingProgramsError(fatal, system);
    for (const name of missing) if (!failures.has(name)) found.set(name, join(cache, name));
  }
  return Object.fromEntries(found) as Record<Name, string> & Partial<Record<Optional, string>>;
}
