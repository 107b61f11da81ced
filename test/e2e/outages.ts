import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { sleep } from '../../clients/waiting.js';
import type { SupervisedProcess } from '../../sandbox/process.js';
import { type Proxy, startProxy } from '../../sandbox/proxy.js';
import { withWrongClock } from '../harness/clock.js';
import { eventually, type Member } from '../harness/member.js';
import type { World } from '../harness/world.js';

const G = 4_000;
const E = 2_000;

/** Puts a hub through the outages that every size of fleet must survive. SIGUSR2 moves its clock on by a day. */
export function testOutages(world: World, size: number) {
  let hubLink: Proxy;
  let fleet: Member[];

  beforeAll(async () => {
    hubLink = await startProxy(world.stack.nats.port);
    const flags = { heartbeatInterval: '1s', gracePeriod: `${G}ms`, startupGracePeriod: '5m', evictionDelay: `${E}ms` };
    const env = { NATS_URL: `nats://127.0.0.1:${hubLink.port}` };
    world.hub = await world.startHub(flags, { env, nodeArgs: withWrongClock(0, 24 * 3_600_000) });
    fleet = await world.readyFleet('fleet', size);
  });
  afterAll(() => hubLink.stop());

  // Whatever happened to the hub, no live cluster may ever have been anything but Ready.
  afterEach(() => expect(fleet.filter(({ states }) => states.join() !== 'ready').map(({ name }) => name)).toEqual([]));

  test('a hub whose view of the beats stalls for 2G calls nobody Unknown, and shows the lag', async () => {
    hubLink.stall();
    await eventually(async () =>
      expect(await world.metric('rollcall_relay_lag_seconds')).toBeGreaterThan((2 * G) / 1000),
    );
    expect(await world.metric('rollcall_deaf')).toBe(1);
    expect((await fetch(`${world.hub.url}/readyz`)).status).toBe(503);
    hubLink.heal();
    await world.hearsFor(G + 1_000);
  });

  test('after NATS was down for longer than G + E, clusters get a fresh G, however late they reconnect', async () => {
    const dead = await world.ready('dies-with-nats');
    for (const cluster of [dead, ...fleet]) cluster.stopBeating();
    await world.stack.nats.process.kill();
    await sleep(G + E + 500);
    const backAtMs = Date.now();
    await world.stack.nats.process.start();
    await Promise.all(fleet.map((cluster, at) => sleep((at * 1_000) / size).then(() => cluster.startBeating())));

    await world.expectOnTime(await dead.passes('silent'), backAtMs + G, G);
    expect((await dead.reaches('evicted')) - backAtMs).toBeGreaterThanOrEqual(G + E);
  });

  test('after Temporal was down for 3G, only the cluster that died meanwhile is Unknown', () =>
    outlastsDowntime(world, world.stack.temporal.process));

  test('a stream that is lost is made anew, and silence counts from then', async () => {
    const dead = await world.ready('dies-with-stream');
    dead.stopBeating();
    const lostAtMs = Date.now();
    await world.store.manager.streams.delete('ROLLCALL');
    await world.expectOnTime(await dead.passes('silent'), lostAtMs + G, G);
    await dead.reaches('evicted');
    expect(dead.condition.reason).toBe('HeartbeatStopped');
  });
}

export async function outlastsDowntime(world: World, process: SupervisedProcess) {
  const dead = await world.ready(`dies-with-${process.name}`);
  await process.kill();
  dead.stopBeating();
  await sleep(3 * G);
  await process.start();
  await dead.reaches('evicted');
  expect(dead.states).toEqual(['ready', 'silent', 'evicted']);
}
