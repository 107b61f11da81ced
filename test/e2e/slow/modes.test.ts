import { expect, test } from 'vitest';
import { parseStanding } from '../../../domain/protocol/wire.js';
import { eventually } from '../../harness/member.js';
import { G, useWorld } from '../../harness/world.js';

const world = useWorld({ hub: false });

const waits = (cluster, why: RegExp) => eventually(() => expect(cluster.waiting).toMatch(why));
const rbac = (plural: string, kind: string) => ({ group: 'rbac.authorization.k8s.io', version: 'v1', plural, kind });

test('the modes hand the job over step by step: observe with read-only rights, then mark, then enforce', async () => {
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

  const marker = await world.startHub({ mode: 'mark', takeOver: true });
  const marked = await world.ready('marked');
  marked.stopBeating();
  await Promise.all([waits(marked, /^Announced/), waits(watched, /^Announced/)]);
  await eventually(async () =>
    expect(await marked.eventReasons()).toEqual(['HeartbeatReceived', 'HeartbeatStopped', 'WouldEvict']),
  );
  await world.hearsFor(G);
  expect([marked.state, marked.taints]).toEqual(['silent', ['rollcall.dev/unreachable:NoSchedule']]);
  await marker.process.stop();

  await world.startHub({ takeOver: true });
  await Promise.all([marked.reaches('evicted'), watched.reaches('evicted')]);
});
