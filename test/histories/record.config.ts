import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/histories/*.record.ts'],
    maxConcurrency: 16,
    testTimeout: 120_000,
    hookTimeout: 180_000,
  },
});
