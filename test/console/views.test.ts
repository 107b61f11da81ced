import { afterEach, describe, expect, test, vi } from 'vitest';
import { Latest } from '../../console/latest.js';
import { pastView } from '../../console/past.js';
import { fleetView, type Query } from '../../console/views.js';

describe('the fleet', () => {
  const cluster = (name: string, more: object = {}): any => ({
    name,
    state: 'ready',
    accepted: true,
    witness: { state: 'works' },
    problems: [],
    ...more,
  });
  const clusters = [
    cluster('eu-10', { group: 'eu', state: 'silent', reason: 'HeartbeatStopped', diagnosis: 'AgentDown: it answers' }),
    cluster('us-1', { group: 'us', state: 'unhealthy', reason: 'DiskFull', waiting: { reason: 'Held' }, hold: {} }),
    cluster('eu-2', { group: 'eu', reason: 'HeartbeatReceived' }),
    cluster('lab', { witness: { state: 'none' } }),
  ];

  test.each<[Query, string[]]>([
    [{}, ['eu-10', 'us-1', 'eu-2', 'lab']],
    [{ q: ' EU  agentdown ' }, ['eu-10']],
    [{ q: 'disk' }, ['us-1']],
    [{ q: '.*' }, []],
    [{ state: 'silent,unhealthy' }, ['eu-10', 'us-1']],
    [{ group: 'eu', state: 'ready' }, ['eu-2']],
    [{ group: '' }, ['lab']],
    [{ only: 'held' }, ['us-1']],
    [{ only: 'unwitnessed' }, ['lab']],
    [{ only: 'constructor', page: 'x' }, ['eu-10', 'us-1', 'eu-2', 'lab']],
  ])('%j lists %j', (query, names) => {
    expect(fleetView({ clusters, skipped: [] }, query).list.rows.map(({ name }) => name)).toEqual(names);
  });

  test('the map keeps every cluster in its place, and marks those that match', () => {
    expect(fleetView({ clusters, skipped: [] }, { state: 'silent' }).groups).toEqual([
      {
        name: 'eu',
        cells: [
          ['eu-2', 'ready', false],
          ['eu-10', 'silent', true],
        ],
      },
      { name: 'us', cells: [['us-1', 'unhealthy', false]] },
      { name: '', cells: [['lab', 'ready', false]] },
    ]);
  });

  test('of 10,000 clusters, the map has all and the list one page', () => {
    const many = Array.from({ length: 10_000 }, (_, at) => cluster(`c-${at}`, { group: `g-${at % 20}` }));
    const { groups, list } = fleetView({ clusters: many, skipped: [] }, { page: '999' });
    expect(groups.flatMap(({ cells }) => cells)).toHaveLength(10_000);
    expect(list).toMatchObject({ page: 200, pages: 200, first: 9_951, rows: many.slice(-50) });
  });
});

describe("a cluster's past", () => {
  const journal: any = {
    nowMs: 900,
    deaf: [{ fromMs: 20, untilMs: 30 }],
    changes: [
      { atMs: 10, to: 'ready' },
      { atMs: 500, to: 'silent' },
    ],
    records: [
      { kind: 'pause', atMs: 1, paused: true },
      { kind: 'verdict', atMs: 10, verdict: 'ready' },
      { kind: 'verdict', atMs: 10, verdict: 'ready' },
      { kind: 'verdict', atMs: 500, verdict: 'silent', reason: 'HeartbeatStopped' },
      { kind: 'release', atMs: 600, reason: 'mended' },
    ],
  };
  const texts = ({ lines }: ReturnType<typeof pastView>) => lines.map(({ kind, text }) => `${kind} ${text}`.trim());

  test('without Temporal, it comes from the journal', () => {
    const past = pastView(undefined, journal);
    expect(past).toMatchObject({
      fromMs: 10,
      untilMs: 900,
      changes: journal.changes,
      unknown: journal.deaf,
      hasHistory: false,
    });
    expect(texts(past)).toEqual(['ready', 'silent HeartbeatStopped', 'operator release: mended']);
  });

  test('the journal adds what is older than the history, and tells nothing twice', () => {
    const timeline = [{ atMs: 500, kind: 'silent', text: 'silent for 40s', times: 1 }];
    const past = pastView({ fromMs: 400, untilMs: 800, changes: [journal.changes[1]], timeline } as any, journal);
    expect(past.changes).toEqual(journal.changes);
    expect(texts(past)).toEqual(['ready', 'silent silent for 40s', 'operator release: mended']);
  });
});

describe('the last reading', () => {
  afterEach(() => void vi.restoreAllMocks());

  test('is shared, and outlasts a failure with its age and the reason', async () => {
    const now = vi.spyOn(performance, 'now').mockReturnValue(1_000);
    const read = vi.fn().mockResolvedValueOnce('a').mockRejectedValueOnce(new Error('away')).mockResolvedValue('b');
    const latest = new Latest(read);
    expect(await Promise.all([latest.get(), latest.get()])).toMatchObject([{ value: 'a' }, { value: 'a' }]);
    expect(await latest.get()).toEqual({ value: 'a', ageMs: 0 });
    expect(read).toHaveBeenCalledTimes(1);

    now.mockReturnValue(4_000);
    expect(await latest.get()).toEqual({ value: 'a', ageMs: 3_000, problem: 'away' });
    latest.expire();
    expect(await latest.get()).toEqual({ value: 'b', ageMs: 0 });
  });
});
