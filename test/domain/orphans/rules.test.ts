import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Cluster } from '../../../domain/liveness/policy.js';
import { type Census, type Counted, isBraked, takeCensus } from '../../../domain/orphans/census.js';
import { type Conditions, freeOrphans } from '../../../domain/orphans/gate.js';
import { newOrphansState } from '../../../domain/orphans/state.js';
import { type Memory, newMemory, nextDeadline, remember, track } from '../../../domain/orphans/memory.js';
import { orphanLimits } from '../../../domain/orphans/names.js';
import { listingOf } from '../../../domain/orphans/pending.js';
import { compare, type WorkRecord } from '../../../domain/orphans/records.js';
import { nativeDefaults } from '../../../platforms/native/timings.js';
import { nextLook } from '../../../workflows/orphans/timekeeping.js';

const hour = 3_600_000;
const t0 = 1_800_000_000_000;
const seeded = { seed: 5, numRuns: 50 };
const hubHash = 'a'.repeat(64);
const record = (work: string, more: Partial<WorkRecord> = {}) => ({
  name: `${hubHash}-${work}`,
  uid: `uid-${work}`,
  work,
  ...more,
});
const aged = (ageMs: number) => ({ mark: { by: 'rollcall', ageMs } }) as const;

function look(memory: Memory, records: WorkRecord[], works: string[], nowMs: number) {
  const tracked = track(memory, compare({ hubHash, records }, new Set(works)), { nowMs, clockMs: nowMs });
  return { ...tracked, memory: JSON.parse(JSON.stringify(remember(memory, tracked))) as Memory };
}

describe('a delay', () => {
  const first = look(newMemory('c'), [record('app')], [], t0);

  test("keeps its start whatever the member's clock says later", () => {
    expect(look(first.memory, [record('app', aged(9 * hour))], [], t0 + 1_000).memory).toEqual(first.memory);
  });

  test("is not brought forward by the member's clock after its workflow is lost", () => {
    const comparison = compare({ hubHash, records: [record('app', aged(9 * hour))] }, new Set());
    const { cohorts } = track(newMemory('c'), comparison, { nowMs: t0 + 1_000, clockMs: t0 + 1_000 }, t0);
    expect(cohorts).toMatchObject([{ sinceMs: t0, sinceClockMs: t0 }]);
  });

  test('starts anew for another UID', () => {
    expect(look(first.memory, [record('app', { uid: 'new' })], [], t0 + 5).cohorts).toMatchObject([
      { sinceMs: t0 + 5 },
    ]);
  });

  test('starts anew when the work came and went before the mark could be cleared', () => {
    const marked = [record('app', aged(hour))];
    const back = look(first.memory, marked, ['app'], t0 + hour);
    expect(back).toMatchObject({ cohorts: [], toClear: marked });
    const again = look(back.memory, marked, [], t0 + hour + 5);
    expect(again).toMatchObject({ cohorts: [{ sinceMs: t0 + hour + 5 }], toClear: marked });
  });

  test('is never made earlier by merging, and the merged ones fit the limit', () => {
    const ages = fc.array(fc.nat(hour), { maxLength: 600, size: 'max' });
    const property = fc.property(ages, (agesMs) => {
      const records = agesMs.map((ageMs, at) => record(`w${at}`, aged(ageMs)));
      const { cohorts, memory } = look(newMemory('c'), records, [], t0);
      expect(cohorts.length).toBeLessThanOrEqual(orphanLimits.cohorts);
      expect(cohorts.flatMap(({ orphans }) => orphans)).toHaveLength(records.length);
      expect(cohorts.every(({ sinceMs, orphans }) => orphans.every(({ mark }) => sinceMs >= t0 - mark!.ageMs))).toBe(
        true,
      );
      expect(look(memory, records, [], t0 + 1).memory).toEqual(memory);
    });
    fc.assert(property, seeded);
  });

  test('of an hour has a timer that ends on the hour, however many looks have failed', () => {
    const nowMs = t0 + hour - 1_500;
    const deadline = nextDeadline(first.cohorts, hour, { nowMs, clockMs: nowMs });
    const next = nextLook(
      { ...newOrphansState('c'), failures: 30 },
      { count: 1, progress: 'waiting', deadline },
      nowMs,
    );
    expect(next).toEqual({ inMs: 1_500, summary: 'orphan eviction delay ends' });
    expect(nextDeadline(first.cohorts, 'never', { nowMs, clockMs: nowMs })).toBeUndefined();
  });

  test("is not ended by a jump of the store's clock", () => {
    const deadline = nextDeadline(first.cohorts, hour, { nowMs: t0 + 2 * hour, clockMs: t0 + 1_000 });
    expect(deadline).toEqual({ inMs: 0, notBeforeClockMs: t0 + hour - 2_000 });
  });
});

test('the most records that a cluster may have fit in a payload, and their listing in a message', () => {
  const records = Array.from({ length: orphanLimits.records }, (_, at) =>
    record(`${'w'.repeat(180)}${at}`, aged(at * 100)),
  );
  const { cohorts, memory } = look(newMemory('c'), records, [], t0);
  expect(JSON.stringify(memory).length).toBeLessThan(512 * 1024);
  expect(JSON.stringify(listingOf(cohorts, [])).length).toBeLessThan(orphanLimits.listingBytes + 100);
});

describe('the brake', () => {
  const many = (count: number, more: Partial<Counted>) =>
    Array.from({ length: count }, () => ({
      hasWorks: true,
      askedForMs: hour,
      patienceMs: 60_000,
      graceMs: 40_000,
      ...more,
    }));
  const lets = (census: Census) => !isBraked(census) && !census.unsure;
  const census = (...groups: Counted[][]) => takeCensus(groups.flat(), undefined, 0.55, t0);

  test('lets nothing through on an empty hub, however few have reported and however long ago', () => {
    const property = fc.property(
      fc.integer({ min: 1, max: 30 }),
      fc.integer({ min: 2, max: 30 }),
      fc.nat(),
      (told, silent, askedForMs) =>
        !lets(census(many(told, { hasOrphans: true, hasWorks: false }), many(silent, { hasWorks: false, askedForMs }))),
    );
    fc.assert(property, seeded);
  });

  test('doubts a cluster that has works only for as long as its report may take', () => {
    const one = many(1, { hasOrphans: true });
    expect(lets(census(one, many(9, { askedForMs: 59_000 })))).toBe(false);
    expect(lets(census(one, many(9, { askedForMs: 60_000 })))).toBe(true);
  });

  test('needs three clusters and the threshold, or both of two, among those that report', () => {
    expect(lets(census(many(2, { hasOrphans: true })))).toBe(false);
    expect(lets(census(many(2, { hasOrphans: true }), many(1, { hasOrphans: false })))).toBe(true);
    expect(lets(census(many(10, { hasOrphans: true }), many(10, { hasOrphans: false })))).toBe(true);
    expect(isBraked(census(many(11, { hasOrphans: true }), many(9, { hasOrphans: false })))).toBe(true);
    expect(isBraked(census(many(3, { hasOrphans: true }), many(97, {})))).toBe(true);
  });

  test('stays on for a grace period after it last tripped', () => {
    const tripped = census(many(3, { hasOrphans: true }));
    const later = (ms: number) => isBraked(takeCensus(many(3, { hasOrphans: false }), tripped, 0.55, t0 + ms));
    expect([later(39_999), later(40_000)]).toEqual([true, false]);
  });
});

describe('the gate', () => {
  const policy = { ...nativeDefaults, mode: 'enforce', maxHoldMs: hour, orphanEvictionDelayMs: hour } as const;
  const cluster: Cluster = { name: 'c', uid: 'c', accepted: true, deleting: false, policy };
  const nowMs = t0 + hour;
  const start = { sinceMs: t0, foundMs: t0 };
  const calm: Census = { version: 1, atMs: nowMs, affected: 1, doubtful: 0, counted: 9, unsure: false };
  const braked = { ...calm, brakedUntilMs: nowMs + 1 };
  const release = { version: 1, uid: 'c', throughMs: t0 } as const;
  const held = { hold: { untilMs: t0 + 9 * hour } };

  test.each<[string, Partial<Conditions>, Conditions['brake'], Partial<Cluster>, string]>([
    ['at its deadline', {}, {}, {}, 'free'],
    ['a millisecond before', { nowMs: nowMs - 1 }, {}, {}, 'not due'],
    ['held', {}, {}, held, 'Held'],
    ['held for longer than a hold may last', { heldSinceMs: t0 }, {}, held, 'free'],
    ['paused, though released', { paused: true }, { release }, {}, 'Paused'],
    ['braked', {}, { census: braked }, {}, 'Braked'],
    ['released', {}, { census: braked, release }, {}, 'free'],
    ['found after the release', {}, { census: braked, release: { ...release, throughMs: t0 - 1 } }, {}, 'Braked'],
    ["with a former cluster's release", {}, { census: braked, release: { ...release, uid: 'old' } }, {}, 'Braked'],
    ['with no census', {}, { census: undefined }, {}, 'Unsure'],
    ['with an old census', {}, { census: { ...calm, atMs: nowMs - 6_000 } }, {}, 'Unsure'],
    ['in a cluster that has just joined', {}, { watchedSinceMs: nowMs - 1_000 }, {}, 'Unsure'],
    ['in mark mode', {}, {}, { policy: { ...policy, mode: 'mark' } }, 'Announced'],
  ])('an orphan %s', (_, conditions, brake, changes, expected) => {
    const all = { nowMs, paused: false, brake: { census: calm, watchedSinceMs: t0, ...brake }, ...conditions };
    const { free, wait } = freeOrphans([start], { ...cluster, ...changes }, all);
    expect(free.length > 0 ? 'free' : (wait ?? 'not due')).toBe(expected);
  });
});
