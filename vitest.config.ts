import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Tests on real servers mostly wait for timers, so more files than cores can run at once.
    maxWorkers: 3,
    maxConcurrency: 8,
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { requireAssertions: false, poll: { timeout: 45_000, interval: 100 } },
  },
});
