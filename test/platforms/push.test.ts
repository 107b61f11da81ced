import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { resourceBindings } from '../../platforms/karmada/resources.js';
import { platformFixture } from '../../sandbox/platforms/index.js';
import { StockAgent } from '../../sandbox/stock/agent.js';
import { habits, writeStatus } from '../../sandbox/stock/habits.js';
import { startInterceptor } from '../harness/interceptor.js';
import { eventually, type Member } from '../harness/member.js';
import { useWorld } from '../harness/world.js';

/** Karmada's Clusters are on an aggregated server, and its Leases are not. In mode mark, an eviction is only announced. */

const G = 4_000;
const karmada = platformFixture('karmada');
const world = useWorld({ ...karmada, hub: false });
let api: Awaited<ReturnType<typeof startInterceptor>>;

beforeAll(async () => {
  await karmada.prepare(world.kube);
  api = await startInterceptor(world);
  const settings = {
    platform: 'karmada',
    mode: 'mark',
    judgePush: true,
    gracePeriod: `${G}ms`,
    recoveryThreshold: '0s',
    startupGracePeriod: '1m',
  };
  world.hub = await world.startHub(settings, { env: api.env });
});
afterAll(() => api?.stop());

const waits = (cluster: Member, reason: string) =>
  eventually(() => expect(cluster.waiting).toMatch(new RegExp(`^${reason}`)));
const probe = (cluster: Member, status: 'True' | 'False', reason: string) =>
  eventually(async () =>
    writeStatus(world.kube, habits.karmada, await cluster.get(), Date.now(), [
      { type: 'Ready', status, reason, message: 'Probed.' },
    ]),
  );

async function pushed(name: string, annotations?: Record<string, string>) {
  await karmada.createCluster(world.kube, name, { spec: { syncMode: 'Push' }, annotations });
  const cluster = world.member(name);
  await probe(cluster, 'True', 'ClusterReady');
  await cluster.reaches('ready');
  return cluster;
}

describe.concurrent('a Push cluster', () => {
  test('is Ready while its condition is, is held, and has its eviction announced with what it would touch', async () => {
    const cluster = await pushed('pushed', { 'rollcall.dev/hold-until': '2999-01-01T00:00:00Z' });
    const spec = { clusters: [{ name: 'pushed' }], placement: { clusterAffinity: { clusterNames: ['pushed'] } } };
    await world.kube.create(resourceBindings, { metadata: { name: 'web', namespace: 'default' }, spec });
    await world.hearsFor(G + 1_000);
    await probe(cluster, 'False', 'ClusterNotReachable');
    await waits(cluster, 'Held');
    await cluster.patch({ metadata: { annotations: { 'rollcall.dev/hold-until': null } } });
    await eventually(async () => {
      const { note } = (await cluster.events()).find(({ reason }) => reason === 'WouldEvict');
      expect(note).toContain('Nowhere else to go: ResourceBinding default/web.');
    });
    expect([cluster.states, cluster.condition.message]).toEqual([['ready', 'unhealthy'], 'Probed.']);
  });

  test("is in doubt when the trouble is the prober's own", async () => {
    const cluster = await pushed('unprobed');
    await probe(cluster, 'False', 'StatusCollectionFailed');
    await cluster.reaches('unhealthy');
    await world.hearsFor(G);
    expect([cluster.waiting, await cluster.eventReasons()]).toEqual([
      undefined,
      ['HeartbeatReceived', 'AgentCannotCheck'],
    ]);
  });
});

test('a member that is mended while Clusters cannot be read is not evicted on its stale False', async () => {
  await karmada.createCluster(world.kube, 'mended', { timings: { evictionDelay: '5s' } });
  const cluster = world.member('mended');
  const agent = new StockAgent(world.kube, 'karmada', 'mended', { intervalMs: 400 }).start();
  await cluster.reaches('ready');
  agent.healthy = false;
  await cluster.reaches('unhealthy');

  const restore = api.hook(({ url }) => (url!.includes('/cluster.karmada.io/') ? 503 : undefined));
  api.dropConnections();
  Object.assign(agent, { healthy: true, reports: false });
  await world.hearsFor(7_000);
  restore();
  await waits(cluster, 'StaleHealth');
  agent.reports = true;
  await cluster.reaches('ready');
  await agent.stop();
  expect(await cluster.eventReasons()).not.toContain('WouldEvict');
});
