import { afterEach, expect, test } from 'vitest';
import { eventually } from '../../harness/member.js';
import { useWorld } from '../../harness/world.js';
import { areBraked, everEvicted, expectEvictedInTurn, hub, openIncidents, revive, silence } from '../incidents.js';

const world = useWorld({ hub: { ...hub, togetherThreshold: 1, evictionBudget: 0.5 } });
afterEach(() => world.clear());

test(
  '70 of 100 falling silent are held back; the 5 that are left are evicted on approval, no faster than the rate',
  { timeout: 240_000 },
  async () => {
    const all = await world.readyFleet('fleet', 100);
    const most = all.slice(30);
    silence(most);
    await areBraked(most);
    expect(await world.metric('rollcall_braked')).toBe(1);
    expect(everEvicted(all)).toEqual([]);

    const few = most.slice(0, 5);
    await revive(most.slice(5));
    const [{ id, clusters }] = await openIncidents(world);
    expect([clusters.length, everEvicted(all)]).toEqual([5, []]);
    await world.run('approve', id, '--yes');
    await Promise.all(few.map((cluster) => cluster.reaches('evicted')));
    expect(everEvicted(all)).toEqual(few.map(({ name }) => name));

    await expectEvictedInTurn(few);
  },
);

test('a cluster that loses its workflow while it waits for a permit is evicted in its turn', async () => {
  const dead = (await world.readyFleet('queued', 10)).slice(0, 5);
  silence(dead);
  const lost = await eventually(() => {
    const queued = dead.filter(({ waiting }) => waiting?.startsWith('RateLimited'));
    expect(queued.length).toBeGreaterThanOrEqual(2);
    return queued;
  });
  await Promise.all(lost.map((cluster) => cluster.workflow.terminate()));
  await Promise.all(dead.map((cluster) => cluster.reaches('evicted')));
});
