import { accessSync, constants, statSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { formatDuration, parseDuration } from '../../domain/text/duration.js';

export interface SettingType<T> {
  /** The value's name in --help. A type with none is a switch. */
  placeholder?: string;
  /** Completes the sentence "It must be ...". */
  allowed: string;
  /** Words to offer for a typo. */
  words?: readonly string[];
  /** Undefined for a value that is not allowed. */
  parse(text: string): T | undefined;
}

export interface Setting<T = unknown> {
  type: SettingType<T>;
  help: string;
  /** Replaces the ROLLCALL_ variable, for a setting that has a well-known one. */
  variable?: string;
  /** Read through `type`, like any other value. */
  default?: string;
  /** What --help says of the default. */
  defaultHelp?: string;
  /** Its value is never echoed. */
  secret?: boolean;
  /** Settings that it stands in for. Given from a weaker source they are passed over, and otherwise refused. */
  replaces?: readonly string[];
}

export type SettingTable = Record<string, Setting>;

type ValueOf<S extends Setting> = S['type'] extends SettingType<infer T> ? T : never;

export type SettingValues<Table extends SettingTable, Key extends keyof Table = keyof Table> = {
  [K in Key]: Table[K] extends { default: string } ? ValueOf<Table[K]> : ValueOf<Table[K]> | undefined;
};

export interface HostPort {
  host: string;
  port: number;
}

export function custom<T>(allowed: string, parse: (text: string) => T | undefined): SettingType<T> {
  return { placeholder: 'value', allowed, parse };
}

/** In milliseconds. */
export function duration({
  minMs = 0,
  maxMs = Infinity,
}: { minMs?: number; maxMs?: number } = {}): SettingType<number> {
  const range =
    maxMs === Infinity
      ? `of at least ${formatDuration(minMs)}`
      : `from ${formatDuration(minMs)} to ${formatDuration(maxMs)}`;
  return {
    placeholder: 'duration',
    allowed: `a duration ${range}, with a unit (ms, s, m or h, as in 1m30s)`,
    parse: (text) => within(parseDuration(text), minMs, maxMs),
  };
}

export function durationOr<const Word extends string>(
  word: Word,
  limits: { minMs?: number; maxMs?: number } = {},
): SettingType<number | Word> {
  return orWord(word, duration(limits));
}

interface NumberLimits {
  min: number;
  max: number;
  integer?: boolean;
}

export function number({ min, max, integer = false }: NumberLimits): SettingType<number> {
  return {
    placeholder: 'number',
    allowed: `a ${integer ? 'whole ' : ''}number ${max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`}`,
    parse(text) {
      const value = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
      return (integer ? Number.isSafeInteger(value) : Number.isFinite(value)) ? within(value, min, max) : undefined;
    },
  };
}

export function numberOr<const Word extends string>(word: Word, limits: NumberLimits): SettingType<number | Word> {
  return orWord(word, number(limits));
}

export function choice<const Word extends string>(words: readonly Word[]): SettingType<Word> {
  return {
    placeholder: words.join('|'),
    allowed: `one of ${words.join(', ')}`,
    words,
    parse: (text) => words.find((word) => word.toLowerCase() === text.toLowerCase()),
  };
}

export function flag(): SettingType<boolean> {
  return {
    allowed: 'true or false',
    words: ['true', 'false'],
    parse(text) {
      if (/^(true|yes|on|1)$/i.test(text)) return true;
      return /^(false|no|off|0)$/i.test(text) ? false : undefined;
    },
  };
}

/** Empty text is allowed only by a pattern that matches it. */
export function text({ pattern, allowed }: { pattern?: RegExp; allowed?: string } = {}): SettingType<string> {
  return {
    placeholder: 'text',
    allowed: allowed ?? (pattern ? `text that matches ${pattern.source}` : 'text that is not empty'),
    parse: (value) => (value.search(pattern ?? /./) === -1 ? undefined : value),
  };
}

/** An address to listen on. `:8080` is every IPv4 interface, and port 0 is any free port. */
export function hostPort(): SettingType<HostPort> {
  return {
    placeholder: 'host:port',
    allowed: 'HOST:PORT with a port up to 65535, as in 127.0.0.1:8080, [::1]:8080 or :8080',
    parse(value) {
      const [, ipv6, host, port] = /^(?:\[(.+)\]|([\w.-]*)):(\d{1,5})$/.exec(value) ?? [];
      if (port === undefined || Number(port) > 65_535 || (ipv6 !== undefined && !isIPv6(ipv6))) return undefined;
      return { host: ipv6 ?? (host || '0.0.0.0'), port: Number(port) };
    },
  };
}

/** The URL as it was written. */
export function httpUrl(): SettingType<string> {
  return {
    placeholder: 'url',
    allowed: 'a URL that starts with http:// or https://',
    parse: (value) => (/^https?:\/\/[^\s/]\S*$/i.test(value) && URL.canParse(value) ? value : undefined),
  };
}

export function file(): SettingType<string> {
  return {
    placeholder: 'file',
    allowed: 'the path of a file that exists and can be read',
    parse(path) {
      try {
        accessSync(path, constants.R_OK);
        return statSync(path).isDirectory() ? undefined : path;
      } catch {
        return undefined;
      }
    },
  };
}

/** As an absolute path. It need not exist yet. */
export function directory(): SettingType<string> {
  return { placeholder: 'dir', allowed: "a directory's path", parse: (path) => (path ? resolve(path) : undefined) };
}

function orWord<T, Word extends string>(word: Word, type: SettingType<T>): SettingType<T | Word> {
  return {
    placeholder: `${type.placeholder}|${word}`,
    allowed: `${type.allowed}, or ${word}`,
    words: [word],
    parse: (text) => (text.toLowerCase() === word.toLowerCase() ? word : type.parse(text)),
  };
}

function within(value: number | undefined, min: number, max: number): number | undefined {
  return value !== undefined && value >= min && value <= max ? value : undefined;
}
