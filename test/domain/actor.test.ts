import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type Actor, newActor, step } from '../../domain/liveness/actor.js';
import type { Evidence } from '../../domain/liveness/evidence.js';
import { judge } from '../../domain/liveness/judge.js';
import { decide, type Purpose } from '../../domain/liveness/look.js';
import { lookRequest, plan } from '../../domain/liveness/plan.js';
import { type HeartbeatSignal, isWellFormed } from '../../domain/protocol/signals.js';
import { histories } from './arbitraries.js';
import { at, beatAt, clusterOf, evidenceAt, seeded } from './fixtures.js';

function look(actor: Actor, purpose: Purpose, read: Evidence, nowMs = read.nowMs, cluster = clusterOf()) {
  const { standing, evidence, dropped } = decide(purpose, lookRequest(actor, nowMs), cluster, undefined, read);
  const outcome = dropped ? 'dropped' : 'written';
  const result = { outcome, cluster, standing, evidence, vouchForMs: 790_000, deliveries: [] as [] } as const;
  return step(actor, { kind: 'looked', purpose, startedAtMs: nowMs, result }, nowMs);
}

const ready = look(newActor('a'), 'enrol', evidenceAt(0, beatAt(0)));

const news = (why: HeartbeatSignal['why'], beatSecond: number, second: number): HeartbeatSignal => ({
  ...evidenceAt(second, beatAt(beatSecond)),
  version: 1,
  why,
  vouchForMs: why === 'overdue' ? 0 : 790_000,
  revision: 1,
});
const hear = (actor: Actor, payload: HeartbeatSignal, second: number) =>
  step(actor, { kind: 'signal', signal: { name: 'heartbeat', payload } }, at(second));

describe('the actor', () => {
  it('keeps only a fallback timer while the relay vouches', () => {
    expect(plan(ready)).toEqual({ purpose: 'check', cause: 'fallback', atMs: at(790) });
  });

  it('sets its timer to the rest of G for an overdue beat', () => {
    expect(plan(hear(ready, news('overdue', 10, 30), 30))).toMatchObject({ purpose: 'markUnknown', atMs: at(50) });
  });

  describe('after a verdict', () => {
    const silent = (backlog: true | undefined, brake: Evidence['brake']) =>
      look(hear(ready, { ...news('overdue', 10, 50), backlog }, 50), 'markUnknown', {
        ...evidenceAt(50, beatAt(10)),
        brake,
      });
    const onTime = { purpose: 'requestEviction', cause: 'eviction', atMs: at(350) };

    it.each(['fleet', 'group'] as const)(
      "in a backlog, under the %s's brake, leaves the eviction to the relay",
      (brake) => {
        expect(plan(silent(true, brake))).toEqual({ ...onTime, timerAtMs: at(840) });
      },
    );

    it('times the eviction itself without a backlog, or without a brake', () => {
      expect([plan(silent(undefined, 'fleet')), plan(silent(true, undefined))]).toEqual([onTime, onTime]);
    });

    it('times it again once a signal tells of no backlog', () => {
      expect(plan(hear(silent(true, 'fleet'), news('overdue', 10, 99), 99))).toEqual(onTime);
    });
  });

  it('ends with the same plan however signals repeat and cross', () => {
    const all = [news('checkpoint', 10, 11), news('overdue', 10, 30), news('resumed', 35, 35), news('overdue', 35, 55)];
    const orders = fc.shuffledSubarray([...all, ...all], { minLength: 8 });
    fc.assert(
      fc.property(orders, (order) => {
        const actor = order.reduce((before, signal) => hear(before, signal, 56), ready);
        expect(plan(actor)).toEqual({ purpose: 'markUnknown', cause: 'grace', atMs: at(75) });
      }),
      seeded,
    );
  });

  it('backs off after a failed look, until there is news', () => {
    const fail = (actor: Actor) => step(actor, { kind: 'failed', purpose: 'check', message: 'away' }, at(100));
    const failing = Array.from({ length: 20 }).reduce(fail, ready);
    expect(plan(failing)).toMatchObject({ cause: 'retry', atMs: at(120) });
    expect(plan(hear(failing, news('checkpoint', 100, 101), 101))?.atMs).toBe(at(120));
    expect(plan(hear(failing, news('resumed', 100, 101), 101))?.atMs).toBe(at(101));
  });

  it('ends when its object has gone', () => {
    const gone = step(ready, { kind: 'looked', purpose: 'review', startedAtMs: 0, result: { outcome: 'gone' } }, 0);
    expect(plan(gone)).toBeUndefined();
  });

  it('never spins: on any evidence, three looks bring it to a timer in the future', () => {
    fc.assert(
      fc.property(histories, (history) => {
        let actor = newActor('a');
        for (const [index, { cluster, evidence }] of history.entries()) {
          const nowMs = at(100 * index);
          actor = step(
            actor,
            { kind: 'signal', signal: { name: 'roster', payload: { version: 1, why: 'drift' } } },
            nowMs,
          );
          for (let looks = 0; looks < 3 && plan(actor)!.atMs <= nowMs; looks++)
            actor = look(actor, plan(actor)!.purpose, evidence, nowMs, cluster);
          expect(plan(actor)!.atMs).toBeGreaterThan(nowMs);
        }
      }),
      { ...seeded, numRuns: 1_000 },
    );
  });

  it('refuses a signal of the wrong shape, and survives any that it takes', () => {
    const fields = ['nowMs', 'hearing', 'beat', 'vouchForMs', 'revision', 'review', 'why'];
    expect(isWellFormed({ name: 'heartbeat', payload: 'beat' })).toBe(false);
    fc.assert(
      fc.property(fc.constantFrom(...fields), fc.jsonValue(), (field, value) => {
        const signal = { name: 'heartbeat', payload: { ...news('overdue', 10, 30), [field]: value } } as const;
        if (isWellFormed(signal)) expect(plan(step(ready, { kind: 'signal', signal }, at(30)))?.atMs).not.toBeNaN();
      }),
      seeded,
    );
  });
});

describe('a look', () => {
  const cluster = clusterOf();
  const silent = judge(ready.known!.standing, cluster, evidenceAt(40, beatAt(0)));
  const permit = { version: 1, uid: cluster.uid, untilMs: at(410) } as const;
  const evict = (read: Evidence, given: object = {}, purpose: Purpose = 'evict') =>
    decide(purpose, { name: 'a', standing: silent, permit: { ...permit, ...given } }, cluster, silent, read);

  it('evicts with a permit, and tells it once', () => {
    expect(evict(evidenceAt(400, beatAt(0))).transitions).toMatchObject([{ kind: 'evicted', from: 'silent' }]);
  });

  it('is dropped if a beat has come since', () => {
    expect(evict(evidenceAt(400, beatAt(399)))).toMatchObject({ dropped: true, standing: silent, transitions: [] });
  });

  it.each([
    ['an expired permit', evidenceAt(410, beatAt(0)), {}],
    ["another object's permit", evidenceAt(400, beatAt(0)), { uid: 'earlier' }],
    ['a pause that was not read', evidenceAt(400, beatAt(0), { paused: undefined }), {}],
    ['a brake that came on after the permit', evidenceAt(400, beatAt(0), { brake: 'group' }), {}],
  ])('does not evict with %s', (_, read, given) => {
    expect(evict(read, given).standing.evictedAtMs).toBeUndefined();
  });

  it('tells a transition that an earlier attempt wrote before it failed', () => {
    const { transitions } = decide('check', lookRequest(ready, at(41)), cluster, silent, evidenceAt(41, beatAt(0)));
    expect(transitions).toMatchObject([{ kind: 'silent', atMs: at(40) }]);
  });

  it('rebuilds a wiped object from the workflow', () => {
    const { standing } = decide(
      'review',
      { name: 'a', standing: silent },
      cluster,
      undefined,
      evidenceAt(99, beatAt(0)),
    );
    expect(standing).toBe(silent);
  });
});
