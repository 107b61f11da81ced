import { sleep } from '../clients/waiting.js';

const sayEveryMs = 10_000;

/** Prints a line of progress, after the time since the benchmark began. */
export function say(text: string): void {
  const seconds = Math.floor(process.uptime());
  console.error(`${String(Math.floor(seconds / 60)).padStart(3)}:${String(seconds % 60).padStart(2, '0')}  ${text}`);
}

/** Whether `done` came true within the limit. Meanwhile it shows `state` now and then. */
export async function until(
  done: () => boolean | Promise<boolean>,
  limitMs: number,
  state: () => string,
  pollMs = 100,
): Promise<boolean> {
  const endMs = performance.now() + limitMs;
  let saidAtMs = performance.now();
  while (!(await done())) {
    if (performance.now() >= endMs) return false;
    if (performance.now() - saidAtMs >= sayEveryMs) {
      saidAtMs = performance.now();
      say(`  ${state()}`);
    }
    await sleep(Math.min(pollMs, Math.max(1, endMs - performance.now())));
  }
  return true;
}

export async function pass(ms: number, what: string): Promise<void> {
  const endMs = performance.now() + ms;
  const state = (): string => `${what}: ${Math.round((endMs - performance.now()) / 1000)} s left`;
  await until(() => false, ms, state, 1_000);
}
