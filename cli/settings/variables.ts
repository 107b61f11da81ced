import { kebabCase } from '../../domain/protocol/names.js';
import { didYouMean, SettingError } from './errors.js';
import type { Setting, SettingTable } from './types.js';

export const configVariable = 'ROLLCALL_CONFIG';

const otherVariables = /^ROLLCALL_(BIN_.+|CACHE_DIR|TEST_.+)$/;
const serviceVariables = /_(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)$/;

export function variableOf(key: string, setting: Setting): string {
  return setting.variable ?? `ROLLCALL_${kebabCase(key).replaceAll('-', '_').toUpperCase()}`;
}

/** Undefined for a variable that is unset, empty, or the address that Kubernetes injects for a Service of that name. */
export function readVariable(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const value = env[name]?.trim();
  return !value || (name.endsWith('_PORT') && /^(tcp|udp|sctp):\/\//.test(value)) ? undefined : value;
}

/** A misspelt variable would otherwise leave its setting at the default, unnoticed. */
export function rejectUnknownVariables(table: SettingTable, env: NodeJS.ProcessEnv): void {
  const known = [configVariable, ...Object.entries(table).map(([key, setting]) => variableOf(key, setting))];
  for (const name of Object.keys(env).sort()) {
    if (!name.startsWith('ROLLCALL_') || known.includes(name) || readVariable(env, name) === undefined) continue;
    if (otherVariables.test(name) || serviceVariables.test(name)) continue;
    throw new SettingError(
      `The variable ${name} is not a setting.${didYouMean(name, [...known, 'ROLLCALL_CACHE_DIR'])}`,
    );
  }
}
