import { join, resolve } from 'node:path';
import { cleanEnvironment } from '../process.js';
import { cacheDir } from './cache.js';
import { programs, variableFor, type ProgramName } from './catalog.js';
import { condaForge } from './conda.js';
import { debian } from './debian.js';
import { findOnPath, isExecutable, whyNotExecutable } from './executable.js';
import { fillCache, type Failures } from './fill.js';
import type { Source } from './source.js';
import { thisSystem, type System } from './system.js';

export type { ProgramName };

export interface FindOptions {
  env?: NodeJS.ProcessEnv;
  /** Hears one line for each slow step. A warm cache gives none. */
  onProgress?: (message: string) => void;
  system?: System;
  sources?: readonly Source[];
}

/** A variable names a program or a cache folder that cannot be used. */
export class ProgramSettingError extends Error {
  override readonly name = 'ProgramSettingError';
}

export class MissingProgramsError extends Error {
  override readonly name = 'MissingProgramsError';
  readonly programs: ProgramName[];

  constructor(failures: Failures, { os, arch }: System) {
    const paragraphs = [...failures].map(([name, reasons]) =>
      [
        `${name} is not on PATH, and could not be fetched.`,
        ...(reasons.length > 0 ? reasons : [`No source has a build for ${os}/${arch}.`]).map((line) => `  ${line}`),
        `  Get it from ${programs[name].homepage} and put it on PATH, or set ${variableFor(name)} to its path.`,
      ].join('\n'),
    );
    super([`Missing programs: ${[...failures.keys()].join(', ')}.`, ...paragraphs].join('\n\n'));
    this.programs = [...failures.keys()];
  }
}

function fromVariable(name: ProgramName, env: NodeJS.ProcessEnv): string | undefined {
  const variable = variableFor(name);
  const value = env[variable];
  if (!value) return undefined;
  const path = (value.includes('/') ? undefined : findOnPath(value, env)) ?? resolve(value);
  const problem = whyNotExecutable(path);
  if (problem === undefined) return path;
  throw new ProgramSettingError(
    `${variable} is ${JSON.stringify(value)}, which ${problem}. Set it to the path of ${name}, or unset it.`,
  );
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
  const { sources = [condaForge, debian] } = options;
  const cache = cacheDir(env, system);
  const wanted = [...new Set([...names, ...optional])];
  const locate = (name: ProgramName): string | undefined =>
    fromVariable(name, env) ?? findOnPath(name, env) ?? [join(cache, name)].find(isExecutable);

  const missing = wanted.filter((name) => locate(name) === undefined);
  if (missing.length > 0) {
    const fill = fillCache(missing, { cache, env: cleanEnvironment(env), system, sources, onProgress });
    const failures = await fill.catch((cause: Error) => {
      const message = `Cannot fill the cache in ${cache} (${cause.message}). Set ROLLCALL_CACHE_DIR to a writable folder.`;
      throw new ProgramSettingError(message, { cause });
    });
    const required = new Map([...failures].filter(([name]) => names.some((needed) => needed === name)));
    if (required.size > 0) throw new MissingProgramsError(required, system);
  }
  const found = wanted.map((name) => [name, locate(name)]).filter(([, path]) => path !== undefined);
  return Object.fromEntries(found) as Record<Name, string> & Partial<Record<Optional, string>>;
}
