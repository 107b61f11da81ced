import { describe, expect, test } from 'vitest';
import { parseStanding } from '../../domain/protocol/wire.js';
import { eventually } from '../harness/member.js';
import { E, G, useWorld } from '../harness/world.js';

const world = useWorld({ hub: { maxHold: '1h' } });

const waits = (cluster, why: RegExp) => eventually(() => expect(cluster.waiting).toMatch(why));
const succeeds = async (...args: string[]) => expect(await world.run(...args)).toMatchObject({ code: 0 });
const rbac = (plural: string, kind: string) => ({ group: 'rbac.authorization.k8s.io', version: 'v1', plural, kind });

describe.concurrent('a hold', () => {
  test('lets a cluster be away and return', async () => {
    const cluster = await world.ready('maintained', {}, { labels: { rack: 'r7' } });
    await succeeds('hold', '--selector', 'rack=r7', '--for', '30m', '--reason', 'new disks');
    cluster.stopBeating();
    await waits(cluster, /^Held: until .* \(new disks\)$/);
    await world.hearsFor(E);
    cluster.startBeating();
    await cluster.reaches('ready');
    expect([cluster.states, cluster.waiting]).toEqual([['ready', 'silent', 'ready'], undefined]);
  });

  test('that ends lets the eviction go ahead', async () => {
    const untilMs = Date.now() + 12_000;
    const cluster = await world.ready(
      'overran',
      {},
      { annotations: { 'rollcall.dev/hold-until': new Date(untilMs).toISOString() } },
    );
    cluster.stopBeating();
    expect(await cluster.reaches('evicted')).toBeGreaterThanOrEqual(untilMs);
  });

  test('that cannot be read still holds, up to the cap, until it is released', async () => {
    const cluster = await world.ready('vague', {}, { annotations: { 'rollcall.dev/hold-until': 'next week' } });
    cluster.stopBeating();
    await waits(cluster, /^Held/);
    expect(Date.parse(cluster.waiting!.split(' ')[2]!)).toBeLessThanOrEqual(Date.now() + 3_600_000);
    expect(await cluster.eventReasons()).toContain('InvalidSetting');
    await succeeds('release', 'vague');
    await cluster.reaches('evicted');
  });
});

test('a pause outlives the hub and stops only evictions; on resume each is checked again', async () => {
  const [dead, back, late] = await world.readyFleet('paused', 3);
  await succeeds('pause');
  dead!.stopBeating();
  back!.stopBeating();
  await Promise.all([waits(dead, /^Paused/), waits(back, /^Paused/)]);

  await world.hub.process.kill();
  await world.hub.process.start();
  late!.startBeating({ healthy: false });
  back!.startBeating();
  await Promise.all([waits(late, /^Paused/), back!.reaches('ready')]);
  expect([dead!.state, late!.state]).toEqual(['silent', 'unhealthy']);

  await succeeds('resume');
  await Promise.all([dead!.reaches('evicted'), late!.reaches('evicted')]);
  expect(back!.states).toEqual(['ready', 'silent', 'ready']);
});

test('the modes hand the job over step by step: observe with read-only rights, then mark, then enforce', async () => {
  await world.hub.process.stop();
  const rules = [
    { apiGroups: ['', 'rollcall.dev'], resources: ['clusters', 'configmaps'], verbs: ['get', 'list', 'watch'] },
  ];
  await world.kube.create(rbac('clusterroles', 'ClusterRole'), { metadata: { name: 'reader' }, rules });
  await world.kube.create(rbac('clusterrolebindings', 'ClusterRoleBinding'), {
    metadata: { name: 'reader' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'reader' },
    subjects: [{ kind: 'User', name: 'user-1' }],
  });

  const observer = await world.startHub(
    { mode: 'observe' },
    { env: { KUBECONFIG: world.stack.kubernetes.kubeconfigFor('user-1') } },
  );
  const observed = async () => parseStanding((await world.store.last('rollcall.v1.hub.observed.watched'))?.data);
  const watched = await world.create('watched');
  watched.startBeating();
  await eventually(async () => expect((await observed())?.verdict).toBe('ready'));
  watched.stopBeating();
  await eventually(async () => expect(await observed()).toMatchObject({ verdict: 'silent', wait: 'Announced' }));
  expect(world.writesBy('user-1')).toEqual([]);
  expect(watched.versions).toHaveLength(1);
  await observer.process.stop();

  const marker = await world.startHub({ mode: 'mark' });
  const marked = await world.ready('marked');
  marked.stopBeating();
  await Promise.all([waits(marked, /^Announced/), waits(watched, /^Announced/)]);
  await eventually(async () =>
    expect(await marked.eventReasons()).toEqual(['HeartbeatReceived', 'HeartbeatStopped', 'WouldEvict']),
  );
  await world.hearsFor(G);
  expect([marked.state, marked.taints]).toEqual(['silent', ['rollcall.dev/unreachable:NoSchedule']]);
  await marker.process.stop();

  await world.hub.process.start();
  await Promise.all([marked.reaches('evicted'), watched.reaches('evicted')]);
});
