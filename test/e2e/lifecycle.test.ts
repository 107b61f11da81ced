import { describe, expect, test } from 'vitest';
import { namespaceFor, namespaces } from '../../platforms/native/lifecycle.js';
import { eventually } from '../harness/member.js';
import { useWorld } from '../harness/world.js';

const world = useWorld({ stack: { kubernetes: { controllers: ['namespace-controller'] } } });

const configMaps = { group: '', version: 'v1', plural: 'configmaps', kind: 'ConfigMap' };
const namespaceOf = (cluster: string) => world.kube.get({ resource: namespaces, name: namespaceFor(cluster) });
const hasNamespace = (cluster: string) => eventually(async () => (await namespaceOf(cluster))!.metadata);
const isGone = (cluster) => eventually(async () => expect(await cluster.get()).toBeUndefined());

describe.concurrent('joining and leaving', () => {
  test('the namespace goes first, and the finalizer once it is gone', async () => {
    const cluster = await world.ready('leaver', {}, { finalizers: ['example.com/theirs'] });
    expect(await hasNamespace('leaver')).toMatchObject({
      name: 'rollcall-es-leaver',
      labels: { 'rollcall.dev/cluster-uid': cluster.object.metadata.uid },
    });
    const work = { resource: configMaps, namespace: 'rollcall-es-leaver', name: 'work' };
    await world.kube.create(configMaps, {
      metadata: { name: 'work', namespace: work.namespace, finalizers: ['example.com/agent'] },
    });

    await world.kube.delete(cluster.ref);
    await eventually(async () => expect((await world.kube.get(work))!.metadata.deletionTimestamp).toBeDefined());
    expect(cluster.object.metadata.finalizers).toEqual(['example.com/theirs', 'rollcall.dev/cluster']);

    await world.kube.patch(work, { metadata: { finalizers: null } });
    await eventually(() => expect(cluster.object.metadata.finalizers).toEqual(['example.com/theirs']));
    expect(await namespaceOf('leaver')).toBeUndefined();
    await cluster.patch({ metadata: { finalizers: null } });
    await eventually(async () => expect((await cluster.workflow.describe()).status.name).toBe('COMPLETED'));
  });

  test('beats from a deleted cluster bring nothing back, and are counted', async () => {
    const cluster = await world.ready('ghost');
    await hasNamespace('ghost');
    await world.kube.delete(cluster.ref);
    await isGone(cluster);
    await eventually(async () => expect((await cluster.workflow.describe()).status.name).toBe('COMPLETED'));
    const { runId } = await cluster.workflow.describe();

    const refused = () => world.metric('rollcall_beats_refused_total{reason="unknown_cluster"}');
    const before = await refused();
    await eventually(async () => expect(await refused()).toBeGreaterThan(before + 10));
    expect([await cluster.get(), await namespaceOf('ghost')]).toEqual([undefined, undefined]);
    expect(await cluster.workflow.describe()).toMatchObject({ runId, status: { name: 'COMPLETED' } });
  });

  test('names with dots, and long ones, get namespaces of their own', async () => {
    const names = ['a.b', 'a-b', `${'x'.repeat(60)}.one`, `${'x'.repeat(60)}.${'y'.repeat(192)}`];
    const clusters = await Promise.all(names.map((name) => world.ready(name)));
    const made = await Promise.all(names.map(hasNamespace));
    expect(new Set(made.map(({ name }) => name)).size).toBe(4);
    await eventually(async () => expect(await clusters[3]!.eventReasons()).toEqual(['HeartbeatReceived']));
  });

  test("someone else's namespace is reported, and survives the cluster", async () => {
    await world.kube.create(namespaces, { metadata: { name: 'rollcall-es-squatted' } });
    const cluster = await world.ready('squatted');
    await eventually(async () => expect(await cluster.eventReasons()).toContain('NamespaceTaken'));
    await world.kube.delete(cluster.ref);
    await isGone(cluster);
    expect((await namespaceOf('squatted'))!.metadata.deletionTimestamp).toBeUndefined();
  });

  test('a namespace that is deleted by mistake comes back', async () => {
    await world.ready('robbed');
    const { name, uid } = await hasNamespace('robbed');
    await world.kube.delete({ resource: namespaces, name });
    await eventually(async () => expect((await namespaceOf('robbed'))!.metadata.uid).not.toBe(uid));
  });

  test('an object made again under the same name starts afresh', async () => {
    const cluster = await world.ready('reborn');
    await hasNamespace('reborn');
    cluster.stopBeating();
    await cluster.reaches('evicted');
    await world.kube.delete(cluster.ref);
    await isGone(cluster);

    await world.create('reborn');
    await eventually(() => expect(cluster.condition?.reason).toBe('NeverHeard'));
    await eventually(async () =>
      expect((await namespaceOf('reborn'))!.metadata.labels!['rollcall.dev/cluster-uid']).toBe(
        cluster.object.metadata.uid,
      ),
    );
    expect(cluster.taints).not.toContain('rollcall.dev/evicted:NoExecute');
  });
});
