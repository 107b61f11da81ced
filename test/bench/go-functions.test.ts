import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readGoFunctions } from '../../bench/measure/go-functions.js';
import { partOf } from '../../bench/measure/temporal-profile.js';
import { findPrograms } from '../../sandbox/programs/find.js';

test('names the function at an offset in a real Go program', async () => {
  const functions = readGoFunctions(readFileSync((await findPrograms(['kube-apiserver']))['kube-apiserver']));
  const offset = functions.offsetOf('runtime.mallocgc')!;
  expect([0, 1].map((step) => functions.nameAt(offset + step))).toEqual(['runtime.mallocgc', 'runtime.mallocgc']);
  expect(functions.nameAt(offset - 1)).not.toBe('runtime.mallocgc');
});

test('refuses any other file', () => expect(() => readGoFunctions(Buffer.from('text'))).toThrow('no table'));

test("counts SQLite's work for the search index with the index", () => {
  const sqlite = 'modernc.org/sqlite/lib._sqlite3VdbeExec';
  const index = 'go.temporal.io/server/service/history.(*visibilityQueueTaskExecutor).Execute';
  expect([[sqlite, index], [sqlite], []].map(partOf)).toEqual(['Search index', 'Other SQLite', 'The rest']);
});
