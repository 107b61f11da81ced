import fc from 'fast-check';
import type { Evidence } from '../../domain/liveness/evidence.js';
import { at, beatAt, clusterOf } from './fixtures.js';

const rarely = <T>(value: fc.Arbitrary<T>) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 5 }, value);
const mostly = <T>(value: fc.Arbitrary<T>) => fc.oneof(fc.constant(undefined), { arbitrary: value, weight: 6 });
const seconds = fc.constantFrom(0, 1, 10, 29, 30, 39, 40, 41, 60, 300, 1_000);

const policies = fc.record({
  gracePeriodMs: fc.constantFrom(30_000, 40_000, 100_000),
  startupGracePeriodMs: fc.constantFrom(10_000, 60_000),
  evictionDelayMs: fc.constantFrom(0, 30_000, 'never' as const),
  failureThresholdMs: fc.constantFrom(0, 30_000),
  recoveryThresholdMs: fc.constantFrom(0, 30_000),
  mode: fc.constantFrom('enforce' as const, 'enforce' as const, 'mark' as const),
  maxHoldMs: fc.constantFrom(30_000, 86_400_000),
  illHealthIsSilence: fc.boolean(),
});

const reports = fc.constantFrom(
  { healthy: true },
  { healthy: true, clusterId: 'one' },
  { healthy: true, clusterId: 'two' },
  { healthy: false, reason: 'DiskFull' },
  { healthy: false, reason: 'MalformedHeartbeat' },
);

const steps = fc.record({
  laterSeconds: fc.oneof({ arbitrary: seconds, weight: 8 }, fc.constant(-500)),
  policy: rarely(policies),
  refused: rarely(fc.constant(true)),
  rebind: rarely(fc.constantFrom('once', 'twice')),
  holdSeconds: rarely(seconds),
  beat: fc.option(fc.record({ report: reports, age: seconds, run: seconds }), { nil: undefined, freq: 2 }),
  hearingSeconds: mostly(seconds),
  paused: rarely(fc.constant(true)),
  permitted: fc.boolean(),
});

/** One object and its evidence at a few moments, with no care for whether a real hub could meet them in this order. */
export const histories = fc.tuple(policies, fc.array(steps, { minLength: 3, maxLength: 10 })).map(([policy, all]) => {
  let second = 10_000;
  let beat: Evidence['beat'];
  return all.map((step) => {
    second += step.laterSeconds;
    policy = step.policy ?? policy;
    if (step.beat) {
      const { report, age, run } = step.beat;
      beat = beatAt(second - age, { ...report, sinceMs: at(second - age - run) });
    }
    const hold = step.holdSeconds === undefined ? undefined : { untilMs: at(second + step.holdSeconds) };
    const heardFrom = step.hearingSeconds === undefined ? undefined : second - step.hearingSeconds;
    const evidence: Evidence = {
      nowMs: at(second),
      beat,
      hearing: heardFrom === undefined ? undefined : { sinceMs: at(heardFrom), sinceSeq: heardFrom + 10 },
      firstSeenMs: at(9_000),
      paused: step.paused ?? false,
      permitUntilMs: step.permitted ? at(second + 10) : undefined,
    };
    return { cluster: clusterOf(policy, { accepted: !step.refused, rebind: step.rebind, hold }), evidence };
  });
});
