import fc from 'fast-check';
import { expect, it } from 'vitest';
import { judge } from '../../domain/liveness/judge.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { DeadlineQueue } from '../../domain/relay/deadline-queue.js';
import { assess, isDown, isSettled, type Member, nextDeadlineMs } from '../../domain/relay/member.js';
import { lagOf } from '../../domain/relay/news.js';
import { histories } from './arbitraries.js';
import { at, beatAt, clusterOf, epoch, evidenceAt, seeded } from './fixtures.js';

/** A pulse that proves this hearing at any time. */
const momentAt = (nowMs: number, hearing?: object, paused?: boolean) => ({
  nowMs,
  paused,
  pulse: hearing && ({ epoch, atMs: nowMs, maxGapMs: 2_000, previous: { atMs: nowMs, hearing } } as any),
});

/** Each member that a history passes through, both before and after its object has caught up. */
const members = histories.map((history) => {
  let standing: Standing | undefined;
  return history.flatMap(({ cluster, evidence }) =>
    [standing, (standing = judge(standing, cluster, evidence))].map((shown) => ({
      member: { cluster, standing: shown, drifted: false, firstSeenMs: at(0), sources: { nats: evidence.beat } },
      after: (ms: number) => momentAt(evidence.nowMs + ms, evidence.hearing, evidence.paused),
    })),
  );
});

it('the rules leave the verdict and its grounds as they are for a member with nothing to do', () => {
  let settled = 0;
  fc.assert(
    fc.property(members, (all) => {
      for (const { member, after } of all) {
        const assessment = assess(member, after(0));
        if (!isSettled(assessment)) continue;
        settled += 1;
        const { verdict, reason, clusterId } = member.standing!;
        const judged = judge(member.standing, member.cluster, assessment.evidence);
        expect([judged.verdict, judged.reason, judged.clusterId]).toEqual([verdict, reason, clusterId]);
        expect(isDown(assessment)).not.toBe(true);
      }
    }),
    seeded,
  );
  expect(settled).toBeGreaterThan(20);
});

it('nothing that the relay or the brake makes of a member changes before its next deadline', () => {
  fc.assert(
    fc.property(members, fc.double({ min: 0, max: 1, noNaN: true }), (all, share) => {
      for (const { member, after } of all) {
        const madeOf = (ms: number) => {
          const assessment = assess(member, after(ms));
          return { overdue: assessment.overdue, down: isDown(assessment), lags: lagOf(assessment) !== undefined };
        };
        const now = madeOf(0);
        const untilMs = Math.min(nextDeadlineMs(assess(member, after(0))) - after(0).nowMs, 1e9) - 1;
        // One that lags already is reminded by the relay's own clock, and looked at again then.
        for (const ms of [Math.floor(share * untilMs), untilMs])
          expect({ ...madeOf(ms), ...(now.lags && { lags: true }) }).toEqual(now);
      }
    }),
    seeded,
  );
});

const ready: Member = {
  cluster: clusterOf(),
  standing: judge(undefined, clusterOf(), evidenceAt(0, beatAt(0))),
  drifted: false,
  sources: { nats: beatAt(0) },
};
const assessAt = (second: number, change: Partial<Member> = {}) =>
  assess({ ...ready, ...change }, momentAt(at(second), { sinceMs: at(0), sinceSeq: 1 }));

it('a Ready member has nothing to do until its beat is overdue', () => {
  expect([19.999, 20].map((second) => isSettled(assessAt(second)))).toEqual([true, false]);
  expect(nextDeadlineMs(assessAt(1))).toBe(at(20));
});

it.each([
  ['drift', { drifted: true }],
  ['a change of its settings', { cluster: clusterOf({}, { group: 'north' }) }],
  ['its deletion', { cluster: clusterOf({}, { deleting: true }) }],
  ['an id that is not bound yet', { sources: { nats: beatAt(0, { clusterId: 'x' }) } }],
])('%s is something to do', (_, change) => {
  expect(isSettled(assessAt(1, change))).toBe(false);
});

it('the queue gives back what a walk through every deadline would', () => {
  const step = fc.record({ item: fc.nat(5), atMs: fc.nat(60), does: fc.constantFrom('set', 'set', 'wake', 'delete') });
  fc.assert(
    fc.property(fc.array(step, { minLength: 40 }), (steps) => {
      const [queue, plain] = [new DeadlineQueue<number>(), new Map<number, number>()];
      for (const [nowMs, { item, atMs, does }] of steps.entries()) {
        queue[does](item, atMs);
        if (does === 'set') plain.set(item, atMs);
        if (does === 'delete') plain.delete(item);
        const due = [...plain].filter(([, ms]) => ms <= nowMs).map(([each]) => each);
        for (const each of due) plain.delete(each);
        expect(queue.takeDue(nowMs)).toEqual(new Set(does === 'wake' ? [...due, item] : due));
      }
    }),
    seeded,
  );
});
