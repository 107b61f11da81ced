import { backoffMs } from '../domain/protocol/backoff.js';
import { type Clock, systemClock } from './clock.js';
import type { Logger } from './log.js';

/** A fault that waiting will not cure. Its message says what to do. */
export class Misconfigured extends Error {
  override name = 'Misconfigured';
}

/** An error and its causes, on one line. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause === undefined ? '' : describeError(error.cause);
  return error.message.includes(cause) ? error.message : `${error.message}: ${cause}`;
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export const sleep = (ms: number, signal?: AbortSignal): Promise<void> => systemClock.sleep(ms, signal);

/** Tries until it works, saying what it waits for. It throws when `signal` aborts, or on `Misconfigured`. */
export async function waitFor<T>(
  what: string,
  attempt: () => Promise<T>,
  log: Logger,
  signal: AbortSignal,
): Promise<T> {
  for (let attempts = 0; ; attempts++) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Misconfigured) throw error;
      if (attempts % 20 === 0) log.warn({ why: describeError(error) }, `waiting for ${what}`);
      await sleep(backoffMs(attempts + 1, 100, 1_000), signal);
    }
  }
}

/** Runs `work` again and again until `signal` aborts. A failure is logged when it begins, and ends nothing. */
export async function repeat(
  what: string,
  pauseMs: () => number,
  work: () => unknown,
  log: Logger,
  signal: AbortSignal,
  clock: Clock = systemClock,
): Promise<void> {
  let failing = false;
  while (!signal.aborted) {
    try {
      await work();
      failing = false;
    } catch (error) {
      if (!failing && !signal.aborted) log.warn({ why: describeError(error) }, `cannot ${what}`);
      failing = true;
    }
    await clock.sleep(pauseMs(), signal);
  }
}

/** Waits for all of them, and then throws the first failure. */
export async function finishAll(work: Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === 'rejected') throw result.reason;
}
