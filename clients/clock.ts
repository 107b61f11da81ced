import { setTimeout as delay } from 'node:timers/promises';

/** A process's own time and chance. Neither of its clocks ever measures silence: that takes store time. */
export interface Clock {
  /** It only runs forward, from an arbitrary start. */
  monotonicMs(): number;
  wallMs(): number;
  /** Resolves after `ms`, or as soon as `signal` aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  timeout(ms: number): AbortSignal;
  /** From 0 up to 1. */
  random(): number;
}

export const systemClock: Clock = {
  monotonicMs: () => performance.now(),
  wallMs: () => Date.now(),
  sleep: (ms, signal) => delay(ms, undefined, { signal }).catch(() => undefined),
  timeout: (ms) => AbortSignal.timeout(ms),
  random: () => Math.random(),
};
