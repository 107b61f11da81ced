import { afterAll, describe, expect, test, type TestContext } from 'vitest';
import { clusterResourceBindings, resourceBindings, works } from '../../platforms/karmada/resources.js';
import { namespaces } from '../../platforms/native/lifecycle.js';
import { StockController } from '../../sandbox/stock/controller.js';
import { command } from '../cli/command.js';
import { eventually, type Member } from '../harness/member.js';
import { G } from '../harness/world.js';
import { leaseContract } from '../workers/leases/suite.js';
import { contract, type Words } from './contract.js';
import { hubUser, patiently, usePlatform } from './hub.js';

const hub = usePlatform(
  'karmada',
  { manageLifecycle: true, recoveryThreshold: '0s', startupGracePeriod: '8s' },
  { controllers: ['namespace-controller'] },
);
const { world } = hub;

const words: Words = {
  type: 'Ready',
  ready: 'ClusterReady',
  unknown: 'ClusterStatusUnknown',
  notReady: 'ClusterNotReady',
  effects: ['NoSchedule', 'NoExecute'],
  missing: ['gardener', 'Seed in core.gardener.cloud/v1beta1'],
};

const agentFinalizer = 'karmada.io/execution-controller';
const spaceRef = ({ name }: Member) => ({ resource: namespaces, name: `karmada-es-${name}` });
const space = (cluster: Member) => world.kube.get(spaceRef(cluster), patiently);
const terminating = (cluster: Member) =>
  eventually(async () => expect((await space(cluster))!.metadata.deletionTimestamp).toBeDefined());
const gone = (cluster: Member) => eventually(async () => expect(await cluster.get()).toBeUndefined());
const needsNamespaceController = ({ skip }: TestContext) => skip(!world.stack.kubernetes.controllerManager);

async function addWork(cluster: Member, name: string, finalizers: string[]) {
  const ref = { resource: works, namespace: spaceRef(cluster).name, name };
  await eventually(() => world.kube.create(works, { metadata: { name, namespace: ref.namespace, finalizers } }));
  return {
    finalizers: async () => (await world.kube.get(ref, patiently))?.metadata.finalizers,
    release: () => world.kube.patch(ref, { metadata: { finalizers: null } }, patiently),
  };
}

describe.concurrent('Karmada', () => {
  afterAll(hub.hush);

  test("a dead cluster can be deleted: its agent's finalizer is released, and a foreign one named", async (context) => {
    needsNamespaceController(context);
    const cluster = await hub.ready('dead');
    const plain = await addWork(cluster, 'plain', [agentFinalizer]);
    const guarded = await addWork(cluster, 'guarded', [agentFinalizer, 'example.com/backup']);
    cluster.stopBeating();
    await hub.shows(cluster, 'Unknown');

    await world.kube.delete(cluster.ref, patiently);
    await terminating(cluster);
    await eventually(async () => {
      const warning = (await cluster.events()).find(({ reason }) => reason === 'ForeignFinalizer');
      expect(warning.note).toContain('example.com/backup');
      expect(await plain.finalizers()).toBeUndefined();
      expect(await guarded.finalizers()).toEqual(['example.com/backup']);
    });
    expect((await cluster.get()).metadata.finalizers).toEqual(['karmada.io/cluster-controller']);

    await guarded.release();
    await gone(cluster);
    expect(await space(cluster)).toBeUndefined();
  });

  test("a live cluster's agent finishes first, then the namespace and bindings go, and the finalizer last", async (context) => {
    needsNamespaceController(context);
    const cluster = await hub.ready('leaves', { timings: { gracePeriod: '1m' } });
    const work = await addWork(cluster, 'app', [agentFinalizer]);
    const bindings = [
      { resource: resourceBindings, name: 'app', namespace: 'default' },
      { resource: clusterResourceBindings, name: 'role' },
    ];
    for (const { resource, ...metadata } of bindings)
      await world.kube.create(resource, { metadata, spec: { clusters: [{ name: 'leaves' }] } }, patiently);

    await world.kube.delete(cluster.ref, patiently);
    await terminating(cluster);
    await world.hearsFor(G);
    expect(await work.finalizers()).toEqual([agentFinalizer]);
    await work.release();
    await eventually(async () => expect(await space(cluster)).toBeUndefined());

    for (const binding of bindings) {
      await eventually(async () =>
        expect(JSON.stringify(await cluster.workflow.query('actor'))).toContain(`${binding.name} still targets`),
      );
      expect(await cluster.get()).toBeDefined();
      await world.kube.patch(binding, { spec: { clusters: [{ name: 'elsewhere' }] } }, patiently);
      await cluster.workflow.signal('roster', { version: 1, why: 'drift' });
    }
    await gone(cluster);
    const creates = world
      .writesBy(hubUser)
      .filter(({ verb, objectRef }) => verb === 'create' && objectRef.name === 'karmada-es-leaves');
    expect(creates).toHaveLength(1);
  });

  test('a Push cluster gets no verdict, but its namespace, finalizer and stock taints, and keeps its Works', async (context) => {
    needsNamespaceController(context);
    const theirs = { key: 'cluster.karmada.io/not-ready', effect: 'NoExecute' };
    const cluster = await hub.create('pushed', { spec: { syncMode: 'Push', taints: [theirs] } });
    const stockTaints = (...wanted: string[]) =>
      eventually(() => expect(cluster.taints).toEqual([`${theirs.key}:NoExecute`, ...wanted]));
    await stockTaints('cluster.karmada.io/not-ready:NoSchedule');
    expect(cluster.object.metadata.finalizers).toEqual(['karmada.io/cluster-controller']);
    const work = await addWork(cluster, 'app', [agentFinalizer]);
    expect((await space(cluster))!.metadata.labels).toMatchObject({ 'karmada.io/system': 'true' });

    await hub.setCondition(cluster, 'Ready', 'True', 'ClusterReady');
    await stockTaints();
    await hub.setCondition(cluster, 'Ready', 'Unknown', 'ClusterStatusUnknown');
    await stockTaints('cluster.karmada.io/unreachable:NoSchedule');
    expect(cluster.state).toBe('waiting');
    expect(cluster.states).toEqual([]);

    await hub.edit(cluster, ({ metadata }) => ({
      metadata: { finalizers: [...metadata.finalizers, 'example.com/audit'] },
    }));
    await world.kube.delete(cluster.ref, patiently);
    await terminating(cluster);
    expect(await work.finalizers()).toEqual([agentFinalizer]);
    await work.release();
    await eventually(async () => {
      expect(cluster.object.metadata.finalizers).toEqual(['example.com/audit']);
      expect((await cluster.events()).map(({ note }) => note)).toEqual([
        expect.stringContaining('example.com/audit on the Cluster'),
      ]);
    });
    expect(await space(cluster)).toBeUndefined();
  });

  test('a deleted execution namespace comes back', async (context) => {
    needsNamespaceController(context);
    const cluster = await hub.ready('robbed');
    const { uid } = await eventually(async () => (await space(cluster))!.metadata);
    await world.kube.delete(spaceRef(cluster), patiently);
    await eventually(async () => expect((await space(cluster))!.metadata.uid).not.toBe(uid));
  });

  /** A dead cluster that holds the only copy of a volume claim. */
  async function diesWithClaim(name: string) {
    const cluster = await hub.ready(name, { timings: { evictionDelay: '1s' } });
    const ref = { resource: resourceBindings, namespace: 'default', name };
    const annotations = { 'clusterpropagationpolicy.karmada.io/name': `${name}-policy` };
    const spec = { resource: { kind: 'PersistentVolumeClaim', name }, clusters: [{ name }] };
    await world.kube.create(
      resourceBindings,
      { metadata: { name, namespace: 'default', annotations }, spec },
      patiently,
    );
    cluster.stopBeating();
    await eventually(() => expect(cluster.waiting).toMatch(new RegExp(`^WouldLoseData: .*${name}-policy`)));
    await world.hearsFor(G);
    expect(cluster.states).toEqual(['ready', 'silent']);
    return { cluster, ref };
  }

  test('an eviction that would delete a volume claim waits until its policy tolerates the taint', async () => {
    const { cluster, ref } = await diesWithClaim('db');
    await world.kube.patch(ref, { spec: { placement: { clusterTolerations: [{ key: 'rollcall.dev/evicted' }] } } });
    await cluster.reaches('evicted');
  });

  test('or until someone runs rollcall evict', async () => {
    const { cluster } = await diesWithClaim('cache');
    const { code, stderr } = await command(['evict', 'cache', '--reason=it is a cache'], world.stack.env);
    expect(code, stderr).toBe(0);
    await cluster.reaches('evicted');
  });

  test('a stock controller that is switched back on is not fought', async () => {
    const cluster = await hub.ready('rival', { labels: { test: 'rival' }, timings: { evictionDelay: 'never' } });
    cluster.stopBeating();
    await eventually(() => expect(cluster.taints).toContain('cluster.karmada.io/unreachable:NoSchedule'));
    const controller = hub.run(
      new StockController(world.kube, 'karmada', { gracePeriodMs: G, labelSelector: 'test=rival' }),
    );
    cluster.startBeating();
    await eventually(() => expect(controller.calledUnknown).toHaveLength(1));
    await world.hearsFor(2 * G);
    expect(hub.statuses(cluster)).toEqual(['True', 'Unknown', 'True', 'Unknown']);
    expect(controller.taintWrites).toBeLessThanOrEqual(2);
  });

  contract(hub, words);
  leaseContract(hub);

  test('a cluster that never reports is ClusterStatusNeverUpdated after the start-up grace', async () => {
    const createdAtMs = Date.now();
    const cluster = await hub.create('mute');
    expect((await cluster.reaches('silent')) - createdAtMs).toBeGreaterThanOrEqual(8_000);
    await hub.shows(cluster, 'Unknown', 'ClusterStatusNeverUpdated');
    await eventually(() =>
      expect(cluster.taints).toEqual([
        'rollcall.dev/unreachable:NoSchedule',
        'cluster.karmada.io/unreachable:NoSchedule',
      ]),
    );
  });
});
