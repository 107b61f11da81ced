import type { Policy } from '../../domain/liveness/policy.js';
import { didYouMean, SettingError } from '../settings/errors.js';
import { settings } from '../settings/table.js';

/** The settings that the rules apply to recorded evidence. The rest change the evidence itself, or the governor. */
const fields = {
  gracePeriod: 'gracePeriodMs',
  startupGracePeriod: 'startupGracePeriodMs',
  evictionDelay: 'evictionDelayMs',
  failureThreshold: 'failureThresholdMs',
  recoveryThreshold: 'recoveryThresholdMs',
  agentDownDelay: 'agentDownDelayMs',
  maxHold: 'maxHoldMs',
  mode: 'mode',
} as const satisfies Partial<Record<keyof typeof settings, keyof Policy>>;

export const whatIfNames = Object.keys(fields) as (keyof typeof fields)[];

const fold = (name: string): string => name.toLowerCase().replace(/[-_]/g, '');

/** Reads the values of `--what-if`, each one or more of `name=value`. `asked` is the same in its plain spelling. */
export function parseOtherSettings(given: string[]): { policy: Partial<Policy>; asked: Record<string, string> } {
  const policy: Partial<Policy> = {};
  const asked: Record<string, string> = {};
  for (const pair of given.flatMap((each) => each.split(','))) {
    const [, typed, text] = /^\s*([^=]*?)\s*=\s*(.*?)\s*$/s.exec(pair) ?? [];
    if (!typed || text === undefined)
      throw new SettingError(`--what-if takes SETTING=VALUE, such as gracePeriod=90s, and was given "${pair}".`);

    const name = whatIfNames.find((each) => fold(each) === fold(typed));
    if (!name) {
      const real = Object.keys(settings).some((each) => fold(each) === fold(typed));
      const why = real ? `a history cannot show what another ${typed} would have done` : `${typed} is no setting`;
      const hint = real ? '' : didYouMean(typed, whatIfNames);
      throw new SettingError(`--what-if: ${why}.${hint || ` It takes ${whatIfNames.join(', ')}.`}`);
    }
    const { type } = settings[name];
    const value = type.parse(text);
    if (value === undefined)
      throw new SettingError(`--what-if: ${name} cannot be "${text}". It must be ${type.allowed}.`);
    if (name in asked) throw new SettingError(`--what-if: ${name} is given twice.`);
    Object.assign(policy, { [fields[name]]: value });
    asked[name] = text;
  }
  return { policy, asked };
}
