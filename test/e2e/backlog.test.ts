import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { limits } from '../../domain/protocol/limits.js';
import type { Member } from '../harness/member.js';
import { G, useWorld } from '../harness/world.js';

const world = useWorld({ hub: false, stack: { temporal: {} } });

async function looksOf(cluster: Member) {
  const events = (await cluster.runs()).flat();
  return {
    local: events.filter((e) => e.markerRecordedEventAttributes?.markerName === 'core_local_activity').length,
    normal: events.flatMap((e) => e.activityTaskScheduledEventAttributes?.activityType?.name ?? []),
  };
}

test('in a backlog, looks are local activities that write, explain and replay as others do', async () => {
  const names = Array.from({ length: limits.backlog + 4 }, (_, index) => `c-${String(index).padStart(2, '0')}`);
  const fleet = await Promise.all(names.map((name) => world.create(name, { startupGracePeriod: '1h' })));
  world.hub = await world.startHub();
  await Promise.all(fleet.map((cluster) => cluster.reaches('waiting')));
  // The first to be signalled had a backlog behind them, and the rest had none.
  const enrolments = await Promise.all(fleet.map(looksOf));
  expect(enrolments).toContainEqual({ local: 0, normal: expect.arrayContaining(['enrol']) });
  const first = fleet[enrolments.findIndex(({ local }) => local > 0)]!;
  expect(first).toBeDefined();

  first.startBeating();
  await first.reaches('ready');
  first.stopBeating();
  expect((await first.passes('silent')) - first.lastBeatAtMs).toBeGreaterThanOrEqual(G);
  await first.reaches('evicted');
  const { local, normal } = await looksOf(first);
  expect(local).toBeGreaterThanOrEqual(1);
  expect(normal).toContain('evict');
  expect(normal).not.toContain('enrol');

  const [explained, replayed] = await Promise.all([
    world.run('explain', first.name, '-o', 'json'),
    world.run('replay', first.name),
  ]);
  const kinds = JSON.parse(explained.stdout).timeline.map(({ kind }: any) => kind);
  expect(kinds).toEqual(expect.arrayContaining(['waiting', 'ready', 'silent']));
  expect(replayed.code, replayed.stdout).toBe(0);

  // Temporal's HTTP API writes payloads in a shorthand, and such a history reads the same.
  const file = `${world.stack.dir}/shorthand.json`;
  const path = `/api/v1/namespaces/default/workflows/cluster:${first.name}/history`;
  writeFileSync(file, await (await fetch(world.stack.temporal.httpUrl + path)).text());
  const [explainedFile, replayedFile] = await Promise.all([world.run('explain', file), world.run('replay', file)]);
  expect(explainedFile.stdout, explainedFile.stderr).toMatch(/waiting[^]*ready[^]*silent/i);
  expect(replayedFile.code, replayedFile.stderr).toBe(0);
});
