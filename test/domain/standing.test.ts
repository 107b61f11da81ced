import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Evidence } from '../../domain/liveness/evidence.js';
import { judge } from '../../domain/liveness/judge.js';
import type { Cluster } from '../../domain/liveness/policy.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { parseStanding } from '../../domain/protocol/wire.js';
import { histories } from './arbitraries.js';
import { seeded } from './fixtures.js';

type Check = (step: { before?: Standing; after: Standing; cluster: Cluster; evidence: Evidence }) => void;

function always(check: Check) {
  fc.assert(
    fc.property(histories, (history) => {
      let before: Standing | undefined;
      for (const { cluster, evidence } of history) {
        const after = judge(before, cluster, evidence);
        check({ before, after, cluster, evidence });
        before = after;
      }
    }),
    { ...seeded, numRuns: 1_000 },
  );
}

describe('on any evidence, a standing', () => {
  it('keeps the fields that a later release has added to it', () => {
    const added = { later: { id: 'x', sinceMs: 1 } };
    always(({ before, cluster, evidence }) => {
      if (before?.uid !== cluster.uid) return;
      const stored = parseStanding(JSON.stringify({ ...before, ...added, wait: 'NotKnownHere' }));
      expect((judge(stored, cluster, evidence) as any).later).toEqual(added.later);
    });
  });

  it('is a fixed point of the rules, also after it was stored and read back', () => {
    always(({ after, cluster, evidence }) => {
      const stored = parseStanding(JSON.stringify(after));
      expect(judge(stored, cluster, evidence)).toBe(stored);
    });
  });

  it('is evicted only when due, permitted, unpaused, in no doubt, and heard for G', () => {
    let evictions = 0;
    always(({ before, after, cluster: { policy }, evidence: { nowMs, hearing, paused, permitUntilMs } }) => {
      if (after.evictedAtMs === undefined || before?.evictedAtMs !== undefined) return;
      evictions += 1;
      expect(['HeartbeatStopped', 'DiskFull']).toContain(after.reason);
      expect([policy.mode, paused, permitUntilMs !== undefined]).toEqual(['enforce', false, true]);
      expect(nowMs - after.notReadySinceMs!).toBeGreaterThanOrEqual(policy.evictionDelayMs as number);
      expect(nowMs - hearing!.sinceMs).toBeGreaterThanOrEqual(policy.gracePeriodMs);
    });
    expect(evictions).toBeGreaterThan(20);
  });

  it('turns silent only when the hub has been hearing for G', () => {
    always(({ before, after, cluster, evidence: { nowMs, hearing } }) => {
      if (after.verdict === 'silent' && before?.verdict !== 'silent')
        expect(nowMs - hearing!.sinceMs).toBeGreaterThanOrEqual(cluster.policy.gracePeriodMs);
    });
  });
});
