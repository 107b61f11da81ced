import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Evidence } from '../../domain/liveness/evidence.js';
import { decide, isVouchedAfterLook } from '../../domain/liveness/look.js';
import { next } from '../../domain/liveness/next.js';
import type { Purpose } from '../../domain/protocol/looks.js';
import { type HeartbeatSignal, isWellFormed } from '../../domain/protocol/signals.js';
import { type ClusterState, newClusterState } from '../../domain/protocol/state.js';
import { lookOptions, lookRequest, nextLook, takeIn } from '../../workflows/cluster/timekeeping.js';
import { histories } from '../domain/arbitraries.js';
import { at, beatAt, clusterOf, evidenceAt, seeded } from '../domain/fixtures.js';

function look(state: ClusterState, purpose: Purpose, read: Evidence, nowMs = read.nowMs, cluster = clusterOf()) {
  const request = lookRequest(state, nowMs);
  const { standing, evidence, dropped } = decide(purpose, request, cluster, undefined, read);
  const seen = { cluster, standing, evidence };
  const answer = next(seen, isVouchedAfterLook(request, seen), 790_000);
  const result = { outcome: dropped ? 'dropped' : 'written', ...seen, next: answer, deliveries: [] } as any;
  return takeIn(state, { kind: 'looked', purpose, startedAtMs: nowMs, result }, nowMs);
}

const ready = look(newClusterState('a'), 'enrol', evidenceAt(0, beatAt(0)));

function news(why: HeartbeatSignal['why'], beatSecond: number, second: number, of = ready): HeartbeatSignal {
  const { cluster, standing } = of.known!;
  const evidence = evidenceAt(second, beatAt(beatSecond));
  const vouched = why !== 'overdue';
  return {
    ...evidence,
    version: 1,
    why,
    vouchForMs: vouched ? 790_000 : 0,
    revision: standing.revision,
    next: next({ cluster, standing, evidence }, vouched, 790_000),
  };
}
const hear = (state: ClusterState, payload: HeartbeatSignal, second: number) =>
  takeIn(state, { kind: 'signal', signal: { name: 'heartbeat', payload } }, at(second));

const silent = look(hear(ready, news('overdue', 10, 30), 30), 'markUnknown', evidenceAt(50, beatAt(10)));

describe("a cluster's workflow", () => {
  it('makes local looks in a large incident, but not to evict or to try again', () => {
    const result = { outcome: 'unchanged', ...silent.known, deliveries: [], crowded: true } as any;
    const crowded = takeIn(silent, { kind: 'looked', purpose: 'check', startedAtMs: at(60), result }, at(60));
    const failed = takeIn(crowded, { kind: 'failed', purpose: 'check', message: 'no' }, at(61));
    const locals = (purpose: Purpose) => [silent, crowded, failed].map((state) => lookOptions(state, purpose).local);
    expect([locals('requestEviction'), locals('evict')]).toEqual([
      [false, true, false],
      [false, false, false],
    ]);
  });

  it('keeps only a fallback timer while the relay vouches', () => {
    expect(nextLook(ready)).toMatchObject({
      purpose: 'check',
      atMs: at(790),
      timer: expect.stringMatching(/fallback/),
    });
  });

  it('sets its timer to the rest of G for an overdue beat', () => {
    expect(nextLook(hear(ready, news('overdue', 10, 30), 30))).toMatchObject({
      purpose: 'markUnknown',
      atMs: at(50),
      timer: expect.stringMatching(/^beat overdue: grace period ends; ready, last heard /),
    });
  });

  it('follows an answer that no rule of today gives, so rules can change without it', () => {
    const looks = [{ purpose: 'markUnhealthy' as const, atMs: at(33), summary: 'a new rule', timer: 'its timer' }];
    const signal = news('checkpoint', 10, 11);
    expect(nextLook(hear(ready, { ...signal, next: { ...signal.next!, looks } }, 11))).toEqual(looks[0]);
  });

  it.each([undefined, true] as const)('times the eviction delay under the brake, with backlog %s', (backlog) => {
    const braked = evidenceAt(50, beatAt(10), { brake: 'fleet' });
    const state = look(hear(ready, { ...news('overdue', 10, 50), backlog }, 50), 'markUnknown', braked);
    expect(nextLook(state)).toMatchObject({ purpose: 'requestEviction', atMs: at(350) });
    expect(state.backlog).toBeUndefined();
  });

  it("keeps its own clock on the delay when a signal shows that the store's has jumped ahead", () => {
    const jumped = hear(silent, news('overdue', 10, 5_000, silent), 60);
    expect(nextLook(jumped)).toMatchObject({ purpose: 'requestEviction', atMs: at(348) });
  });

  it.each([
    ['has no answer, as from a released relay', { next: undefined }, 'check'],
    ['was worked out from an older standing', { revision: 0 }, 'check'],
    ['was worked out from a standing that it does not know', { revision: 9 }, 'review'],
    ['was built before its last look', { nowMs: at(-1) }, 'check'],
  ])('looks for itself after a signal that %s', (_, change, purpose) => {
    const state = hear(ready, { ...news('overdue', 10, 30), ...change }, 30);
    expect(nextLook(state)).toMatchObject({ purpose, atMs: 0 });
    expect(nextLook(look(state, 'check', evidenceAt(30, beatAt(10))))).toMatchObject({ atMs: at(50) });
  });

  it('makes no look for such a signal if it says only what is known', () => {
    expect(nextLook(hear(ready, { ...news('heard', 0, 0), revision: 0 }, 1))).toEqual(nextLook(ready));
  });

  it('goes on from the state of a released run, with a look and with the same countdown', () => {
    const crossed = { ...silent, known: { ...silent.known!, next: undefined } };
    expect(nextLook(crossed)).toMatchObject({ atMs: 0 });
    expect(lookRequest(crossed, at(60)).countdown).toEqual({ sinceMs: at(50), elapsedMs: 10_000 });
    expect(nextLook(look(crossed, 'check', evidenceAt(60, beatAt(10))))).toEqual(nextLook(silent));
  });

  it('ends with the same timer however signals repeat and cross', () => {
    const all = [news('checkpoint', 10, 11), news('overdue', 10, 30), news('resumed', 35, 35), news('overdue', 35, 55)];
    const orders = fc.shuffledSubarray([...all, ...all], { minLength: 8 });
    fc.assert(
      fc.property(orders, (order) => {
        let state = order.reduce((before, signal) => hear(before, signal, 56), ready);
        if (state.recheck) state = look(state, 'check', evidenceAt(56, beatAt(35)));
        expect(nextLook(state)).toMatchObject({ purpose: 'markUnknown', atMs: at(75) });
      }),
      seeded,
    );
  });

  it('backs off after a failed look, until there is news', () => {
    const fail = (state: ClusterState) => takeIn(state, { kind: 'failed', purpose: 'check', message: 'away' }, at(100));
    const failing = Array.from({ length: 20 }).reduce(fail, ready);
    expect(nextLook(failing)).toMatchObject({ timer: expect.stringMatching(/try again/), atMs: at(120) });
    expect(nextLook(hear(failing, news('checkpoint', 100, 101), 101))?.atMs).toBe(at(120));
    expect(nextLook(hear(failing, news('resumed', 100, 101), 101))?.atMs).toBe(at(101));
  });

  it('ends when its object has gone', () => {
    const gone = takeIn(ready, { kind: 'looked', purpose: 'review', startedAtMs: 0, result: { outcome: 'gone' } }, 0);
    expect(nextLook(gone)).toBeUndefined();
  });

  it('never spins: on any evidence, three looks bring it to a timer in the future, by an answer that a signal may carry', () => {
    fc.assert(
      fc.property(histories, (history) => {
        let state = newClusterState('a');
        for (const [index, { cluster, evidence }] of history.entries()) {
          const nowMs = at(100 * index);
          const signal = { name: 'roster', payload: { version: 1, why: 'drift' } } as const;
          state = takeIn(state, { kind: 'signal', signal }, nowMs);
          for (let looks = 0; looks < 3 && nextLook(state)!.atMs <= nowMs; looks++)
            state = look(state, nextLook(state)!.purpose, evidence, nowMs, cluster);
          expect(nextLook(state)!.atMs).toBeGreaterThan(nowMs);
          const payload = JSON.parse(JSON.stringify({ nowMs, vouchForMs: 0, revision: 0, next: state.known!.next }));
          expect(isWellFormed({ name: 'heartbeat', payload })).toBe(true);
        }
      }),
      { ...seeded, numRuns: 500 },
    );
  });

  it('refuses a signal of the wrong shape, and survives any that it takes', () => {
    const paths = [
      ...['nowMs', 'hearing', 'beat', 'vouchForMs', 'revision', 'review', 'why', 'next'],
      ...['looks', 'looks.0', 'vouched', 'show', 'show.deadlineMs'].map((path) => `next.${path}`),
      ...['purpose', 'atMs', 'afterCountdownMs', 'timer'].map((path) => `next.looks.0.${path}`),
    ];
    expect(isWellFormed({ name: 'heartbeat', payload: 'beat' })).toBe(false);
    let taken = 0;
    fc.assert(
      fc.property(fc.constantFrom(...paths), fc.jsonValue(), (path, value) => {
        const payload = JSON.parse(JSON.stringify(news('overdue', 10, 30)));
        const fields = path.split('.');
        fields.slice(0, -1).reduce((holder, field) => holder[field], payload)[fields.at(-1)!] = value;
        if (!isWellFormed({ name: 'heartbeat', payload })) return;
        taken += 1;
        expect(nextLook(hear(ready, payload, 30))).toMatchObject({
          atMs: expect.toSatisfy(Number.isFinite),
          timer: expect.any(String),
        });
      }),
      seeded,
    );
    expect(taken).toBeGreaterThan(10);
  });
});
