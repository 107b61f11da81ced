import { createRequire } from 'node:module';
import { isatty } from 'node:tty';
import pino, { type DestinationStream } from 'pino';
import type pinoPretty from 'pino-pretty';

export type Logger = pino.Logger;

export interface LogOptions {
  level: pino.LevelWithSilent;
  /** `auto` is `pretty` on a terminal and `json` elsewhere. */
  format: 'auto' | 'json' | 'pretty';
}

interface LoggedError {
  type: string;
  message: string;
  code?: string | number;
  /** Frames only: the message is not repeated. */
  stack?: string[];
  cause?: LoggedError;
  errors?: LoggedError[];
}

const stderrFd = 2;
const maxCauseDepth = 8;
const maxAggregatedErrors = 8;
const unprintable = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Replaces each character that could move the cursor or reorder a line with its JSON escape. */
export function escapeControls(text: string): string {
  return text.replace(unprintable, (char) =>
    char === '\n' ? '\\n' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A logger on stderr. Writes are synchronous, so no line is lost when the process exits. */
export function createLogger({ level, format }: LogOptions): Logger {
  const stderr = pino.destination({ fd: stderrFd, sync: true });
  const onTerminal = isatty(stderrFd);
  const render =
    format === 'pretty' || (format === 'auto' && onTerminal)
      ? prettyRenderer(onTerminal && !process.env.NO_COLOR && process.env.TERM !== 'dumb')
      : (line: string): string => `${escapeControls(line.trimEnd())}\n`;
  const destination: DestinationStream = { write: (line) => void stderr.write(render(line)) };

  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
      // Temporal's SDK logs its errors under `error`.
      serializers: { err: serializeError, error: serializeError },
    },
    destination,
  );
}

/** Libraries attach whole requests to their errors, credentials included, so only known properties are copied. */
function serializeError(error: unknown, depth = 0): LoggedError {
  if (typeof error !== 'object' || error === null) return { type: typeof error, message: String(error) };
  const { name, message, code, stack, cause, errors } = error as Record<string, unknown>;
  const logged: LoggedError = {
    type: typeof name === 'string' ? name : 'object',
    message: typeof message === 'string' ? message : '',
  };
  if (typeof code === 'string' || typeof code === 'number') logged.code = code;
  if (typeof stack === 'string') logged.stack = stack.match(/(?<=^ +)at .*/gm) ?? [];
  if (depth >= maxCauseDepth) return logged;
  if (cause !== undefined && cause !== null) logged.cause = serializeError(cause, depth + 1);
  if (depth < 2 && Array.isArray(errors)) {
    logged.errors = errors.slice(0, maxAggregatedErrors).map((each) => serializeError(each, depth + 1));
  }
  return logged;
}

function prettyRenderer(colorize: boolean): (line: string) => string {
  const { prettyFactory } = createRequire(import.meta.url)('pino-pretty') as typeof pinoPretty;
  const prettify = prettyFactory({ colorize, singleLine: true, translateTime: 'SYS:HH:MM:ss.l' });
  return (line) => {
    const { err, error, ...entry } = JSON.parse(line, escapeDeeply) as Record<string, unknown>;
    const failures = [err, error].filter((each) => each !== undefined) as LoggedError[];
    entry.msg = failures.reduce(
      appendCauses,
      typeof entry.msg === 'string' ? entry.msg : JSON.stringify(entry.msg ?? ''),
    );
    const frames = entry.level === 'error' || entry.level === 'fatal' ? (failures[0]?.stack ?? []) : [];
    return prettify(entry) + frames.map((frame) => `    ${frame}\n`).join('');
  };
}

function escapeDeeply(_key: string, value: unknown): unknown {
  if (typeof value === 'string') return escapeControls(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [escapeControls(key), inner]));
}

/** Adds each message of the chain that the text does not already quote. */
function appendCauses(text: string, error: LoggedError): string {
  const longer = text.includes(error.message) ? text : `${text}: ${error.message}`;
  return [...(error.errors ?? []), ...(error.cause ? [error.cause] : [])].reduce(appendCauses, longer);
}
