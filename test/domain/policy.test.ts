import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyOverrides, timingNames } from '../../domain/liveness/policy.js';
import { defaults, seeded } from './fixtures.js';

describe("a cluster's own settings", () => {
  it('replace the defaults, and empty ones do not', () => {
    const given = { gracePeriod: ' 1m30s ', evictionDelay: 'Never', failureThreshold: '', recoveryThreshold: null };
    const policy = { ...defaults, gracePeriodMs: 90_000, evictionDelayMs: 'never' };
    expect(applyOverrides(defaults, given)).toEqual({ policy, problems: [] });
  });

  it.each(['0s', '29s'])('a grace period of %j is named and ignored', (gracePeriod) => {
    const problems = [expect.stringMatching(/^gracePeriod is .*using the default, 40s$/)];
    expect(applyOverrides(defaults, { gracePeriod })).toEqual({ policy: defaults, problems });
  });

  it.each(['40', 40, 'never', '1d', '999999h', {}])(
    'a grace period of %j may have meant any time, and stops eviction',
    (gracePeriod) => {
      const problems = [expect.stringMatching(/^gracePeriod is .*using the default, 40s, and never evicting$/)];
      expect(applyOverrides(defaults, { gracePeriod })).toEqual({
        policy: { ...defaults, evictionDelayMs: 'never' },
        problems,
      });
    },
  );

  it.each(['evictionDelay', 'orphanEvictionDelay', 'agentDownDelay'])('a bad %s reads as never', (name) => {
    const { policy, problems } = applyOverrides({ ...defaults, agentDownDelayMs: 1_000 }, { [name]: '1d' });
    expect([policy[`${name}Ms`], problems]).toEqual(['never', [expect.stringMatching(/using never$/)]]);
  });

  it('always leave room for three beats in a grace period', () => {
    const value = fc.oneof(
      fc.nat(200).map((seconds) => `${seconds}s`),
      fc.jsonValue({ maxDepth: 1 }),
    );
    fc.assert(
      fc.property(fc.record(Object.fromEntries(timingNames.map((name) => [name, value]))), (overrides) => {
        const { policy } = applyOverrides(defaults, overrides);
        expect(policy.heartbeatIntervalMs).toBeGreaterThan(0);
        expect(policy.gracePeriodMs).toBeGreaterThanOrEqual(3 * policy.heartbeatIntervalMs);
      }),
      seeded,
    );
  });
});
