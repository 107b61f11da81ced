import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { coverageOf } from '../../../domain/journal/hearing.js';
import { changesOf, pastsOf } from '../../../domain/journal/past.js';
import type { JournalRecord } from '../../../domain/journal/records.js';
import { reportOf } from '../../../domain/journal/report.js';
import { outcomeOf } from '../../../domain/journal/timings.js';
import type { Script } from '../history/play.js';
import { always, at, heard, journalOf, recordsOf, stock, withSilences } from './fleet.js';

const hour = (...records: (JournalRecord | JournalRecord[])[]) => journalOf(3600, heard(0, 3600), ...records);
const seconds = (ms: number) => ms / 1000;

describe('a fleet whose outages are known', () => {
  const journal = hour(
    recordsOf('steady', withSilences([100, 20]), { group: 'eu' }),
    recordsOf('flapper', withSilences([100, 50], [500, 50], [900, 70]), { group: 'eu' }),
    recordsOf(
      'ill',
      [
        ['well', 1000],
        ['ill', 300],
        ['well', 2300],
      ],
      { group: 'us' },
    ),
    recordsOf(
      'dead',
      [
        ['well', 3010],
        ['silent', 590],
      ],
      { group: 'us' },
    ),
  );
  const report = reportOf(journal, always);

  test('each outage runs from the last healthy sign to the first beat back', () => {
    const outages = report.outages.map((each) => [
      each.cluster,
      seconds(each.fromMs - at(0)),
      seconds(each.untilMs - each.fromMs),
      each.end,
      !!each.eviction,
    ]);
    expect(outages).toEqual([
      ['dead', 3000, 600, 'ongoing', true],
      ['ill', 1000, 300, 'recovered', true],
      ['flapper', 890, 80, 'recovered', false],
      ['flapper', 490, 60, 'recovered', false],
      ['flapper', 90, 60, 'recovered', false],
    ]);
  });

  test('availability is given by cluster, by group and for the fleet, the worst first', () => {
    expect(report.clusters.map(({ cluster, availability, flaps }) => [cluster, availability, flaps])).toEqual([
      ['dead', 3000 / 3600, false],
      ['ill', 3300 / 3600, false],
      ['flapper', 3400 / 3600, true],
      ['steady', 1, false],
    ]);
    expect(report.groups.map(({ group, availability }) => [group, availability])).toEqual([
      ['us', 6300 / 7200],
      ['eu', 7000 / 7200],
    ]);
    expect(report.fleet).toMatchObject({ clusters: 4, downMs: 1_100_000, unknownMs: 0, outages: 5, evictions: 2 });
    expect(report.fleet.timeToRecover).toEqual({ count: 4, medianMs: 60_000, p90Ms: 300_000, longestMs: 300_000 });
  });

  test('a period counts only its own part of an outage, and knows nothing of what came after', () => {
    const part = reportOf(journal, { fromMs: at(520), untilMs: at(1100) });
    expect(part).toMatchObject({ fromMs: at(520), untilMs: at(1100), cutShort: false });
    expect(part.fleet).toMatchObject({ downMs: (30 + 80 + 100) * 1000, outages: 3, evictions: 0 });
    expect(part.outages[0]).toMatchObject({ cluster: 'ill', end: 'ongoing' });
  });

  test('records that are written twice change nothing', () => {
    expect(reportOf({ ...journal, records: journal.records.flatMap((each) => [each, each]) }, always)).toEqual(report);
  });

  test("one cluster's transitions are those of its history", () => {
    const own = journal.records.filter((each) => 'cluster' in each && each.cluster === 'ill');
    expect(changesOf(own).map(({ to }) => to)).toEqual(['ready', 'unhealthy', 'evicted', 'ready']);
  });
});

describe('what the hub does not know', () => {
  const troubles = { deaf: [1000, 2000] as [number, number] };
  const report = (...records: JournalRecord[][]) =>
    reportOf(journalOf(3600, heard(0, 1000), heard(2000, 3600), ...records), always);

  test('a deaf spell is unknown, for the living and for a cluster that died in it', () => {
    const { clusters, deaf, outages, fleet } = report(
      recordsOf('lives', [['well', 3600]], { troubles }),
      recordsOf('dies', withSilences([1500, 800]), { troubles }),
    );
    expect(deaf).toEqual([{ fromMs: at(1000), untilMs: at(2000) }]);
    expect(clusters).toMatchObject([
      { cluster: 'dies', downMs: 310_000, unknownMs: 1_000_000 },
      { cluster: 'lives', availability: 1, downMs: 0, unknownMs: 1_000_000 },
    ]);
    expect(outages).toMatchObject([{ cluster: 'dies', end: 'recovered', measured: false }]);
    expect(fleet.timeToRecover).toBeUndefined();
  });

  test('so is a time in which only the Lease bridge was deaf, for the clusters that it hears', () => {
    const viaLease = recordsOf('stock', [['well', 60]]).map((each) => ({ ...each, viaLease: true }));
    const { clusters } = reportOf(hour(heard(0, 3000, 'lease'), viaLease, recordsOf('own', [['well', 60]])), always);
    expect(clusters.map(({ cluster, unknownMs }) => [cluster, unknownMs])).toEqual([
      ['own', 0],
      ['stock', 600_000],
    ]);
  });

  test('doubt is not down, and a deleted cluster counts only while it was there', () => {
    const doubt = {
      kind: 'verdict',
      cluster: 'a',
      atMs: at(1000),
      verdict: 'unhealthy',
      reason: 'IdentityConflict',
    } as const;
    const gone = { kind: 'verdict', cluster: 'a', atMs: at(1500), verdict: 'deleted' } as const;
    const journal = hour(recordsOf('a', [['well', 60]]), doubt, gone);
    expect(reportOf(journal, always).fleet).toMatchObject({
      readyMs: 1_000_000,
      downMs: 0,
      unknownMs: 500_000,
      outages: 0,
    });
    expect(reportOf(journal, { fromMs: at(2000), untilMs: Infinity }).clusters).toEqual([]);
  });

  test('an empty journal gives an empty report', () => {
    expect(reportOf(journalOf(10), always)).toMatchObject({
      cutShort: true,
      fleet: { clusters: 0, availability: undefined },
    });
  });
});

describe('beside a stock controller', () => {
  const settings = { mode: 'observe' } as const;
  const compared = (script: Script, ...calls: JournalRecord[]) =>
    reportOf(hour(recordsOf('a', script, { settings }), stock('a', 0, 'True'), calls), always).stock;

  test('a live cluster that it called Unknown is listed with the evidence, long after it took that back', () => {
    const { differences, agreed } = compared([['well', 60]], stock('a', 500, 'Unknown'), stock('a', 520, 'True'));
    expect(agreed).toBe(0);
    expect(differences).toEqual([
      {
        cluster: 'a',
        kind: 'kept',
        stock: 'Unknown',
        fromMs: at(500),
        untilMs: at(520),
        ended: true,
        evidence: 'rollcall had it Ready throughout; its last beat was 4s old',
      },
    ]);
  });

  test('a death that both noticed is no difference, whoever was first', () => {
    const both = compared(withSilences([1010, 600]), stock('a', 1300, 'Unknown'), stock('a', 1611, 'True'));
    expect(both).toMatchObject({ agreed: 1, soonerMs: 260_000, differences: [] });
    expect(compared(withSilences([1010, 600]), stock('a', 1020, 'Unknown'), stock('a', 1611, 'True')).soonerMs).toBe(
      -20_000,
    );
  });

  test('an outage that it never noticed is listed', () => {
    expect(compared(withSilences([1010, 100])).differences).toMatchObject([{ kind: 'missed', fromMs: at(1000) }]);
  });

  test('a call is not called wrong before the hub has heard for a grace period after it', () => {
    expect(compared([['well', 60]], stock('a', 3590, 'Unknown'))).toMatchObject({ undecided: 1, differences: [] });
  });

  test('a call made just after an outage of the hub says so', () => {
    const records = [
      recordsOf('a', [['well', 60]], { settings }),
      stock('a', 2001, 'Unknown'),
      stock('a', 2030, 'True'),
    ];
    const { differences } = reportOf(journalOf(3600, heard(0, 1000), heard(2005, 3600), ...records), always).stock;
    expect(differences[0]!.evidence).toContain(
      'the hub itself was deaf from 2030-01-01T00:16:40Z to 2030-01-01T00:33:25Z',
    );
  });

  test('a cluster that a witness found alive is one that rollcall kept', () => {
    const alive = { kind: 'outage', cluster: 'a', atMs: at(1045), diagnosis: 'AgentDown: it answered 200' } as const;
    const { differences } = compared(
      withSilences([1010, 100]),
      alive,
      stock('a', 1060, 'Unknown'),
      stock('a', 1111, 'True'),
    );
    expect(differences).toMatchObject([
      { kind: 'kept', evidence: expect.stringContaining('AgentDown: it answered 200') },
    ]);
  });
});

describe('timings', () => {
  const advice = (...records: JournalRecord[][]) => reportOf(hour(...records), always).timings!;

  test('blips call for the shortest round grace period that spares them, at the cost of that much later a verdict', () => {
    const { current, recommended, spared } = advice(
      recordsOf('wan', withSilences([100, 40], [500, 60], [900, 70])),
      recordsOf('calm', withSilences()),
    );
    expect(current).toMatchObject({ gracePeriodMs: 40_000, verdicts: 3 });
    expect(recommended).toEqual({
      gracePeriodMs: 90_000,
      evictionDelayMs: 120_000,
      verdicts: 0,
      evictions: 0,
      noticedLaterMs: 50_000,
      evictedLaterMs: 50_000,
    });
    expect(spared).toEqual(['wan']);
  });

  test('one eviction of a cluster that soon came back calls for a longer delay, and a long outage for nothing', () => {
    const { current, recommended } = advice(
      recordsOf('reboot', withSilences([100, 290])),
      recordsOf('flood', withSilences([100, 3000])),
    );
    expect(current.evictions).toBe(2);
    expect(recommended).toMatchObject({
      gracePeriodMs: 40_000,
      evictionDelayMs: 300_000,
      evictions: 1,
      noticedLaterMs: 0,
      evictedLaterMs: 180_000,
    });
  });

  test('a cluster with timings of its own is left out', () => {
    const own = recordsOf('own', withSilences([100, 290]), { settings: { evictionDelayMs: 10_000 } });
    const { current, recommended, ownTimings } = advice(
      own,
      recordsOf('a', [['well', 60]]),
      recordsOf('b', [['well', 60]]),
    );
    expect([ownTimings, recommended]).toEqual([1, current]);
  });

  test('what it says of other timings is what the rules do with them', () => {
    const tens = (min: number, max: number) => fc.integer({ min, max }).map((each) => each * 10);
    const outage = fc.tuple(fc.constantFrom('silent', 'ill'), tens(5, 30));
    fc.assert(
      fc.property(outage, tens(4, 16), tens(1, 30), (step, grace, delay) => {
        const script = [['well', 60], step, ['well', 30]] as Script;
        // Off the beats' grid, so that no deadline ties with a beat.
        const other = { gracePeriodMs: grace * 1000 + 3_000, evictionDelayMs: delay * 1000 + 3_000 };
        const outagesWith = (settings: object) => {
          const records = [heard(0, 3600), ...recordsOf('a', script, { settings })];
          return pastsOf(records, coverageOf(records), at(3600))[0]!.outages;
        };
        const [real] = outagesWith(other);
        expect(outcomeOf(outagesWith({})[0]!, other)).toEqual({ verdict: !!real, eviction: !!real?.eviction });
      }),
      { seed: 17, numRuns: 40 },
    );
  });
});
