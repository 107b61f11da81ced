import { describeError } from '../../../clients/waiting.js';

/** `failed`: the hub cannot do its work. `warning`: it can, but may not do what is expected. `unchecked`: see for yourself. */
export type Finding =
  | { result: 'ok'; message: string }
  | { result: 'failed' | 'warning' | 'unchecked'; message: string; fix: string; names?: string[] };

export const ok = (message: string): Finding => ({ result: 'ok', message });

const withFix =
  (result: Exclude<Finding['result'], 'ok'>) =>
  (message: string, fix: string, names?: string[]): Finding => ({ result, message, fix, names });

export const failed = withFix('failed');
export const warning = withFix('warning');
export const unchecked = withFix('unchecked');

/** A warning about these names, if there are any. */
export const warnOf = (message: string, fix: string, names: string[]): Finding[] =>
  names.length > 0 ? [warning(message, fix, names)] : [];

/** The findings, or if there are none, that all is well. */
export const orOk = (findings: Finding[], message: string): Finding[] =>
  findings.length > 0 ? findings : [ok(message)];

/** For `catch`: the error as a failure with this fix. */
export const failure =
  (fix: string) =>
  (error: unknown): Finding[] => [failed(describeError(error), fix)];
