import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { newMemory, remember, track } from '../../../domain/orphans/memory.js';
import { compare, type WorkRecord } from '../../../domain/orphans/records.js';

const hubHash = 'ours';
const record = (hash: string, createdMs?: number, more: Partial<WorkRecord> = {}): WorkRecord => ({
  name: `${hash}-app`,
  uid: hash,
  work: 'app',
  createdMs,
  ...more,
});
const orphansOf = (records: WorkRecord[], works = ['app']) =>
  compare({ hubHash, records }, new Set(works)).orphans.map(({ uid, why }) => `${uid} ${why}`);

describe('of the records of a work that exists', () => {
  test.each([
    ['the only one is kept, whatever its hash', [record('other', 1)], []],
    ['the newest is kept, and so is an older one of this hub', [record('ours', 1), record('other', 2)], []],
    ["an older one of another hub's is an orphan", [record('other', 1), record('ours', 2)], ['other OtherHub']],
    ['the newest is kept when none has the right hash', [record('a', 1), record('b', 2)], ['a OtherHub']],
    ['a tie keeps both', [record('other', 1), record('ours', 1)], []],
    ['all are kept when the agent sends no times', [record('other'), record('ours')], []],
    ['one without a time is not taken for older', [record('other'), record('ours', 2)], []],
    ['one without a time is not taken for newer', [record('other', 1), record('ours')], []],
    ['one with no agent id replaces none', [record('other', 1), record('ours', 2, { unowned: true })], []],
    ["another work's replaces none", [record('other', 1), record('ours', 2, { work: 'db' })], ['ours WorkMissing']],
  ])('%s', (_, records, orphans) => expect(orphansOf(records)).toEqual(orphans));

  test('those with the latest time are never orphans', () => {
    const drawn = fc.record({
      hash: fc.constantFrom('ours', 'a', 'b'),
      createdMs: fc.option(fc.nat(3), { nil: undefined }),
      unowned: fc.boolean(),
    });
    const property = fc.property(fc.array(drawn, { maxLength: 6 }), (all) => {
      const records = all.map(({ hash, createdMs, unowned }, at) => record(`${hash}${at}`, createdMs, { unowned }));
      const { orphans } = compare({ hubHash, records }, new Set(['app']));
      const kept = records.filter(({ uid, unowned }) => !unowned && !orphans.some((orphan) => orphan.uid === uid));
      for (const orphan of orphans) expect(kept.some(({ createdMs }) => createdMs! > orphan.createdMs!)).toBe(true);
    });
    fc.assert(property, { seed: 2, numRuns: 300 });
  });

  test('one that is kept loses its mark, and the delay that had begun on it', () => {
    const marked = record('other', 1, { mark: { by: 'rollcall', ageMs: 3_600_000 } });
    const clocks = { nowMs: 1e12, clockMs: 1e12 };
    const asOrphan = track(
      newMemory('c'),
      { orphans: [{ ...marked, why: 'OtherHub' }], returned: [], unowned: [] },
      clocks,
    );
    const memory = remember(newMemory('c'), asOrphan);
    expect(memory.cohorts).toHaveLength(1);
    const tracked = track(memory, compare({ hubHash, records: [marked] }, new Set(['app'])), clocks);
    expect(tracked).toEqual({ cohorts: [], found: [], toClear: [marked] });
  });
});

test('every record of a work that is missing is an orphan', () => {
  expect(orphansOf([record('ours', 1), record('other', 2)], [])).toEqual(['ours WorkMissing', 'other OtherHub']);
});
