import { describe, expect, test } from 'vitest';
import { coverageOf, hearingSince, provenBy } from '../../../domain/journal/hearing.js';
import { Ledger } from '../../../domain/journal/ledger.js';
import { type JournalRecord, parseRecord, subjectOf } from '../../../domain/journal/records.js';
import type { Observation } from '../../../domain/liveness/evidence.js';
import { play } from '../history/play.js';
import { at } from './fleet.js';

const seenLast = (...args: Parameters<typeof play>): Observation =>
  (play(...args).entries.findLast(({ kind }) => kind === 'looked') as any).result;
const reopened = (records: JournalRecord[], seconds: number) =>
  new Ledger(
    records.map((record) => ({ record, writtenMs: record.atMs })),
    at(seconds),
  );

describe('records', () => {
  const dead = seenLast([
    ['well', 60],
    ['silent', 300],
  ]);

  test('a replica that takes over writes only what the one before it missed', () => {
    const first = new Ledger([], at(0));
    first.noteCluster(seenLast([['well', 60]]));
    const written = first.take();
    const second = reopened(written, 400);
    second.noteCluster(dead);
    const missed = second.take();
    expect(missed).toMatchObject([
      { verdict: 'silent', beganMs: at(50) },
      { kind: 'outage', diagnosis: expect.stringMatching(/^NoWitness/) },
      { kind: 'eviction', announced: false },
    ]);

    const third = reopened(
      [...written, ...missed].map((each) => parseRecord(JSON.stringify(each))!),
      500,
    );
    third.noteCluster({ ...dead, evidence: { ...dead.evidence, nowMs: at(500), beat: undefined } });
    expect(third.take()).toEqual([]);
  });

  test('what lasts is said again before it ages out, and nothing of a deleted cluster is', () => {
    const ledger = new Ledger([], at(0));
    for (const name of ['stays', 'goes']) ledger.noteCluster({ ...dead, cluster: { ...dead.cluster, name } });
    for (const seconds of [400, 410]) ledger.noteGone('goes', at(seconds));
    const written = ledger.take();
    expect(written.filter((each: any) => each.verdict === 'deleted')).toHaveLength(1);
    ledger.restate(at(500), at(900));
    expect(ledger.take()).toEqual(written.filter((each: any) => each.cluster === 'stays' && each.kind !== 'outage'));
    ledger.restate(at(500), at(901));
    expect(ledger.take()).toEqual([]);
  });

  test("outside observe, the condition is the stock controller's only where it overrules Ready", () => {
    const ledger = new Ledger([], at(0));
    const ready = seenLast([['well', 60]]);
    const later = { ...ready, evidence: { ...ready.evidence, nowMs: at(50) } };
    for (const [seen, status] of [
      [later, 'True'],
      [dead, 'Unknown'],
      [later, 'Unknown'],
      [later, 'True'],
    ] as const)
      ledger.noteCluster(seen, { status });
    expect(ledger.take().flatMap((each) => (each.kind === 'stock' ? each.status : []))).toEqual(['Unknown', 'True']);
  });

  test('text is cleaned, and what does not fit the format is refused', () => {
    const hold = { kind: 'hold', cluster: 'a.b', atMs: 1, untilMs: 2, reason: 'one\n\x1b[2Jtwo', later: true };
    expect(parseRecord(hold)).toEqual({ kind: 'hold', cluster: 'a.b', atMs: 1, untilMs: 2, reason: 'one [2Jtwo' });
    expect(subjectOf(parseRecord(hold)!)).toBe('rollcall.v1.journal.cluster.hold.a.b');
    for (const bad of ['', '[]', { ...hold, kind: 'new' }, { ...hold, cluster: '>' }, { ...hold, atMs: 1e17 }])
      expect(parseRecord(bad)).toBeUndefined();
  });
});

describe('hearing', () => {
  const pulse = (seconds: number, before: number, since: number): any => ({
    atMs: at(seconds),
    seq: seconds,
    maxGapMs: 10_000,
    previous: { atMs: at(before), hearing: { sinceMs: at(since), sinceSeq: 0 } },
  });
  function follow(ledger: Ledger, from: number, until: number, since: number) {
    for (let now = from; now <= until; now++) ledger.noteHearing(provenBy(pulse(now, now - 1, since)), at(now));
    return ledger.take();
  }
  const spans = (records: JournalRecord[]) =>
    coverageOf(records).nats.map(({ fromMs, untilMs }) => [(fromMs - at(0)) / 1000, (untilMs - at(0)) / 1000]);

  test('an hour of it is a dozen records, and the pulse tells the rest', () => {
    const records = follow(new Ledger([], at(0)), 0, 3500, -9000);
    expect(records).toHaveLength(12);
    expect(spans([...records, ...hearingSince(records, pulse(3500, 3499, -9000))])).toEqual([[0, 3500]]);
  });

  test('a hub that was killed has its last minutes written by the next', () => {
    const records = follow(new Ledger([], at(0)), 0, 400, 0);
    const next = reopened(records, 5000);
    next.noteHearing(provenBy(pulse(5000, 400, 0)), at(5000));
    expect(spans([...records, ...follow(next, 5001, 5300, 5000)])).toEqual([
      [0, 400],
      [5000, 5300],
    ]);
  });

  test('a change of replica leaves no gap, and a time with no journal does, though the hub heard', () => {
    const records = follow(new Ledger([], at(0)), 0, 400, 0);
    expect(spans([...records, ...follow(reopened(records, 403), 403, 600, 0)])).toEqual([[0, 600]]);
    expect(spans([...records, ...follow(reopened(records, 9000), 9000, 9300, 0)])).toEqual([
      [0, 300],
      [9000, 9300],
    ]);
    expect(hearingSince(records, pulse(9000, 8999, 0))).toEqual([]);
  });
});
