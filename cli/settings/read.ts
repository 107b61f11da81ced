import { Option, type Command } from 'commander';
import { kebabCase } from '../../domain/protocol/names.js';
import { didYouMean, SettingError } from './errors.js';
import { readSettingsFile, type FileEntry } from './file.js';
import { flag, type Setting, type SettingTable, type SettingValues } from './types.js';
import { configVariable, readVariable, rejectUnknownVariables, variableOf } from './variables.js';

const maxEchoedLength = 200;

/** Gives a command a flag for each of these settings, and `--config`. */
export function addSettingFlags<Table extends SettingTable>(
  command: Command,
  table: Table,
  keys: readonly (keyof Table & string)[],
): Command {
  for (const key of new Set(keys)) {
    const setting = table[key] as Setting;
    const name = `--${kebabCase(key)}`;
    const { placeholder } = setting.type;
    const shownDefault = setting.defaultHelp ?? (setting.secret ? undefined : setting.default);
    const notes = `env: ${variableOf(key, setting)}${shownDefault ? `, default: ${shownDefault}` : ''}`;
    command.addOption(
      new Option(`${name} ${placeholder ? `<${placeholder}>` : '[true|false]'}`, `${setting.help} (${notes})`),
    );
    if (!placeholder) command.addOption(new Option(`--no-${kebabCase(key)}`).hideHelp());
  }
  command.option('--config <file>', `YAML file of settings, with keys in camelCase (env: ${configVariable})`);
  return command.configureOutput({ outputError: (text, write) => write(withoutFlagValue(text, command)) });
}

/** For a misspelt `--flag=value`, Commander finds no near name, and echoes what may be a secret. */
function withoutFlagValue(error: string, { options }: Command): string {
  const [, start, typed] = /^(error: unknown option) '(--[^=]+)=/.exec(error) ?? [];
  if (typed === undefined) return error;
  const names = options.flatMap(({ long, hidden }) => (long && !hidden ? [long] : []));
  return `${start} '${typed}'.${didYouMean(typed, names)}\n`;
}

/** Writes each bare switch as `--switch=true`, since Commander would take a cluster's name after it for its value. */
export function withSwitchValues(args: string[], table: SettingTable): string[] {
  const switches = Object.entries(table).flatMap(([key, { type }]) => (type.placeholder ? [] : `--${kebabCase(key)}`));
  const isBoolean = (arg = ''): boolean => flag().words?.includes(arg.toLowerCase()) ?? false;
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return args.map((arg, at) => (at < end && switches.includes(arg) && !isBoolean(args[at + 1]) ? `${arg}=true` : arg));
}

const givenKeys = new WeakMap<object, ReadonlySet<string>>();

/** Whether the user gave this one of the values that `readSettings` returned, though it may equal the default. */
export const wasGiven = <Values extends object>(values: Values, key: keyof Values & string): boolean =>
  givenKeys.get(values)?.has(key) ?? false;

/** Takes each setting from its flag, else its variable, else the settings file, else its default. */
export function readSettings<Table extends SettingTable, Key extends keyof Table & string>(
  command: Command,
  table: Table,
  keys: readonly Key[],
  env: NodeJS.ProcessEnv = process.env,
  fileRules: { refuseEmpty?: boolean } = {},
): SettingValues<Table, Key> {
  rejectUnknownVariables(table, env);
  const flags = command.opts<Record<string, string | boolean | undefined>>();
  const path = typeof flags.config === 'string' ? flags.config : readVariable(env, configVariable);
  const file = path ? readSettingsFile(path, Object.keys(table), fileRules) : new Map<string, FileEntry>();

  const givenAs = (key: string): Source | undefined => {
    const variable = variableOf(key, table[key] as Setting);
    const sources = [
      { text: flags[key]?.toString(), origin: `the flag --${kebabCase(key)}` },
      { text: readVariable(env, variable), origin: `the variable ${variable}` },
      { text: file.get(key)?.text, origin: `${path}, line ${file.get(key)?.line}` },
    ];
    return sources.map((source, rank) => ({ ...source, rank })).find(({ text }) => text !== undefined);
  };
  const given = new Map<string, Source>();
  for (const key of keys) {
    const source = givenAs(key);
    if (source) given.set(key, source);
  }
  dropReplaced(table, given);

  const entries = keys.map((key) => {
    const setting = table[key] as Setting;
    const { text, origin } = given.get(key) ?? { text: setting.default, origin: 'its default' };
    return [key, text === undefined ? undefined : parseValue(key, setting, text.trim(), origin)];
  });
  const values = Object.fromEntries(entries) as SettingValues<Table, Key>;
  givenKeys.set(values, new Set(given.keys()));
  return values;
}

/** Where a setting was given. The lowest rank is the strongest. */
interface Source {
  text: string | undefined;
  origin: string;
  rank: number;
}

function dropReplaced(table: SettingTable, given: Map<string, Source>): void {
  for (const [key, source] of given) {
    for (const other of table[key]?.replaces ?? []) {
      const rival = given.get(other);
      if (rival && rival.rank <= source.rank) {
        throw new SettingError(
          `${key} (from ${source.origin}) takes the place of ${other} (from ${rival.origin}). Give only one of them.`,
        );
      }
      given.delete(other);
    }
  }
}

function parseValue(key: string, { type, secret }: Setting, text: string, origin: string): unknown {
  const value = type.parse(text);
  if (value !== undefined) return value;
  const shown = secret ? 'the value given' : `"${withoutUserInfo(text).slice(0, maxEchoedLength)}"`;
  const hint = secret || !/^\p{L}/u.test(text) ? '' : didYouMean(text, type.words ?? []);
  throw new SettingError(`${key} cannot be ${shown} (from ${origin}). It must be ${type.allowed}.${hint}`);
}

function withoutUserInfo(text: string): string {
  return text.replace(/^(\w+:\/\/)?.*@/s, '$1***@');
}
