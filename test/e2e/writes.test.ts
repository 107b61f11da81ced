import { describe, expect, test } from 'vitest';
import { patches, useInterceptedHub } from '../harness/interceptor.js';
import { eventually } from '../harness/member.js';
import { G, useWorld } from '../harness/world.js';

const world = useWorld({ hub: false });
const api = useInterceptedHub(world);

test('a healthy fleet causes no writes, and its histories do not grow with each beat', async () => {
  await world.clear();
  const checkpoints = () => world.metric('rollcall_signals_total{why="checkpoint"}');
  const earlier = { writes: world.writesBy('hub').length, checkpoints: await checkpoints() };
  const fleet = await world.readyFleet('calm', 10, { gracePeriod: '30s' });
  await eventually(async () => {
    for (const { workflow } of fleet)
      expect((await workflow.describe()).searchAttributes.RollcallState).toEqual(['ready']);
  });
  await world.hearsFor(1_000);
  const count = async () => ({
    writes: world.writesBy('hub').length,
    beats: await world.metric('rollcall_beats_total'),
    signals: (await Promise.all(fleet.map((cluster) => cluster.signals())))
      .flat()
      .filter(({ why }) => why !== 'checkpoint').length,
  });
  const before = await count();
  await eventually(async () => expect(await world.metric('rollcall_beats_total')).toBeGreaterThan(before.beats + 150));
  expect(before.writes - earlier.writes).toBeGreaterThan(30);
  expect(await count()).toMatchObject({ writes: before.writes, signals: before.signals });
  expect((await checkpoints()) - earlier.checkpoints).toBeLessThanOrEqual(10);
});

describe.concurrent('a write that races', () => {
  test("keeps a taint that a user adds between the hub's read and its write", async () => {
    const cluster = await world.ready('raced', { evictionDelay: 'never' });
    const remove = api.hook(async (request, body) => {
      if (!patches(request, 'raced') || !body.includes('unreachable')) return;
      remove();
      await cluster.patch({ spec: { taints: [{ key: 'example.com/late', effect: 'NoSchedule' }] } });
    });
    cluster.stopBeating();
    await cluster.reaches('silent');
    expect(cluster.taints).toEqual(['example.com/late:NoSchedule', 'rollcall.dev/unreachable:NoSchedule']);
  });

  test('is dropped when the cluster recovers while its eviction is being retried', async () => {
    const cluster = await world.ready('reprieved');
    let refusals = 0;
    api.hook((request, body) =>
      request.url!.includes('/reprieved/') && body.includes('evictedAtMs') ? (refusals++, 500) : undefined,
    );
    cluster.stopBeating();
    await eventually(() => expect(refusals).toBeGreaterThanOrEqual(2));
    cluster.startBeating();
    await cluster.reaches('ready');
    await world.hearsFor(G);
    expect([cluster.states, cluster.taints]).toEqual([['ready', 'silent', 'ready'], []]);
  });

  test('is dropped when a hold begins while its eviction is half written', async () => {
    const cluster = await world.ready('half-evicted');
    let held = false;
    api.hook(async (request, body) => {
      if (held || !patches(request, 'half-evicted') || !body.includes('NoExecute')) return;
      held = true;
      await cluster.patch({ metadata: { annotations: { 'rollcall.dev/hold-until': '2999-01-01T00:00:00Z' } } });
    });
    cluster.stopBeating();
    await eventually(() => expect(cluster.waiting).toMatch(/^Held/));
    expect(cluster.states).toEqual(['ready', 'silent']);
    expect(await cluster.eventReasons()).not.toContain('Evicted');
  });

  test('that always fails for one cluster holds up no other', async () => {
    const [stuck, other] = await Promise.all([world.ready('stuck', { evictionDelay: '0s' }), world.ready('unstuck')]);
    api.hook((request, body) => (request.url!.includes('/stuck/') && body.includes('evictedAtMs') ? 422 : undefined));
    stuck.stopBeating();
    other.stopBeating();
    await other.reaches('evicted');
    expect(stuck.state).toBe('silent');
  });

  test('has its Event posted later, when that alone fails', async () => {
    const remove = api.hook((request, body) =>
      request.url!.includes('/events') && body.includes('"unsung"') ? 503 : undefined,
    );
    const cluster = await world.ready('unsung');
    await eventually(async () =>
      expect(await world.metric('rollcall_delivery_failures_total{sink="event"}')).toBeGreaterThan(0),
    );
    remove();
    await eventually(async () => expect(await cluster.eventReasons()).toEqual(['HeartbeatReceived']));
  });
});

test('a hub that dies between the condition and the taint finishes the job after its restart', async () => {
  const cluster = await world.ready('half-done', { evictionDelay: 'never' });
  const remove = api.hook(async (request) => {
    if (!patches(request, 'half-done')) return;
    remove();
    await world.hub.process.kill();
    return 500;
  });
  cluster.stopBeating();
  await world.hub.process.exited;
  await eventually(() => expect([cluster.condition.status, cluster.taints]).toEqual(['Unknown', []]));

  await world.hub.process.start();
  await cluster.reaches('silent');
  expect(cluster.taints).toEqual(['rollcall.dev/unreachable:NoSchedule']);
  await eventually(async () => expect(await cluster.eventReasons()).toEqual(['HeartbeatReceived', 'HeartbeatStopped']));
});
