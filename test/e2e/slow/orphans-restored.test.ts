import { expect, test } from 'vitest';
import { readPendingOrphans } from '../../../clients/orphans.js';
import { sleep } from '../../../clients/waiting.js';
import { pauseRef } from '../../../platforms/pause.js';
import { eventually } from '../../harness/member.js';
import { ocm, ocmHub, Site } from '../../harness/orphans.js';
import { useWorld } from '../../harness/world.js';
import { useMembers } from '../orphans.js';

const world = useWorld({ crds: ocm.crds, resource: ocm.resource, hub: { ...ocmHub, brakeThreshold: 0.55 } });
const { site } = useMembers(world);

const fleet: Site[] = [];
const survivors = async () => (await Promise.all(fleet.map((each) => each.record('app')))).filter(Boolean).length;

test('an empty restored hub with 20 clusters deletes only what is released, or is still an orphan later', async () => {
  // It deletes nothing, though its agents report one by one and the delay is zero.
  for (let at = 0; at < 20; at++) fleet.push(await site(`fleet-${at}`, '0s'));
  await Promise.all(fleet.map((each) => each.addRecord('app')));

  await fleet[0]!.startAgent();
  await fleet[0]!.waits(/^Unsure/);
  // Longer than either grace period.
  await world.hearsFor(5_000);
  await fleet[0]!.waits(/^Unsure/);
  for (const each of fleet.slice(1)) await each.startAgent().then(() => sleep(100));
  for (const each of fleet) await each.waits(/^Braked/);
  await fleet[0]!.tells('OrphansBraked');
  expect(await survivors()).toBe(20);
  expect(await world.metric('rollcall_orphan_brake')).toBe(1);
  await eventually(async () => expect(await world.metric('rollcall_orphans_pending')).toBe(20));

  // It shows what a release would let go, and releases nothing unasked.
  await eventually(async () =>
    expect((await readPendingOrphans(world.store)).census).toMatchObject({ affected: 20, counted: 20 }),
  );
  const [text, json, unasked] = await Promise.all([
    world.run('orphans'),
    world.run('orphans', '-o', 'json'),
    world.run('orphans', 'release'),
  ]);
  expect(text.stdout).toContain('The brake is on: 20 of 20 clusters have orphans.');
  expect(JSON.parse(json.stdout)).toMatchObject({ braked: true, clusters: { length: 20 } });
  expect(unasked).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
  for (const each of fleet) expect(unasked.stdout).toContain(each.ref('app').name);
  expect((await readPendingOrphans(world.store)).clusters.some(({ released }) => released)).toBe(false);

  // It deletes what was released, and no orphan that is found later.
  const [first, second] = fleet as [Site, Site];
  await first.annotate({ 'rollcall.dev/hold-until': '2999-01-01T00:00:00Z' });
  const { code, stderr } = await world.run('orphans', 'release', first.name, second.name, '--yes');
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('2 orphans in 2 clusters') });
  await first.addRecord('later');
  await first.marked('later');
  await first.annotate({ 'rollcall.dev/hold-until': null });

  await Promise.all([first.deleted('app'), second.deleted('app')]);
  await first.waits(/^Braked/);
  await first.marked('later');
  expect(await survivors()).toBe(18);

  // It unmarks the records when the works are restored, and then evicts what is still an orphan.
  const rest = fleet.slice(2);
  await world.kube.create(pauseRef.resource, { metadata: { namespace: pauseRef.namespace, name: pauseRef.name } });
  await Promise.all(rest.map((each) => each.addWork('app')));
  await world.kube.delete(pauseRef);
  await first.deleted('later');
  for (const each of rest) await each.unmarked('app');
});
