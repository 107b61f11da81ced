import { expect, test } from 'vitest';
import { sleep } from '../../clients/waiting.js';
import { eventually } from '../harness/member.js';
import { G, useWorld } from '../harness/world.js';

const world = useWorld();

test('a hub that was killed for 2G keeps a countdown, finds who died meanwhile, and blames nobody else', async () => {
  const delayMs = 15_000;
  const [{ cluster, sinceMs }, dead, alive] = await Promise.all([
    world.dies('counting', `${delayMs}ms`),
    world.ready('dead'),
    world.ready('alive'),
  ]);
  await world.hub.process.kill();
  dead.stopBeating();
  await sleep(2 * G);
  await world.hub.process.start();

  const evictedAtMs = await cluster.reaches('evicted');
  expect(cluster.object.status.standing.notReadySinceMs).toBe(sinceMs);
  await world.expectOnTime(evictedAtMs, sinceMs + delayMs);
  await eventually(async () =>
    expect(await cluster.eventReasons()).toEqual(['HeartbeatReceived', 'HeartbeatStopped', 'Evicted']),
  );
  await dead.reaches('evicted');
  expect([dead.states, alive.states]).toEqual([['ready', 'silent', 'evicted'], ['ready']]);
});

test('a workflow that is lost in mid-countdown is started again, with the same deadline', async () => {
  // The fleet's workflow exists only once an eviction has been due.
  const [{ cluster, sinceMs }, first] = await Promise.all([world.dies('bereft', '8s'), world.dies('first', '0s')]);
  await first.cluster.reaches('evicted');
  await cluster.workflow.terminate();
  await world.temporal.workflow.getHandle('fleet').terminate();
  expect((await cluster.reaches('evicted')) - sinceMs).toBeGreaterThanOrEqual(8_000);
  expect(cluster.object.status.standing.notReadySinceMs).toBe(sinceMs);
});
