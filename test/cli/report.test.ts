import { connect } from 'nats';
import { beforeAll, expect, test } from 'vitest';
import { JournalStream } from '../../clients/journal.js';
import { Store } from '../../clients/store.js';
import { busyWeek } from '../domain/journal/week.js';
import { useFolder } from '../security/folder.js';
import { command } from './command.js';

const folder = await useFolder();
const { url } = await folder.nats({});
const report = (...args: string[]) => command(['report', ...args], { NATS_URL: url });
let withoutJournal: Awaited<ReturnType<typeof report>>;

beforeAll(async () => {
  const nats = await connect({ servers: url });
  const store = await Store.open(nats);
  await store.ensure(1);
  withoutJournal = await report();
  const stream = new JournalStream(store);
  await stream.ensure(3_600_000);
  await Promise.all(busyWeek(Date.now()).records.map((record) => stream.append(record)));
  await nats.close();
});

test('with no journal, it says what makes one', () => {
  expect(withoutJournal).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('journalAge') });
});

test('the table has each part of the report', async () => {
  const { code, stdout, stderr } = await report('--since', '7d');
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/^Outages +28 on 9 clusters, with 2 evictions/m);
  expect(stdout).toContain('It called 14 live clusters Unknown; rollcall would have kept them.');
  expect(stdout).toContain('Recommended: gracePeriod=1m30s and evictionDelay=10m.');
  expect(stdout).toContain('a cluster that really dies is noticed 50s later and evicted 5m50s later');
  expect(stdout).toMatch(/^Flapping\n.*\n.*\nedge-3 +ap +20 /m);
  expect(stdout).toContain('8 more are in -o json.');
  expect(stdout).not.toContain('\x1b');
});

test('JSON has times as RFC 3339, and a period ends where it is told to', async () => {
  const { fleet, outages, from, until } = JSON.parse(
    (await report('-o', 'json', '--since', '6d12h', '--until', '6d')).stdout,
  );
  expect(Date.parse(until) - Date.parse(from)).toBe(12 * 3_600_000);
  expect(fleet).toMatchObject({ clusters: 30, outages: 1, downMs: 600_000 });
  expect(outages).toMatchObject([{ cluster: 'edge-1', verdictTime: expect.stringMatching(/Z$/), end: 'recovered' }]);
});

test('CSV has a row for each cluster, and no text of it is a formula', async () => {
  const lines = (await report('-o', 'csv')).stdout.trimEnd().split('\n');
  expect(lines).toHaveLength(31);
  expect(lines[0]).toMatch(/^cluster,group,availability_percent,/);
  expect(lines).toContainEqual(expect.stringMatching(/^edge-29,"'=<img src=x>, ""y""",100,/));
  const rows = async (table: string) =>
    (await report('-o', 'csv', '--table', table)).stdout.trimEnd().split('\n').length - 1;
  expect(await Promise.all(['groups', 'outages', 'differences'].map(rows))).toEqual([4, 28, 14]);
  expect((await report('-o', 'csv', '--table', 'timings')).stdout).toContain('\n90,600,7,0,50,350,true\n');
});

test.each([
  [['--since', '7'], 'It must be a length of time, such as 7d'],
  [['--since', '-1h'], 'It must be a length of time'],
  [['--since', '2026-02-30'], 'It must be a length of time'],
  [['--since', '2999-01-01'], "is not before the report's end"],
  [['--since', '1h', '--until', '2h'], "is not before the report's end"],
  [['--table', 'groups'], '--table goes with -o csv'],
])('%j is refused', async (args, why) => {
  expect(await report(...args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(why) });
});
