import { describe, expect, test } from 'vitest';
import { startProxy } from '../../sandbox/proxy.js';
import { eventually } from '../harness/member.js';
import { G, useWorld } from '../harness/world.js';

const world = useWorld({
  hub: { checkpointInterval: '0s' },
  stack: { temporal: { dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': 60 } } },
});

const isActive = async (hub) => (await world.metric('rollcall_relay_active', hub)) === 1;
const dies = async (name: string, evictionDelay: string) => {
  const cluster = await world.ready(name, { evictionDelay });
  cluster.stopBeating();
  await cluster.passes('silent');
  return { cluster, sinceMs: cluster.object.status.standing.notReadySinceMs as number };
};

describe.concurrent('with a checkpoint interval of 0s', () => {
  test('every beat is a signal, and none is lost as the workflow continues as new in mid-countdown', async () => {
    const cluster = await world.ready('chatty', {
      evictionDelay: '10s',
      heartbeatInterval: '100ms',
      gracePeriod: '30s',
    });
    cluster.stopBeating();
    const sent: number[] = [];
    const beat = async () => {
      const { seq } = await world.nats.jetstream().publish('rollcall.v1.beat.chatty', '{"healthy":false}');
      sent.push(seq);
      await eventually(async () =>
        expect((await cluster.workflow.query<any>('actor')).known.evidence.beat.seq).toBe(seq),
      );
    };
    await beat();
    await cluster.reaches('unhealthy');
    const { notReadySinceMs } = cluster.object.status.standing;
    const runsBefore = (await cluster.runs()).length;
    while (sent.length < 30) await beat();

    expect((await cluster.runs()).length).toBeGreaterThan(runsBefore + 1);
    expect((await cluster.signals()).map(({ beat }) => beat?.seq)).toEqual(expect.arrayContaining(sent));
    cluster.startBeating({ healthy: false });
    expect((await cluster.reaches('evicted', 90_000)) - notReadySinceMs).toBeGreaterThanOrEqual(10_000);
    expect(cluster.object.status.standing.notReadySinceMs).toBe(notReadySinceMs);
    cluster.stopBeating();
  });

  test('silence is still noticed after G', async () => {
    const { cluster, sinceMs } = await dies('quiet', '1s');
    expect(sinceMs - cluster.lastBeatAtMs).toBeGreaterThanOrEqual(G);
    await cluster.reaches('evicted');
  });
});

test('a hub killed three times in mid-countdown evicts once, at the original deadline', async () => {
  const delayMs = 25_000;
  const { cluster, sinceMs } = await dies('counting', `${delayMs}ms`);
  let restartedAtMs = 0;
  for (let kills = 0; kills < 3; kills++) {
    await world.hub.process.kill();
    restartedAtMs = Date.now();
    await world.hub.process.start();
  }
  const evictedAtMs = await cluster.reaches('evicted');
  expect(evictedAtMs).toBeGreaterThanOrEqual(sinceMs + delayMs);
  expect(evictedAtMs).toBeLessThan(restartedAtMs + delayMs);
  await eventually(async () =>
    expect(await cluster.eventReasons()).toEqual(['HeartbeatReceived', 'HeartbeatStopped', 'Evicted']),
  );
});

describe('with several replicas', () => {
  test('replacing them one by one during a countdown gives no false verdict, and moves no deadline', async () => {
    const delayMs = 20_000;
    const replicas = [world.hub, await world.startHub({ checkpointInterval: 'auto' })];
    const alive = await world.readyFleet('steady', 3, { heartbeatInterval: '1s' });
    const { cluster, sinceMs } = await dies('upgraded', `${delayMs}ms`);
    for (const old of replicas) {
      world.hub = await world.startHub({ checkpointInterval: 'auto' });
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
    const replicas = world.services.filter(({ process }) => process.running);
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
    const cutOff = await world.startHub(
      { checkpointInterval: 'auto' },
      { env: { TEMPORAL_ADDRESS: `127.0.0.1:${proxy.port}` } },
    );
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
});
