import { readFileSync, writeFileSync } from 'node:fs';

const group = '/proc/self/autogroup';

/**
 * Linux shares the CPU among sessions. Each server has a session to itself, while all of vitest's workers are in one,
 * where they can starve for longer than a grace period and send no beats. So that session counts as three during a run.
 */
export default function claimFairShare() {
  try {
    const before = readFileSync(group, 'utf8').trim().split(' ').at(-1)!;
    writeFileSync(group, '-5');
    // vitest calls this once for each set of tests.
    return before === '-5' ? undefined : () => writeFileSync(group, before);
  } catch {
    // Only root on Linux may do it. Elsewhere a slow machine needs fewer workers.
    return undefined;
  }
}
