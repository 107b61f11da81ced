import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { eventually } from '../harness/member.js';
import { rollcall, useWorld } from '../harness/world.js';
import { save } from '../security/pki.js';
import { areBraked, everEvicted, expectEvictedInTurn, G, hub, openIncidents, revive, silence } from './incidents.js';

const world = useWorld({ hub: false });
const inRegion = (region: string) => ({ labels: { 'topology.kubernetes.io/region': region } });

const hooks: any[] = [];
const receiver = createServer(
  (request, response) => void json(request).then((hook) => response.end(void hooks.push(hook))),
);
beforeAll(async () => {
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const webhookUrl = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
  world.hub = await world.startHub({
    ...hub,
    togetherThreshold: 1,
    webhookUrl,
    webhookSecretFile: save(world.stack.dir, 'secret', 'a secret'),
  });
});
afterAll(() => void receiver.close());
// The brake counts every cluster there is.
afterEach(() => world.clear());

test('a region that goes dark waits for approval, while a cluster elsewhere is evicted', async () => {
  // If the beats that deleted clusters leave behind were counted, the whole fleet would be braked.
  for (let index = 0; index < 20; index++) await world.store.put(`rollcall.v1.beat.deleted-${index}`, '');
  const [region, lone] = await Promise.all([
    world.readyFleet('south', 3, {}, inRegion('south')),
    world.ready('lone', {}, inRegion('north')),
    world.readyFleet('elsewhere', 4),
  ]);
  silence([...region, lone]);
  await Promise.all([
    areBraked(region),
    lone.reaches('evicted'),
    region[0]!.patch({ metadata: { labels: { first: 'yes' } } }),
  ]);
  const [{ id, ...incident }] = await openIncidents(world);
  expect(incident).toMatchObject({
    group: 'south',
    clusters: region.map(({ name }) => ({ name, approved: false, evictedOnApproval: true })),
  });
  const metrics = ['group_braked{group="south"}', 'braked', `incident_clusters{incident="${id}"}`];
  expect(await Promise.all(metrics.map((name) => world.metric(`rollcall_${name}`)))).toEqual([1, 0, 3]);

  const approve = (answer: string, ...args: string[]) => rollcall(['approve', id, ...args], world.stack.env, answer);
  const [declined, unanswered] = await Promise.all([approve('n\n'), approve('')]);
  expect([declined.code, unanswered.code, unanswered.stderr]).toEqual([1, 2, expect.stringContaining('give --yes')]);
  expect(await approve('y\n', '-l', 'first=yes')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Approved 1 cluster'),
  });
  await region[0]!.reaches('evicted');
  await world.hearsFor(2_000);
  expect(everEvicted(region)).toEqual(['south-0']);

  await approve('', '--yes');
  await world.temporal.workflow.getHandle(`incident:${id}`).result();
  await Promise.all(region.map((cluster) => cluster.reaches('evicted')));
  await expectEvictedInTurn(region);
  expect(hooks.filter(({ subject }) => subject === id).map(({ type }) => type)).toEqual([
    'dev.rollcall.incident.opened',
    'dev.rollcall.incident.closed',
  ]);
  const reasons = (await Promise.all(region.map((cluster) => cluster.eventReasons()))).flat();
  expect(reasons.filter((reason) => reason.startsWith('Incident'))).toEqual(['IncidentOpened', 'IncidentClosed']);
});

test('an outage stops the countdowns that were running too; once it is repaired, the dead get a new delay', async () => {
  const [early, rest] = await Promise.all([
    world.readyFleet('early', 2, { evictionDelay: '6s' }),
    world.readyFleet('rest', 3),
  ]);
  const fleet = [...early, ...rest];
  silence(early);
  await early[0]!.reaches('silent');
  silence(rest);
  await areBraked(fleet);
  expect([await world.metric('rollcall_braked'), everEvicted(fleet)]).toEqual([1, []]);

  const [{ id }] = await openIncidents(world);
  await eventually(() => world.temporal.workflow.getHandle(`incident:${id}`).terminate());
  await eventually(async () => expect(await world.metric('rollcall_workflows_replaced_total{kind="incident"')).toBe(1));
  expect((await world.temporal.workflow.getHandle(`incident:${id}`).describe()).status.name).toBe('RUNNING');

  const repairedAtMs = Date.now();
  await revive(rest);
  for (const cluster of early)
    expect((await cluster.reaches('evicted')) - repairedAtMs).toBeGreaterThanOrEqual(G + 6_000);
  await eventually(async () => expect(await world.metric('rollcall_braked')).toBe(0));
  expect(everEvicted(rest)).toEqual([]);
});
