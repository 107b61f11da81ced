import { type Command, Option } from 'commander';
import { escapeControls } from '../../clients/log.js';

/** Data goes to stdout, and everything else to stderr. */

export function addOutputFlag(command: Command): Command {
  return command.addOption(
    new Option('-o, --output <format>', 'text for people, json for programs').choices(['text', 'json']).default('text'),
  );
}

export const wantsJson = (command: Command): boolean => command.opts<{ output?: string }>().output === 'json';

/** The lines may carry colour, so outside text must be escaped first, as `formatTable` does. */
export function printLines(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

/** `line` puts it on one line, for a stream of documents. */
export function printJson(value: unknown, layout: 'indented' | 'line' = 'indented'): void {
  const json = JSON.stringify(value, undefined, layout === 'line' ? undefined : 2);
  // JSON leaves these as they are, and a terminal would act on them.
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  printLines([json.replace(/[\x7f-\x9f\p{Bidi_Control}]/gu, escape)]);
}

export function note(message: string): void {
  process.stderr.write(`${escapeControls(message)}\n`);
}

export const warn = (message: string): void => note(`warning: ${message}`);

/** Where an action tells what it has done: the terminal, or the console's page. */
export interface Voice {
  say: (lines: string[]) => void;
  note: (message: string) => void;
  warn: (message: string) => void;
}

export const terminal: Voice = { say: printLines, note, warn };

/** "1 cluster", "2 clusters". */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
