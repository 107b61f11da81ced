import { describe, expect, test } from 'vitest';
import { loneBeat } from '../../../domain/liveness/beat.js';
import { judge } from '../../../domain/liveness/judge.js';
import { readCluster } from '../../../platforms/cluster.js';
import { objectWith, readingOn } from '../objects.js';

const read = (leaseDurationSeconds: number | undefined, hub: object = {}, annotations = {}) =>
  readCluster(readingOn('ocm', hub), objectWith({ leaseDurationSeconds }, annotations));

const grace = 'rollcall.dev/grace-period';
const interval = 'rollcall.dev/heartbeat-interval';

describe('timings on OCM, in seconds', () => {
  test.each([
    ['a missing duration is 60', undefined, {}, {}, 60, 300],
    ['so is 0', 0, {}, {}, 60, 300],
    ['G is five durations', 5, {}, {}, 5, 25],
    ["the hub's interval stands in for 0", 0, { heartbeatInterval: 10_000 }, {}, 10, 50],
    ["but not for the cluster's own", 60, { heartbeatInterval: 10_000 }, {}, 60, 300],
    ["the hub's G applies where it fits", 10, { gracePeriod: 30_000 }, {}, 10, 30],
    ['even one that equals the default', 10, { gracePeriod: 300_000 }, {}, 10, 300],
    ["the cluster's G comes before the hub's", 60, { gracePeriod: 30_000 }, { [grace]: '200s' }, 60, 200],
    ['a longer interval by annotation lengthens G', 10, {}, { [interval]: '2m' }, 120, 600],
    ['a shorter one does not shorten it', 60, {}, { [interval]: '1s' }, 1, 300],
  ])('%s', (_, lease, hub, annotations, intervalSeconds, graceSeconds) => {
    expect(read(lease, hub, annotations)).toMatchObject({
      policy: { heartbeatIntervalMs: intervalSeconds * 1000, gracePeriodMs: graceSeconds * 1000 },
      problems: undefined,
    });
  });

  test.each([
    ['a negative duration', -5, {}, {}, 'leaseDurationSeconds is -5'],
    [
      "a hub's G that would call a live stock agent silent",
      60,
      { gracePeriod: 30_000 },
      {},
      "the hub's gracePeriod is 30s",
    ],
    ["a cluster's G that would", 60, {}, { [grace]: '30s' }, 'gracePeriod is "30s"'],
  ])('%s is reported, and falls back', (_, lease, hub, annotations, problem) => {
    expect(read(lease, hub, annotations)).toMatchObject({
      policy: { heartbeatIntervalMs: 60_000, gracePeriodMs: 300_000 },
      problems: [expect.stringContaining(problem)],
    });
  });

  test('the start-up grace is G, unless the hub gives one', () => {
    expect(read(5).policy.startupGracePeriodMs).toBe(25_000);
    expect(read(5, { startupGracePeriod: 90_000 }).policy.startupGracePeriodMs).toBe(90_000);
  });

  test('a hub that is given both an interval and too short a G does not start', () => {
    expect(() => readingOn('ocm', { heartbeatInterval: 20_000, gracePeriod: 30_000 })).toThrow(
      'at least three intervals',
    );
  });

  test('going from 60 to 5 spares an agent on the old pace, and then finds a stop in 25', () => {
    const evidence = (beatAt: number, now: number) => ({
      nowMs: now * 1000,
      firstSeenMs: 0,
      hearing: { sinceMs: 0, sinceSeq: 0 },
      beat: loneBeat({ healthy: true }, { epoch: 1, seq: beatAt, atMs: beatAt * 1000 }),
    });
    const slow = judge(undefined, read(60), evidence(1, 1));
    const changed = judge(slow, read(5), evidence(1, 2));
    expect(judge(changed, read(5), evidence(1, 76)).verdict).toBe('ready');
    expect(judge(changed, read(5), evidence(400, 424)).verdict).toBe('ready');
    expect(judge(changed, read(5), evidence(400, 425)).verdict).toBe('silent');
  });
});
