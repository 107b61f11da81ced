import { mkdirSync, readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { releasedTaskQueue, taskQueue } from '../../../domain/protocol/names.js';
import type { Service } from '../../../sandbox/rollcall.js';
import { eventually, type Member } from '../../harness/member.js';
import { buildRelease } from '../../harness/release.js';
import { useWorld } from '../../harness/world.js';

const G = 10_000;
const flags = { gracePeriod: `${G}ms`, heartbeatInterval: '1s', startupGracePeriod: '5m' };
// Temporal remembers a stopped worker for five minutes, unless it is told otherwise.
const dynamicConfig = { 'matching.PollerHistoryTTL': '45s', 'matching.longPollExpirationInterval': '4s' };
const world = useWorld({ hub: false, stack: { temporal: { dynamicConfig } } });

let main: string;
beforeAll(async () => {
  const dir = `${world.stack.dir}/release`;
  mkdirSync(dir);
  main = await buildRelease('c2cbdd4', dir);
}, 900_000);

const startReleased = () => world.startHub(flags, { main });
const relays = (hub: Service) =>
  eventually(async () => expect(await world.metric('rollcall_relay_active', hub)).toBe(1));
const queueOf = async (id: string) => (await world.temporal.workflow.getHandle(id).describe()).taskQueue;
const dueMs = ({ object }: Member, delayMs: number) => object.status.standing.notReadySinceMs + delayMs;
const startsOf = ({ versions }: Member) =>
  new Set(versions.flatMap(({ object }) => object.status?.standing?.notReadySinceMs ?? []));
const doctorSays = async () => (await world.run('doctor')).stdout;

/** Shortens a running delay to end soon. It ends on time only if both clocks have kept its start. */
async function endDelay(cluster: Member) {
  const delayMs = Date.now() + 5_000 - dueMs(cluster, 0);
  await cluster.patch({ spec: { evictionDelay: `${delayMs}ms` } });
  await world.expectOnTime(await cluster.reaches('evicted'), dueMs(cluster, delayMs), G);
}

/** A new cluster joins, dies, is evicted and returns, each on time. */
async function wholeLife(name: string) {
  const cluster = await world.ready(name, { evictionDelay: '2s' });
  cluster.stopBeating();
  await world.expectOnTime(await cluster.passes('silent'), cluster.lastBeatAtMs + G, G);
  await world.expectOnTime(await cluster.reaches('evicted'), dueMs(cluster, 2_000), G);
  cluster.startBeating();
  await cluster.reaches('ready');
  expect(cluster.states).toEqual(['ready', 'silent', 'evicted', 'ready']);
  return cluster;
}

test('the release is replaced one replica at a time, and put back, with no false verdict and no deadline moved', async () => {
  const first = await startReleased();
  const second = await startReleased();
  await world.start('agent', { cluster: 'with-agent' }, { main });
  const withAgent = await world.create('with-agent');
  const [live, held, { cluster: untouched }, { cluster: late }, { cluster: last }] = await Promise.all([
    world.ready('live'),
    world.ready('held', { evictionDelay: '1s' }),
    world.dies('untouched', '30s'),
    world.dies('late', '1h'),
    world.dies('last', '1h'),
    withAgent.reaches('ready'),
  ]);
  expect((await world.run('hold', 'held', '--for', '1h', '--reason', 'an upgrade')).code).toBe(0);
  held.stopBeating();
  await eventually(() => expect(held.waiting).toMatch('Held'));

  // Side by side: first a released relay, and then a new one.
  await first.process.stop();
  await relays(second);
  const upgraded = await world.startHub(flags);
  const underOldRelay = await wholeLife('under-old-relay');
  await second.process.stop();
  await relays(upgraded);
  const standingBy = await startReleased();
  const underNewRelay = await wholeLife('under-new-relay');
  await world.expectOnTime(await untouched.reaches('evicted'), dueMs(untouched, 30_000), G);

  const all = [withAgent, live, held, untouched, late, last, underOldRelay, underNewRelay];
  const ids = [...all.map(({ name }) => `cluster:${name}`), 'fleet'];
  const queues = async () => new Set(await Promise.all(ids.map(queueOf)));
  expect(await queues()).toEqual(new Set([releasedTaskQueue]));
  expect(await doctorSays()).toMatch('protections do not hold yet');
  const events = (await Promise.all([underOldRelay, underNewRelay].map((each) => each.runs()))).flat(2);
  const workers = events.flatMap((event) => event.workflowTaskCompletedEventAttributes?.identity ?? []);
  expect(new Set(workers.map((name) => name.endsWith('(format 2)')))).toEqual(new Set([true, false]));

  // With no released replica left, the runs cross over.
  await standingBy.process.stop();
  const alsoUpgraded = await world.startHub(flags);
  await eventually(async () => expect(await queues()).toEqual(new Set([taskQueue])), 180_000);
  await eventually(async () => expect(await doctorSays()).not.toMatch(/cross over|do not hold/));
  await endDelay(late);
  expect(held.waiting).toMatch('Held');
  expect((await world.run('release', 'held')).code).toBe(0);
  await held.reaches('evicted');
  await wholeLife('afterwards');

  const explained = JSON.parse((await world.run('explain', 'late', '-o', 'json')).stdout);
  expect(explained.changes.map(({ to }) => to).slice(-3)).toEqual(['ready', 'silent', 'evicted']);
  expect(new Set(explained.timeline.map(({ runId }) => runId)).size).toBe(2);
  const replayed = JSON.parse((await world.run('replay', '--all', '--runs', '5', '-o', 'json')).stdout);
  expect(replayed.ok).toBe(true);
  for (const id of ids)
    expect(replayed.runs.filter(({ workflowId }) => workflowId === id).length, id).toBeGreaterThan(1);
  expect((await world.run('replay', 'late', '--what-if', 'gracePeriod=20s')).code).toBe(0);

  // Back again, as the upgrade page says.
  await upgraded.process.stop();
  const back = await startReleased();
  await alsoUpgraded.process.stop();
  await relays(back);
  const page = readFileSync(new URL('../../../docs/upgrading.md', import.meta.url), 'utf8');
  const query = /temporal workflow terminate --query "(.*)"/.exec(page)![1];
  for await (const { workflowId } of world.temporal.workflow.list({ query }))
    await world.temporal.workflow.getHandle(workflowId).terminate();
  await endDelay(last);
  expect(await queueOf('cluster:last')).toBe(releasedTaskQueue);

  expect([withAgent.states, live.states]).toEqual([['ready'], ['ready']]);
  for (const cluster of [held, untouched, late, last]) {
    expect(cluster.states, cluster.name).toEqual(['ready', 'silent', 'evicted']);
    expect(startsOf(cluster).size, cluster.name).toBe(1);
  }
}, 600_000);
