import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { connectKubernetes } from '../../clients/kubernetes/client.js';
import { sleep } from '../../clients/waiting.js';
import { clusterCrd } from '../../platforms/native/crd.js';
import { namespaceFor, namespaces } from '../../platforms/native/lifecycle.js';
import { appliedManifestWorkCrd } from '../../sandbox/platforms/index.js';
import { eventually } from '../harness/member.js';
import { ocm, ocmHub, oldHubHash, Site } from '../harness/orphans.js';
import { useWorld } from '../harness/world.js';

// The hub's API server is the member's too.
const world = useWorld({ crds: [clusterCrd, ...ocm.crds, appliedManifestWorkCrd], hub: false });

function useHub(flags = {}) {
  beforeAll(async () => void (world.hub = await world.startHub({ ...flags, takeOver: true })));
  afterAll(() => world.hub.process.stop());
}

describe('a namespace', () => {
  useHub();
  const namespaceOf = (cluster: string) => world.kube.get({ resource: namespaces, name: namespaceFor(cluster) });

  /** As in a restore, the object goes without ever being seen to be deleted. */
  async function vanished(name: string) {
    const cluster = await world.ready(name);
    const namespace = await eventually(async () => (await namespaceOf(name))!.metadata);
    await eventually(async () => {
      const { uid, resourceVersion } = (await cluster.patch({ metadata: { finalizers: null } })).metadata;
      await world.kube.delete(cluster.ref, { uid, resourceVersion });
    });
    return { cluster, namespace };
  }

  test('outlives a Cluster that is absent or has a new UID, and doctor lists it', async () => {
    const absent = await vanished('absent');
    const restored = await vanished('restored');
    await world.create('restored');
    await eventually(async () => expect((await absent.cluster.workflow.describe()).status.name).toBe('COMPLETED'));
    await eventually(async () => expect(await restored.cluster.eventReasons()).toContain('NamespaceTaken'));

    const { checks } = JSON.parse((await world.run('doctor', '-o', 'json')).stdout);
    const { uid } = (await restored.cluster.get()).metadata;
    expect(checks.filter(({ check }: any) => check === 'namespaces')).toMatchObject([
      { names: ['rollcall-es-absent'], fix: expect.stringContaining('kubectl delete namespace') },
      {
        names: [`rollcall-es-restored: Cluster restored has the UID ${uid}`],
        fix: expect.stringContaining('kubectl label'),
      },
    ]);

    await world.kube.delete(restored.cluster.ref);
    await eventually(async () => expect(await restored.cluster.get()).toBeUndefined());
    expect((await namespaceOf('absent'))!.metadata).toEqual(absent.namespace);
    expect((await namespaceOf('restored'))!.metadata).toEqual(restored.namespace);
  });
});

describe('a Cluster that is restored from a backup', () => {
  useHub();

  test('stays evicted, and adopts its namespace', async () => {
    const { cluster } = await world.dies('backed-up', '1s');
    await cluster.reaches('evicted');
    const { metadata, spec } = await cluster.get();
    const ref = { resource: namespaces, name: namespaceFor('backed-up') };
    const namespace = (await world.kube.get(ref))!.metadata;
    await eventually(async () => {
      const { uid, resourceVersion } = (await cluster.patch({ metadata: { finalizers: null } })).metadata;
      await world.kube.delete(cluster.ref, { uid, resourceVersion });
    });
    await world.create('backed-up', spec, { labels: metadata.labels, annotations: metadata.annotations });

    const { uid } = (await cluster.get()).metadata;
    await eventually(async () =>
      expect((await world.kube.get(ref))!.metadata).toMatchObject({
        uid: namespace.uid,
        labels: { 'rollcall.dev/cluster-uid': uid },
      }),
    );
    expect([cluster.states, cluster.taints]).toEqual([
      ['ready', 'silent', 'evicted'],
      expect.arrayContaining(['rollcall.dev/evicted:NoExecute']),
    ]);
  });
});

describe.concurrent("a record with another hub's hash, whose work exists", () => {
  useHub(ocmHub);
  const sites: Site[] = [];
  afterAll(() => Promise.all(sites.map((each) => each.stopAgent())));

  /** Each work gets such a record. A `creationTimestamp` is in whole seconds, so later records wait for the next. */
  async function site(name: string, works: string[]) {
    const here = await new Site(world, world.kube, name).join('0s');
    sites.push(here);
    for (const work of works) await Promise.all([here.addWork(work), here.addRecord(work, { hash: oldHubHash })]);
    await sleep(1_000);
    return here;
  }

  test('is deleted only if its agent has a newer one that is not being deleted, and is otherwise unmarked', async () => {
    const kept = ['only', 'beside-foreign', 'beside-deleted'];
    const here = await site('new-url', [...kept, 'replaced']);
    await here.addRecord('replaced');
    await here.addRecord('beside-foreign', { agentId: 'another' });
    await here.addRecord('beside-deleted', { metadata: { finalizers: ['example.com/slow'] } });
    await world.kube.delete(here.ref('beside-deleted'));
    const annotations = {
      'rollcall.dev/orphaned-since': new Date(Date.now() - 3_600_000).toISOString(),
      'rollcall.dev/orphaned-uid': (await here.record('only', oldHubHash)).metadata.uid,
    };
    await world.kube.patch(here.ref('only', oldHubHash), { metadata: { annotations } });

    await here.startAgent();
    await here.deleted('replaced', oldHubHash);
    await eventually(async () => expect((await here.workflow.describe()).status.name).toBe('COMPLETED'));
    for (const work of kept) expect((await here.record(work, oldHubHash)).metadata.annotations).toBeUndefined();
    expect(await here.record('replaced')).toBeDefined();
  });

  test('is kept when the newer one goes just before the last check', async () => {
    const here = await site('last-check', ['app']);
    await here.addRecord('app');
    const kube = await connectKubernetes({ kubeconfig: world.stack.env.KUBECONFIG });
    kube.get = async (ref, options) => {
      if (ref.name === here.ref('app').name) await world.kube.delete(ref);
      return world.kube.get(ref, options);
    };
    await here.startAgent(undefined, kube);

    await here.deleted('app');
    await eventually(async () => expect((await here.workflow.describe()).status.name).toBe('COMPLETED'));
    expect((await here.record('app', oldHubHash)).metadata.annotations).toBeUndefined();
    await here.stopAgent();
    kube.close();
  });
});
