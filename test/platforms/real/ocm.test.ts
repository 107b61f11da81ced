import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { leaseResource } from '../../../clients/kubernetes/leases.js';
import { microTime } from '../../../clients/kubernetes/objects.js';
import { managedClusters } from '../../../platforms/ocm/resources.js';
import type { SupervisedProcess } from '../../../sandbox/process.js';
import { Loop } from '../../../sandbox/stock/loop.js';
import { useHelm } from '../../deploy/helm.js';
import { eventually } from '../../harness/member.js';
import { startWebhook } from '../admission.js';
import { chosenBy, group, joinOcm, leaseSeconds, placement, startOcmHub } from './ocm.js';
import { create, describeReal, resourceOf, stateOf, statusOf, useRig, waitOf } from './rig.js';

const G = 5_000 * leaseSeconds;
const E = 10_000;
const names = ['eu-1', 'eu-2', 'eu-3', 'us-1', 'us-2', 'us-3'];

describeReal('Open Cluster Management', 'ROLLCALL_TEST_OCM', async (folder) => {
  const rig = useRig(folder);
  const { render } = await useHelm();
  const table: Record<string, Record<string, string | number>> = {};
  const slowClocks = new Set<string>();
  const closing: { stop(): unknown }[] = [];
  let ocm: Awaited<ReturnType<typeof startOcmHub>>;
  let fleet: Awaited<ReturnType<typeof joinOcm>>[];
  let hub: SupervisedProcess | undefined;

  const cluster = (name: string) => rig.get(managedClusters, name);
  const workload = () =>
    rig.memberKube.get({ resource: resourceOf('v1', 'ConfigMap'), namespace: 'default', name: 'shop' });

  beforeAll(async () => {
    ocm = await startOcmHub(rig, folder);
    fleet = await Promise.all(names.map((name) => joinOcm(rig, name, { region: name.slice(0, 2) })));
    await fleet[0]!.startWorkAgent();
    const predicates = [{ requiredClusterSelector: { labelSelector: { matchLabels: { name: 'eu-1' } } } }];
    const shop = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'shop', namespace: 'default' } };
    await create(rig.kube, placement('all'), placement('pinned', { predicates }), {
      apiVersion: 'work.open-cluster-management.io/v1alpha1',
      kind: 'ManifestWorkReplicaSet',
      metadata: { name: 'shop', namespace: 'apps' },
      spec: { placementRefs: [{ name: 'pinned' }], manifestWorkTemplate: { workload: { manifests: [shop] } } },
    });
    // A Go program's clock cannot be set from outside, so its renewals are set back as they arrive.
    const setBack = ({ metadata }) =>
      slowClocks.has(metadata.namespace)
        ? { patch: [{ op: 'replace', path: '/spec/renewTime', value: microTime(Date.now() - 60_000) }] }
        : {};
    closing.push(await startWebhook(rig, leaseResource, '', setBack), ...fleet.map(({ address }) => address));
  }, 400_000);
  afterAll(async () => {
    await Promise.all(closing.map((each) => each.stop()));
    console.table(table);
  });

  async function mend() {
    slowClocks.clear();
    if (hub && !hub.running) await hub.start();
    await Promise.all(fleet.map((each) => each.comeBack()));
    await eventually(async () => {
      for (const object of await Promise.all(names.map(cluster))) {
        expect(statusOf(object, 'ManagedClusterConditionAvailable')).toBe('True');
        expect(stateOf(object)).toBe(hub && 'ready');
      }
      expect(await chosenBy(rig, 'all')).toEqual(names);
      expect(await workload()).toBeDefined();
    }, 150_000);
  }

  /** The clusters that the unedited Placement lacked at any time during this. */
  async function droppedDuring(fault: () => Promise<unknown>) {
    const dropped = new Set<string>();
    const poll = new Loop(
      () => 100,
      () => chosenBy(rig, 'all').then((chosen) => names.forEach((name) => chosen.includes(name) || dropped.add(name))),
    );
    poll.start();
    await fault().finally(() => poll.stop());
    return [...dropped].sort();
  }

  function faults(side: 'stock' | 'rollcall') {
    const guarded = side === 'rollcall';
    const record = (row: string, figure: string | number) => void ((table[row] ??= {})[side] = figure);
    const waits = (name: string, reason: string) =>
      eventually(async () => expect(waitOf(await cluster(name))).toMatch(new RegExp(`^${reason}`)));
    beforeEach(mend);

    test("the hub's API server is down for 3G, and OCM's controllers restart", async () => {
      const { apiServer } = rig.stack.kubernetes;
      const dropped = await droppedDuring(async () => {
        await Promise.all([apiServer, ...ocm.controllers].map((each) => each.kill()));
        await sleep(3 * G);
        // At the default Lease duration of 60 s, the controllers are back well before most agents' next renewal. Here
        // that duration is a twentieth and their start-up is not, so the agents are held for as long as it takes.
        for (const { agent } of fleet) agent.freeze();
        await apiServer.start();
        await Promise.all(ocm.controllers.map((each) => each.start()));
        await eventually(async () =>
          expect(statusOf(await cluster('eu-1'), 'ManagedClusterConditionAvailable')).toBe('Unknown'),
        );
        await sleep(1_000 * leaseSeconds);
        for (const { agent } of fleet) agent.thaw();
        await sleep(G + E);
      });
      record('hub outage, of 6', dropped.length);
      expect(dropped.length > 0).toBe(!guarded);
    });

    test('an agent dies on a cluster that answers', async () => {
      const { uid } = (await workload())!.metadata;
      const dropped = await droppedDuring(() => fleet[0]!.agent.kill().then(() => sleep(2 * G + E)));
      record('dead agent, of 1', dropped.length);
      expect(dropped).toEqual(guarded ? [] : ['eu-1']);
      await eventually(async () => expect((await workload())?.metadata.uid).toBe(guarded ? uid : undefined));
      if (guarded) await waits('eu-1', 'StillAnswers');
    });

    test('a region is cut off', async () => {
      const region = fleet.slice(3);
      const dropped = await droppedDuring(() =>
        Promise.all([...region.map((each) => each.vanish()), sleep(2 * G + E)]),
      );
      record('region cut off, of 3', dropped.length);
      expect(dropped).toEqual(guarded ? [] : names.slice(3));
      if (guarded) for (const { name } of region) await waits(name, 'Braked');
    });

    test("an agent's clock is a minute slow", async () => {
      const dropped = await droppedDuring(() => sleep(2 * G + E, slowClocks.add('eu-2')));
      record('slow clock, of 1', dropped.length);
      expect(dropped).toEqual(guarded ? [] : ['eu-2']);
      expect(stateOf(await cluster('eu-2'))).toBe(guarded ? 'unhealthy' : undefined);
    });

    test('a cluster dies, and comes back while rollcall is down', async () => {
      await fleet[2]!.vanish();
      const { spec } = await rig.get(leaseResource, 'managed-cluster-lease', 'eu-3');
      await eventually(async () => expect(await chosenBy(rig, 'all')).not.toContain('eu-3'), 120_000);
      const tookMs = Date.now() - Date.parse(spec.renewTime);
      record('seconds from the last renewal to the drop', (tookMs / 1000).toFixed(1));
      expect(tookMs).toBeGreaterThanOrEqual(guarded ? G + E : G);
      expect((await cluster('eu-3')).spec.taints.map(({ key }) => key)).toEqual([`${group}/unreachable`]);

      await hub?.kill();
      await fleet[2]!.comeBack();
      await eventually(async () => expect(await chosenBy(rig, 'all')).toEqual(names));
    });
  }

  test('the add-on puts the agent into a member, under its own name', async () => {
    const values = { addon: { enabled: true }, settings: { natsUrl: 'tls://hub.test:443', klusterlet: 'klusterlet' } };
    await create(rig.kube, ...(await render('agent', values)));
    const manager = await ocm.startAddonManager();
    const inMember = (apiVersion: string, kind: string) =>
      eventually(async () => {
        const ref = { resource: resourceOf(apiVersion, kind), namespace: 'default', name: 'rollcall-agent' };
        const object: any = await rig.memberKube.get(ref);
        expect(object).toBeDefined();
        return object;
      });
    expect(parse((await inMember('v1', 'ConfigMap')).data['settings.yaml'])).toMatchObject({ cluster: 'eu-1' });
    expect((await inMember('apps/v1', 'Deployment')).spec.replicas).toBe(2);
    await manager.kill();
  });

  describe('stock', () => faults('stock'));

  describe('with the guard', () => {
    beforeAll(async () => {
      await mend();
      await create(rig.kube, ...parseAllDocuments((await rig.run('guard')).stdout).map((each) => each.toJS()));
      hub = await rig.service('hub', { platform: 'ocm', mode: 'enforce', guard: true, evictionDelay: `${E}ms` });
    });

    faults('rollcall');

    test('doctor finds the guard in force, and impact names what is pinned', async () => {
      expect((await rig.run('doctor')).stdout).toMatch(/^ok +platform +the guard refuses/m);
      expect((await rig.run('impact', 'eu-1')).stdout).toContain('Nowhere else to go: ManifestWork eu-1/shop');
    });

    test("a Placement that tolerates OCM's taints does not choose a cluster that was never approved", async () => {
      const tolerations = ['unreachable', 'unavailable'].map((name) => ({
        key: `${group}/${name}`,
        operator: 'Exists',
      }));
      const stranger = { apiVersion: `${group}/v1`, kind: 'ManagedCluster', metadata: { name: 'stranger' }, spec: {} };
      await create(rig.kube, stranger);
      await eventually(async () => expect(stateOf(await cluster('stranger'))).toBe('waiting'));
      await create(rig.kube, placement('tolerant', { tolerations }));
      await eventually(async () => expect(await chosenBy(rig, 'tolerant')).toEqual(names));
    });
  });
});
