import { afterEach, expect, test } from 'vitest';
import { useWorld } from '../harness/world.js';
import { areBraked, everEvicted, expectEvictedInTurn, G, hub, revive, silence } from './brake.js';

const world = useWorld({ hub });
const inRegion = (region: string) => ({ labels: { 'topology.kubernetes.io/region': region } });

// The brake counts every cluster there is.
afterEach(() => world.clear());

test('a region that goes dark is braked, while a cluster elsewhere is evicted', async () => {
  // If the beats that deleted clusters leave behind were counted, the whole fleet would be braked.
  for (let index = 0; index < 20; index++) await world.store.put(`rollcall.v1.beat.deleted-${index}`, '');
  const [region, lone] = await Promise.all([
    world.readyFleet('south', 3, {}, inRegion('south')),
    world.ready('lone', {}, inRegion('north')),
    world.readyFleet('elsewhere', 4),
  ]);
  silence([...region, lone]);
  await Promise.all([areBraked(region), lone.reaches('evicted')]);
  expect(await world.metric('rollcall_group_braked{group="south"}')).toBe(1);
  expect(await world.metric('rollcall_braked')).toBe(0);

  // With one back the brake lifts, and a grace period must pass before the next permit.
  const liftedAtMs = Date.now();
  await revive(region.slice(0, 1));
  expect((await region[1]!.reaches('evicted')) - liftedAtMs).toBeGreaterThanOrEqual(G);
});

test('an outage stops the countdowns that were running too; once it is over, the dead go in turn', async () => {
  const [early, rest] = await Promise.all([
    world.readyFleet('early', 3, { evictionDelay: '6s' }),
    world.readyFleet('rest', 3),
  ]);
  const fleet = [...early, ...rest];
  silence(early);
  await early[0]!.reaches('silent');
  silence(rest);
  await areBraked(fleet);
  expect(await world.metric('rollcall_braked')).toBe(1);
  expect(everEvicted(fleet)).toEqual([]);

  await revive(rest);
  await Promise.all(early.map((cluster) => cluster.reaches('evicted')));
  await expectEvictedInTurn(early);
  expect(everEvicted(rest)).toEqual([]);
});
