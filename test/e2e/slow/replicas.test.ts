import { afterEach, describe, expect, test } from 'vitest';
import { startProxy } from '../../../sandbox/proxy.js';
import { eventually } from '../../harness/member.js';
import { useWorld } from '../../harness/world.js';

const world = useWorld({ hub: false });
const isActive = async (hub) => (await world.metric('rollcall_relay_active', hub)) === 1;

afterEach(async () => {
  await Promise.all(world.services.map(({ process }) => process.kill()));
  await world.clear();
});

describe('with several replicas', () => {
  test('replacing them one by one during a countdown gives no false verdict, and moves no deadline', async () => {
    const delayMs = 20_000;
    const replicas = [await world.startHub(), await world.startHub()];
    const alive = await world.readyFleet('steady', 3, { heartbeatInterval: '1s' });
    const { cluster, sinceMs } = await world.dies('upgraded', `${delayMs}ms`);
    for (const old of replicas) {
      await world.startHub();
      expect(await old.process.stop()).toBe(0);
    }
    const replacedAtMs = Date.now();
    const evictedAtMs = await cluster.reaches('evicted');
    expect(cluster.object.status.standing.notReadySinceMs).toBe(sinceMs);
    expect(evictedAtMs).toBeGreaterThanOrEqual(sinceMs + delayMs);
    expect(evictedAtMs).toBeLessThan(replacedAtMs + delayMs);
    for (const each of alive) expect(each.states).toEqual(['ready']);
  });

  test('one relay is active, and another takes over when it wedges, dies or loses Temporal', async () => {
    const replicas = [await world.startHub(), await world.startHub()];
    const settled = () =>
      eventually(async () => {
        const active = await Promise.all(replicas.map(isActive));
        expect(active.filter(Boolean)).toHaveLength(1);
        return active[0] ? replicas : replicas.toReversed();
      });
    const alive = await world.ready('bystander');

    const [wedged, standby] = await settled();
    wedged!.process.freeze();
    await eventually(async () => expect(await isActive(standby)).toBe(true));
    wedged!.process.thaw();
    const [doomed, survivor] = await settled();

    await survivor!.process.stop();
    const proxy = await startProxy(world.stack.temporal.port);
    const cutOff = await world.startHub({}, { env: { TEMPORAL_ADDRESS: `127.0.0.1:${proxy.port}` } });
    await doomed!.process.kill();
    await eventually(async () => expect(await isActive(cutOff)).toBe(true));

    proxy.cut();
    await survivor!.process.start();
    await eventually(async () => expect(await isActive(survivor)).toBe(true));
    expect(alive.states).toEqual(['ready']);
    alive.stopBeating();
    await alive.reaches('evicted');
    await proxy.stop();
  });

  test('one that is cut off from NATS is not active beside its successor', async () => {
    const proxy = await startProxy(world.stack.nats.port);
    const cutOff = await world.startHub({}, { env: { NATS_URL: `nats://127.0.0.1:${proxy.port}` } });
    const successor = await world.startHub();
    proxy.cut();
    await eventually(async () => expect(await Promise.all([cutOff, successor].map(isActive))).toEqual([false, true]));
    await proxy.stop();
  });
});

test('a hub killed three times in mid-countdown evicts once, at the original deadline', async () => {
  const { process } = await world.startHub();
  const { cluster, sinceMs } = await world.dies('counting', '25s');
  for (let kills = 0; kills < 3; kills++) await process.kill().then(() => process.start());
  await world.expectOnTime(await cluster.reaches('evicted'), sinceMs + 25_000);
  expect(cluster.object.status.standing.notReadySinceMs).toBe(sinceMs);
  await eventually(async () =>
    expect((await cluster.eventReasons()).slice(1)).toEqual(['HeartbeatStopped', 'Evicted']),
  );
});
