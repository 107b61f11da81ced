import { InvalidArgumentError, Option } from 'commander';
import { limits } from '../../domain/protocol/limits.js';
import { cleanText } from '../../domain/text/text.js';
import type { SettingType } from '../settings/types.js';

/** Flags that several commands have, and that are no settings. */

export const selectorFlag = (): Option => new Option('-l, --selector <query>', 'A label query, as in kubectl.');

export const reasonFlag = (): Option =>
  new Option('--reason <text>', 'Why, for whoever looks next.').argParser((text) =>
    cleanText(text, limits.operatorReasonBytes),
  );

/** Reads a flag that is no setting, by the same rules as one. */
export function parserOf<T>(type: SettingType<T>): (text: string) => T {
  return (text) => {
    const value = type.parse(text.trim());
    if (value === undefined) throw new InvalidArgumentError(`It must be ${type.allowed}.`);
    return value;
  };
}
