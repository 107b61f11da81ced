import { expect, onTestFinished, test } from 'vitest';
import { parseStanding } from '../../../domain/protocol/wire.js';
import { startProxy } from '../../../sandbox/proxy.js';
import { eventually } from '../../harness/member.js';
import { logOf } from '../../platforms/hub.js';
import { G, useStockHub } from './hub.js';
import { leaseSuite } from './suite.js';

const hub = useStockHub('gardener');
const { world } = hub;

leaseSuite(hub);

test('a watch that stalls while reads still work makes the bridge deaf, and nobody is called Unknown', async () => {
  await hub.stopStock();
  const { kubernetes } = world.stack;
  const proxy = await startProxy(kubernetes.port);
  onTestFinished(() => proxy.stop());
  await world.hub.process.stop();
  world.hub = await world.startHub(
    {},
    { env: { KUBECONFIG: kubernetes.kubeconfigFor('hub', `https://127.0.0.1:${proxy.port}`) } },
  );
  const { cluster } = await hub.onStock('stalled');
  await hub.bridgeHearsFor(500);

  const stalledAtMs = Date.now();
  proxy.swallow();
  await eventually(async () => expect(await hub.bridgeSinceMs()).toBeGreaterThan(stalledAtMs));
  await hub.bridgeHearsFor(G);
  expect(cluster.states).toEqual(['ready']);
  await hub.stopStock();
  await world.hub.process.stop();
});

test("a clean takeover carries the bridge's hearing on, and the new holder bridges", async () => {
  // A long grace period forgives a longer gap, so that a loaded machine does not break the spell by itself.
  for (const name of world.versions.keys()) await world.kube.delete({ resource: world.resource, name });
  const cluster = await hub.create('handed-over', { timings: { gracePeriod: '2m' } });
  hub.agent(cluster);
  const replicas = [await world.startHub(), await world.startHub()];
  await cluster.reaches('ready');
  await hub.bridgeHearsFor(1_000);
  const before = (await world.store.lastPulse())!;
  const holder = replicas.find((each) => logOf(each).some(({ replica }) => replica === before.holder))!;
  world.hub = replicas.find((each) => each !== holder)!;

  await holder.process.stop();
  await eventually(async () => expect((await world.store.lastPulse())!.holder).not.toBe(before.holder));
  await eventually(async () =>
    expect(await world.metric('rollcall_lease_beats_total{cause="renewal"}')).toBeGreaterThan(1),
  );
  expect(before.bridgeSinceMs).toBeDefined();
  expect(await hub.bridgeSinceMs()).toBe(before.bridgeSinceMs);
});

test('in observe mode a stock agent is heard, and neither a Lease nor a condition is written', async () => {
  await world.hub.process.stop();
  const writes = world.writesBy('hub').length;
  world.hub = await world.startHub({ mode: 'observe' });
  const [stock, onNats] = await Promise.all([hub.create('watched'), hub.create('unmirrored')]);
  hub.agent(stock);
  onNats.startBeating();
  for (const { name } of [stock, onNats]) {
    const observed = async () => parseStanding((await world.store.last(`rollcall.v1.hub.observed.${name}`))?.data);
    await expect.poll(observed).toMatchObject({ verdict: 'ready' });
  }
  const report = { version: 1, total: 1, stale: 1, names: [], validForMs: 600_000 };
  world.nats.publish('rollcall.v1.nodes.watched', JSON.stringify(report));
  await world.hearsFor(1_500);
  expect(world.writesBy('hub').slice(writes)).toEqual([]);
});
