import { resolve } from 'node:path';
import { closest } from 'fastest-levenshtein';
import { programs, type ProgramName } from './catalog.js';
import { findOnPath, whyNotExecutable } from './executable.js';

const PREFIX = 'ROLLCALL_BIN_';
const MIRROR = `${PREFIX}MIRROR`;

/** A variable is unknown, or names a program, a mirror or a cache folder that cannot be used. */
export class ProgramSettingError extends Error {
  override readonly name = 'ProgramSettingError';
}

export function variableFor(name: string): string {
  return PREFIX + name.toUpperCase().replaceAll('-', '_');
}

/** A misspelt variable would otherwise run some other build without a word. */
export function rejectUnknownVariables(env: NodeJS.ProcessEnv): void {
  const known = [...Object.keys(programs).map(variableFor), MIRROR];
  const unknown = Object.keys(env).find((name) => name.startsWith(PREFIX) && env[name] && !known.includes(name));
  if (unknown === undefined) return;
  const nearest = known.find((name) => name.startsWith(unknown)) ?? closest(unknown, known);
  throw new ProgramSettingError(`${unknown} is not a known variable. Did you mean ${nearest}?`);
}

export function pathFromVariable(name: ProgramName, env: NodeJS.ProcessEnv): string | undefined {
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

export function mirrorFromVariable(env: NodeJS.ProcessEnv): string | undefined {
  const value = env[MIRROR];
  if (!value) return undefined;
  if (URL.canParse(value) && /^https?:\/\//.test(value)) return value;
  throw new ProgramSettingError(`${MIRROR} is ${JSON.stringify(value)}, which is not an http:// or https:// URL.`);
}
