import { rm } from 'node:fs/promises';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { sleep } from '../../clients/waiting.js';
import { type Proxy, startProxy } from '../../sandbox/proxy.js';
import { withWrongClock } from '../harness/clock.js';
import { eventually, type Member } from '../harness/member.js';
import { useWorld } from '../harness/world.js';

const G = 4_000;
const E = 2_000;
const world = useWorld({ hub: false, stack: { temporal: {} } });
let hubLink: Proxy;
let fleet: Member[];
let buried = 0;

beforeAll(async () => {
  hubLink = await startProxy(world.stack.nats.port);
  const flags = { heartbeatInterval: '1s', gracePeriod: `${G}ms`, startupGracePeriod: '5m', evictionDelay: `${E}ms` };
  const env = { NATS_URL: `nats://127.0.0.1:${hubLink.port}` };
  world.hub = await world.startHub(flags, { env, nodeArgs: withWrongClock(0, 24 * 3_600_000) });
  fleet = await world.readyFleet('fleet', 100);
});
afterAll(() => hubLink.stop());

// Whatever happened to the hub, no live cluster may ever have been anything but Ready.
afterEach(() =>
  expect(
    fleet
      .slice(buried)
      .filter(({ states }) => states.join() !== 'ready')
      .map(({ name }) => name),
  ).toEqual([]),
);

function kill() {
  const cluster = fleet[buried++]!;
  cluster.stopBeating();
  return cluster;
}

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
  const dead = kill();
  for (const cluster of fleet) cluster.stopBeating();
  await world.stack.nats.process.kill();
  await sleep(G + E + 500);
  const backAtMs = Date.now();
  await world.stack.nats.process.start();
  await Promise.all(fleet.slice(buried).map((cluster, at) => sleep(at * 10).then(() => cluster.startBeating())));

  expect((await dead.passes('silent')) - backAtMs).toBeGreaterThanOrEqual(G);
  expect((await dead.reaches('evicted')) - backAtMs).toBeGreaterThanOrEqual(G + E);
});

test.each(['the hub', 'Temporal'])(
  'after %s was down for 3G, only the cluster that died meanwhile is Unknown',
  async (what) => {
    const { process } = what === 'the hub' ? world.hub : world.stack.temporal;
    await process.kill();
    const dead = kill();
    await sleep(3 * G);
    await process.start();
    await dead.reaches('evicted');
    expect(dead.states).toEqual(['ready', 'silent', 'evicted']);
  },
);

test('a workflow that is lost in mid-countdown is started again, with the same deadline', async () => {
  await fleet[buried]!.patch({ spec: { evictionDelay: '5s' } });
  const dead = kill();
  await dead.reaches('silent');
  const { notReadySinceMs } = dead.object.status.standing;
  await dead.workflow.terminate();
  await world.temporal.workflow.getHandle('fleet').terminate();
  expect((await dead.reaches('evicted')) - notReadySinceMs).toBeGreaterThanOrEqual(5_000);
  expect(dead.object.status.standing.notReadySinceMs).toBe(notReadySinceMs);
});

test('a stream that is lost is made anew, and silence counts from then', async () => {
  const dead = kill();
  const lostAtMs = Date.now();
  await world.store.manager.streams.delete('ROLLCALL');
  expect((await dead.passes('silent')) - lostAtMs).toBeGreaterThanOrEqual(G);
  await dead.reaches('evicted');
  expect(dead.condition.reason).toBe('HeartbeatStopped');
});

test("after the loss of Temporal's database, countdowns, deaths and recoveries carry on", async () => {
  const [returning] = fleet;
  await fleet[buried]!.patch({ spec: { evictionDelay: '8s' } });
  const counting = kill();
  await counting.reaches('silent');
  const { notReadySinceMs } = counting.object.status.standing;

  const { process, dbFile } = world.stack.temporal;
  await process.kill();
  await Promise.all(['', '-wal', '-shm'].map((suffix) => rm(dbFile + suffix, { force: true })));
  await process.start();
  returning!.startBeating();
  await Promise.all([counting.reaches('evicted'), kill().reaches('evicted'), returning!.reaches('ready')]);
  expect(counting.object.status.standing.notReadySinceMs).toBe(notReadySinceMs);
});

test("a jump of a day in the hub's wall clock decides nothing", async () => {
  await fleet[buried]!.patch({ spec: { evictionDelay: '1h' } });
  const counting = kill();
  await counting.reaches('silent');
  world.hub.process.signal('SIGUSR2');
  await eventually(async () => {
    await kill().reaches('evicted');
    const { time } = JSON.parse((await world.hub.process.logTail()).split('\n').at(-1)!);
    expect(Date.parse(time)).toBeGreaterThan(Date.now() + 23 * 3_600_000);
  });
  expect(counting.state).toBe('silent');
});
