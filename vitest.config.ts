import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** What `.ci/run` adds to `npm test`: long runs, tests of tools, and what needs a browser, Helm or Prometheus. */
const slow = [
  'test/*/slow/*.test.ts',
  'test/cli/operator/{commands,platforms}.test.ts',
  'test/e2e/{backlog,orphans,restarts}.test.ts',
  'test/platforms/push.test.ts',
  'test/workers/leases/failures.test.ts',
  'test/deploy/{charts,installed,monitoring}.test.ts',
  'test/bench/*.test.ts',
  'test/sandbox/{sandbox,programs/*,servers/stack}.test.ts',
];

/** And then these, two at a time: each keeps a core busy, and would starve the others. */
const volume = [
  'test/e2e/slow/{conflicts,incidents,orphans-large}.test.ts',
  'test/workers/slow/lease-outage.test.ts',
  'test/simulation/{safeguards,slow/seeds}.test.ts',
];

const longest = /test\/(e2e|cli\/operator|workers|platforms\/\w+\.test|sandbox\/sandbox|simulation)/;

/** Long files start first, so that the run does not end with one of them alone. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      moduleId.includes('/test/e2e/') ? 0 : longest.test(moduleId) ? 1 : 2;
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

/**
 * Tests on real servers mostly wait for timers, so more files than cores can run at once. `VITEST_MAX_WORKERS`
 * overrules these numbers, and `--maxWorkers` does not.
 */
const sets = [
  // A Go server with little to do wastes less CPU on one thread.
  { name: 'product', maxWorkers: 4, env: { GOMAXPROCS: '1' }, include: ['test/**/*.test.ts'], exclude: [...slow, ...volume] },
  { name: 'slow', maxWorkers: 3, include: slow, exclude: volume },
  { name: 'volume', maxWorkers: 2, include: volume },
];

export default defineConfig({
  test: {
    // A worker keeps its modules and its servers from one file to the next: see test/harness/servers.ts.
    isolate: false,
    globalSetup: 'test/harness/fair-share.ts',
    unstubEnvs: true,
    // Built code runs as it is. Through the test runner's loader the simulation is several times slower.
    server: { deps: { external: [/\/dist\//] } },
    maxConcurrency: 8,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 45_000, interval: 200 } },
    // A sequencer of ours would overrule the flag.
    sequence: process.argv.includes('--sequence.shuffle') ? {} : { sequencer: LongestFirst },
    // The servers are short-lived, and spend much of their start-up collecting garbage.
    env: { GOGC: '300' },
    projects: sets.map((set, groupOrder) => ({ extends: true, test: { ...set, sequence: { groupOrder } } })),
  },
});
