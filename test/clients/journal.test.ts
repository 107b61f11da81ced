import { connect, nanos } from 'nats';
import { expect, test } from 'vitest';
import { JournalStream } from '../../clients/journal.js';
import { Store } from '../../clients/store.js';
import { journalSubjects, subjectOf } from '../../domain/journal/records.js';
import { readClusterPast, readJournal } from '../../reports/journal/read.js';
import { heard, recordsOf, withSilences } from '../domain/journal/fleet.js';
import { useFolder } from '../security/folder.js';

const folder = await useFolder();
const dayMs = 24 * 3_600_000;
const megabyte = 1024 * 1024;
const server = await folder.nats({
  config: `
    accounts {
      roomy { jetstream: enabled, users: [{ user: roomy, password: p }] }
      hosted { jetstream: { max_file: 40MB, max_bytes_required: true }, users: [{ user: hosted, password: p }] }
    }`,
});

async function storeOf(user: string) {
  const nats = await connect({ servers: server.url, user, pass: 'p' });
  folder.atEnd(() => nats.close());
  return Store.open(nats);
}

test('the journal is read whole or for one cluster, in batches, past what is not a record', async () => {
  const store = await storeOf('roomy');
  const stream = new JournalStream(store);
  await store.ensure(1);
  expect(await readJournal(store)).toBeUndefined();
  await stream.ensure(dayMs);
  expect(await readJournal(store)).toMatchObject({ records: [], unreadable: 0 });

  const many = Array.from({ length: 1_200 }, (_, index) => heard(index * 3, index * 3 + 3));
  const own = recordsOf('a.b', withSilences([100, 50]));
  const records = [...many, ...own, ...recordsOf('a', [['well', 60]])];
  await Promise.all(records.map((record) => stream.append(record)));
  await store.manager.jetstream().publish('rollcall.v1.journal.fleet.later', '{"kind":"later"}');

  expect(await readJournal(store)).toMatchObject({ records: JSON.parse(JSON.stringify(records)), unreadable: 1 });
  expect((await readClusterPast(store, 'a.b'))!.changes.map(({ to }) => to)).toEqual(['ready', 'silent', 'ready']);
  expect((await readClusterPast(store, 'b'))!.changes).toEqual([]);
  await expect(readJournal(store, '>')).rejects.toThrow("is not a cluster's name");
  expect((await stream.read(journalSubjects.all, 'last')).written).toHaveLength(new Set(records.map(subjectOf)).size + 1);

  const { config, state } = await stream.ensure(2 * dayMs);
  expect([config.max_age, state.messages, state.consumer_count]).toEqual([nanos(2 * dayMs), records.length + 1, 0]);
});

test('in an account with limits, it leaves most of the storage to the beat store', async () => {
  const store = await storeOf('hosted');
  await expect(new JournalStream(store).ensure(dayMs)).rejects.toThrow('the beat store comes first');
  await store.manager.streams.add({ name: 'ROLLCALL', max_bytes: 20 * megabyte });
  expect((await new JournalStream(store).ensure(dayMs)).config.max_bytes).toBe(10 * megabyte);
});
