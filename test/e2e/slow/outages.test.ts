import { rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { eventually } from '../../harness/member.js';
import { useWorld } from '../../harness/world.js';
import { outlastsDowntime, testOutages } from '../outages.js';

// Only the namespace of a server's own comes back after the loss of its database.
const world = useWorld({ hub: false, stack: { temporal: {} } });

testOutages(world, 100);

test('after the hub was down for 3G, only the cluster that died meanwhile is Unknown', () =>
  outlastsDowntime(world, world.hub.process));

test("after the loss of Temporal's database, countdowns, deaths and recoveries carry on", async () => {
  const [{ cluster: returning }, dying] = await Promise.all([world.dies('returning', '0s'), world.ready('dying')]);
  await returning.reaches('evicted');
  const { cluster: counting, sinceMs } = await world.dies('counting', '8s');

  const { process, dbFile } = world.stack.temporal;
  await process.kill();
  await Promise.all(['', '-wal', '-shm'].map((suffix) => rm(dbFile + suffix, { force: true })));
  await process.start();
  returning.startBeating();
  dying.stopBeating();
  await Promise.all([counting.reaches('evicted'), dying.reaches('evicted'), returning.reaches('ready')]);
  expect(counting.object.status.standing.notReadySinceMs).toBe(sinceMs);
});

test("a jump of a day in the hub's wall clock decides nothing", async () => {
  const { cluster: counting } = await world.dies('unhurried', '1h');
  world.hub.process.signal('SIGUSR2');
  const { cluster: witness } = await world.dies('witness', '1s');
  await witness.reaches('evicted');
  await eventually(async () => {
    const { time } = JSON.parse((await world.hub.process.logTail()).split('\n').at(-1)!);
    expect(Date.parse(time)).toBeGreaterThan(Date.now() + 23 * 3_600_000);
  });
  expect(counting.state).toBe('silent');
});
