import { describe, expect, test } from 'vitest';
import { eventually } from '../harness/member.js';
import { E, useWorld } from '../harness/world.js';

const world = useWorld({ hub: { maxHold: '1h' } });

const waits = (cluster, why: RegExp) => eventually(() => expect(cluster.waiting).toMatch(why));
const succeeds = async (...args: string[]) => expect(await world.run(...args)).toMatchObject({ code: 0 });

describe.concurrent('a hold', () => {
  test('lets a cluster be away and return', async () => {
    const cluster = await world.ready('maintained', {}, { labels: { rack: 'r7' } });
    await succeeds('hold', '--selector', 'rack=r7', '--for', '30m', '--reason', 'new disks');
    cluster.stopBeating();
    await waits(cluster, /^Held: until .* \(new disks\)$/);
    await world.hearsFor(E);
    cluster.startBeating();
    await cluster.reaches('ready');
    expect([cluster.states, cluster.waiting]).toEqual([['ready', 'silent', 'ready'], undefined]);
  });

  test('that ends lets the eviction go ahead', async () => {
    const untilMs = Date.now() + 12_000;
    const cluster = await world.ready(
      'overran',
      {},
      { annotations: { 'rollcall.dev/hold-until': new Date(untilMs).toISOString() } },
    );
    cluster.stopBeating();
    await cluster.passes('silent');
    const dueMs = cluster.object.status.standing.notReadySinceMs + E;
    await world.expectOnTime(await cluster.reaches('evicted'), Math.max(untilMs, dueMs));
  });

  test('that cannot be read still holds, up to the cap, until it is released', async () => {
    const cluster = await world.ready('vague', {}, { annotations: { 'rollcall.dev/hold-until': 'next week' } });
    cluster.stopBeating();
    await waits(cluster, /^Held/);
    expect(Date.parse(cluster.waiting!.split(' ')[2]!)).toBeLessThanOrEqual(Date.now() + 3_600_000);
    expect(await cluster.eventReasons()).toContain('InvalidSetting');
    await succeeds('release', 'vague');
    await cluster.reaches('evicted');
  });
});

test('a pause outlives the hub and stops only evictions; on resume each is checked again', async () => {
  const [dead, back, late] = await world.readyFleet('paused', 3);
  await succeeds('pause');
  dead!.stopBeating();
  back!.stopBeating();
  await Promise.all([waits(dead, /^Paused/), waits(back, /^Paused/)]);

  await world.hub.process.kill();
  await world.hub.process.start();
  late!.startBeating({ healthy: false });
  back!.startBeating();
  await Promise.all([waits(late, /^Paused/), back!.reaches('ready')]);
  expect([dead!.state, late!.state]).toEqual(['silent', 'unhealthy']);

  await succeeds('resume');
  await Promise.all([dead!.reaches('evicted'), late!.reaches('evicted')]);
  expect(back!.states).toEqual(['ready', 'silent', 'ready']);
});
