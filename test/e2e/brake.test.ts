import { beforeAll, expect, test } from 'vitest';
import { eventually, type Member } from '../harness/member.js';
import { useWorld } from '../harness/world.js';

const G = 4_000;
const world = useWorld({
  hub: {
    brakeThreshold: 0.55,
    evictionsPerMinute: 40,
    heartbeatInterval: '1s',
    gracePeriod: `${G}ms`,
    startupGracePeriod: '5m',
    evictionDelay: '1s',
  },
});
let fleet: Member[];

const inRegion = (region: string) => ({ labels: { 'topology.kubernetes.io/region': region } });
const silence = (clusters: Member[]) => clusters.forEach((cluster) => cluster.stopBeating());
const areBraked = (clusters: Member[]) =>
  eventually(
    () =>
      expect(
        clusters
          .filter(({ state, waiting }) => state !== 'silent' || !waiting?.startsWith('Braked'))
          .map(({ name }) => name),
      ).toEqual([]),
    90_000,
  );
const everEvicted = (clusters: Member[]) =>
  clusters.filter(({ states }) => states.includes('evicted')).map(({ name }) => name);
async function revive(clusters: Member[]) {
  for (const cluster of clusters) cluster.startBeating();
  await Promise.all(clusters.map((cluster) => cluster.reaches('ready', 90_000)));
}

beforeAll(async () => {
  fleet = await world.readyFleet('fleet', 10);
});

test('the beats that deleted clusters leave behind do not trip the brake', async () => {
  for (let index = 0; index < 20; index++) await world.store.put(`rollcall.v1.beat.deleted-${index}`, '');
  const dead = await world.ready('dead');
  dead.stopBeating();
  await dead.reaches('evicted');
  expect(await world.metric('rollcall_braked')).toBe(0);
});

test('a region that goes dark is braked, while a cluster elsewhere is evicted', async () => {
  const [region, lone] = await Promise.all([
    world.readyFleet('south', 3, {}, inRegion('south')),
    world.ready('lone', {}, inRegion('north')),
  ]);
  silence([...region, lone]);
  await Promise.all([areBraked(region), lone.reaches('evicted')]);
  expect(await world.metric('rollcall_group_braked{group="south"}')).toBe(1);

  // With one back the brake lifts, and a grace period must pass before the next permit.
  const liftedAtMs = Date.now();
  await revive(region.slice(0, 1));
  expect((await region[1]!.reaches('evicted')) - liftedAtMs).toBeGreaterThanOrEqual(G);
  await revive([...region, lone]);
});

test('countdowns that were running when an outage began are stopped too', async () => {
  const early = fleet.slice(0, 5);
  await Promise.all(early.map((cluster) => cluster.patch({ spec: { evictionDelay: '6s' } })));
  silence(early);
  await early[0]!.reaches('silent');
  silence(fleet);
  await areBraked(fleet);
  expect(everEvicted(fleet)).toEqual([]);
  await revive(fleet);
});

test(
  '70 of 100 falling silent are held back; 5 are evicted, no faster than the rate',
  { timeout: 240_000 },
  async () => {
    const all = [...fleet, ...(await world.readyFleet('more', 85))];
    const most = all.slice(25);
    silence(most);
    await areBraked(most);
    expect(await world.metric('rollcall_braked')).toBe(1);
    expect(everEvicted(all)).toEqual([]);

    const few = most.slice(0, 5);
    await revive(most.slice(5));
    await Promise.all(few.map((cluster) => cluster.reaches('evicted')));
    expect(everEvicted(all)).toEqual(few.map(({ name }) => name));

    const permits = await Promise.all(few.map((cluster) => cluster.signals('permit')));
  expect(permits.map(({ length }) => length)).not.toContain(0);
  const endsMs = permits.flat().map(({ untilMs }) => untilMs).sort();
  for (let at = 1; at < endsMs.length; at++) expect(endsMs[at] - endsMs[at - 1]).toBeGreaterThanOrEqual(1_400);
});

test('a cluster that loses its workflow while it waits for a permit is evicted in its turn', async () => {
  const dead = fleet.slice(0, 5);
  silence(dead);
  const lost = await eventually(() => {
    const queued = dead.filter(({ waiting }) => waiting?.startsWith('RateLimited'));
    expect(queued.length).toBeGreaterThanOrEqual(2);
    return queued;
  });
  await Promise.all(lost.map((cluster) => cluster.workflow.terminate()));
  await Promise.all(dead.map((cluster) => cluster.reaches('evicted')));
});
