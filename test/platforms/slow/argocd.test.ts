import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clusterProfiles, profileRights } from '../../../platforms/profiles.js';
import { secrets } from '../../../platforms/witness.js';
import { readSnapshot } from '../../../reports/status/snapshot.js';
import { ensureNamespace } from '../../../sandbox/platforms/fixture.js';
import { withReplacements } from '../../../sandbox/platforms/index.js';
import { clusterProfileCrd } from '../../../sandbox/platforms/profiles.js';
import { startKubernetes } from '../../../sandbox/servers/kubernetes.js';
import { installCrds } from '../../../sandbox/rollcall.js';
import { eventually, type Member } from '../../harness/member.js';
import { E, G } from '../../harness/world.js';
import { certify } from '../../security/pki.js';
import { contract } from '../contract.js';
import { logOf, patiently, usePlatform } from '../hub.js';
import type { ProbedMember } from '../probed.js';

const namespace = 'inventory';
const skip = 'argocd.argoproj.io/skip-reconcile';
const hub = usePlatform(
  'argocd',
  { publishClusterProfiles: namespace },
  {
    rights: profileRights(namespace),
    async prepare({ kube }) {
      await installCrds(kube, withReplacements([clusterProfileCrd]));
      await ensureNamespace(kube, namespace);
    },
  },
);
const { world } = hub;

/** A member with an etcd of its own, which a test may stop. */
let other: Awaited<ReturnType<typeof startKubernetes>>;
const ready = (...args: Parameters<typeof hub.ready>) => hub.ready(...args) as Promise<ProbedMember>;
const annotationsOf = (member: Member) => member.object.metadata.annotations;
const profileOf = (name: string): Promise<any> =>
  world.kube.get({ resource: clusterProfiles, namespace, name }, patiently);
const showsHealth = (name: string, status: string, reason: string) =>
  eventually(async () =>
    expect((await profileOf(name)).status.conditions).toContainEqual(
      expect.objectContaining({ type: 'ControlPlaneHealthy', status, reason }),
    ),
  );
const setData = (member: Member, stringData: object) => member.patch({ stringData });
const configOf = (member: ProbedMember, change: object) =>
  JSON.stringify({ ...JSON.parse(member.data.config), ...change });
const doctor = async () => JSON.parse((await world.run('doctor', '-ojson')).stdout).checks as any[];

let anchor: ProbedMember;
beforeAll(async () => {
  const apiServerArgs = ['--etcd-healthcheck-timeout=300ms'];
  [anchor, other] = await Promise.all([
    ready('anchor', { spec: { name: 'Anchor (EU)' } }),
    startKubernetes({ dir: join(world.stack.dir, 'member'), controllers: [], apiServerArgs }),
  ]);
});
afterAll(() => other?.stop());

describe.concurrent('the argocd platform', () => {
  contract(hub, {
    ready: 'HeartbeatReceived',
    unknown: 'HeartbeatStopped',
    missing: ['ocm', 'ManagedCluster in cluster.open-cluster-management.io/v1'],
  });

  test('an API server that has lost its etcd is unhealthy, and Ready once it has it again', async () => {
    const cluster = await ready('ill', { server: other, timings: { evictionDelay: 'never' } });
    other.etcd.freeze();
    await hub.shows(cluster, 'False', 'APIServerUnhealthy');
    await showsHealth('ill', 'False', 'APIServerUnhealthy');
    other.etcd.thaw();
    await cluster.reaches('ready');
  });

  test("an eviction skips the cluster until it is back, and leaves someone else's skip in place", async () => {
    const [ours, theirs] = await Promise.all([ready('skipped'), ready('by-hand', { annotations: { [skip]: 'true' } })]);
    ours.way.stall();
    theirs.stopBeating();
    await Promise.all([ours.reaches('evicted'), theirs.reaches('evicted')]);
    expect(
      ours.versions
        .filter(({ object }) => object.metadata.annotations?.[skip])
        .map(({ object }) => object.metadata.labels['rollcall.dev/state']),
    ).not.toContain('silent');
    expect(annotationsOf(ours)).toMatchObject({
      [skip]: 'true',
      'rollcall.dev/diagnosis': expect.stringMatching(/^Unreachable/),
    });
    await showsHealth('skipped', 'Unknown', 'HeartbeatStopped');

    for (const each of [ours, theirs]) each.startBeating();
    await Promise.all([ours.reaches('ready'), theirs.reaches('ready')]);
    expect([ours, theirs].map((each) => annotationsOf(each)[skip])).toEqual([undefined, 'true']);
    await showsHealth('skipped', 'True', 'HeartbeatReceived');
  });

  test('refused credentials, no CA, another CA and a mistyped address are doubt, and evict nothing', async () => {
    const names = ['refused', 'no-ca', 'other-ca', 'mistyped'];
    const clusters = await Promise.all(names.map((name) => ready(name)));
    const closed = (await hub.create('closed')) as ProbedMember;
    closed.stopBeating();
    const changes = [
      { config: configOf(clusters[0]!, { bearerToken: 'revoked' }) },
      { config: configOf(clusters[1]!, { tlsClientConfig: { insecure: true } }) },
      { config: configOf(clusters[2]!, { tlsClientConfig: { caData: btoa(certify('other').cert) } }) },
      { server: closed.data.server },
    ];
    await Promise.all(clusters.map((cluster, at) => setData(cluster, changes[at]!)));
    await Promise.all(clusters.map((cluster) => hub.shows(cluster, 'False', 'AgentCannotCheck')));
    await world.hearsFor(G + E + 1_000);
    expect(clusters.map(({ states }) => states)).toEqual(names.map(() => ['ready', 'unhealthy']));

    await setData(clusters[0]!, clusters[0]!.data);
    await clusters[0]!.reaches('ready');
  });

  test('a login program is never run, and an unreadable or unlabelled Secret stops no other', async () => {
    const ran = join(world.stack.dir, 'ran');
    const config = configOf(anchor, { bearerToken: undefined, execProviderConfig: { command: 'touch', args: [ran] } });
    await hub.create('unreadable', { spec: { config: '{"bearerToken": hunter2' } });
    await world.kube.create(secrets, { metadata: { name: 'repo', namespace: 'argocd' }, stringData: anchor.data });
    await Promise.all([
      ready('exec', { spec: { config } }),
      ready('in-cluster', { spec: { server: 'https://kubernetes.default.svc' } }),
    ]);
    expect(() => readFileSync(ran)).toThrow('ENOENT');
    expect(logOf(world.hub)).toContainEqual(
      expect.objectContaining({ cluster: 'unreadable', why: 'data.config is not JSON' }),
    );
    expect((await world.run('hold', 'repo', '--for=1h')).stderr).toContain('There is no cluster named repo');
  });

  test("a profile goes with its cluster; one that is left over, and others' profiles and conditions, stay", async () => {
    const make = (name: string, manager: string) =>
      world.kube.create(
        clusterProfiles,
        { metadata: { name, namespace }, spec: { clusterManager: { name: manager } } },
        patiently,
      );
    const [foreign] = await Promise.all([make('taken', 'fleet'), make('left-over', 'rollcall')]);
    const [taken, going] = await Promise.all([ready('taken'), ready('going', { spec: { name: 'Going' } })]);
    await showsHealth('going', 'True', 'HeartbeatReceived');
    expect(await profileOf('going')).toMatchObject({
      metadata: { labels: { 'x-k8s.io/cluster-manager': 'rollcall' } },
      spec: { displayName: 'Going', clusterManager: { name: 'rollcall' } },
    });

    const joined = {
      type: 'Joined',
      status: 'True',
      reason: 'Yes',
      message: '',
      lastTransitionTime: '2020-01-01T00:00:00Z',
    };
    const ref = { resource: clusterProfiles, namespace, name: 'going' };
    await world.kube.patch(ref, { status: { conditions: [joined] } }, { subresource: 'status' });
    await showsHealth('going', 'True', 'HeartbeatReceived');
    expect((await profileOf('going')).status.conditions).toContainEqual(joined);

    await Promise.all([taken.remove(), going.remove()]);
    await eventually(async () => expect(await profileOf('going')).toBeUndefined());
    await showsHealth('left-over', 'Unknown', 'ClusterNotFound');
    expect(await profileOf('taken')).toEqual(foreign);
  });
});

describe('the argocd platform, one test at a time', () => {
  test("commands show Argo CD's name and version, and no credentials are anywhere", async () => {
    const [labels, name] = [
      { 'app.kubernetes.io/component': 'application-controller' },
      'argocd-application-controller',
    ];
    const template = {
      metadata: { labels },
      spec: { containers: [{ name, image: 'quay.io/argoproj/argocd:v3.3.0' }] },
    };
    await world.kube.create(
      { group: 'apps', version: 'v1', plural: 'statefulsets', kind: 'StatefulSet' },
      { metadata: { name, namespace: 'argocd', labels }, spec: { selector: { matchLabels: labels }, template } },
    );
    const [checks, status, metrics, snapshot, histories] = await Promise.all([
      doctor(),
      world.run('status'),
      fetch(`${world.hub.url}/metrics`).then((response) => response.text()),
      readSnapshot(world.store),
      Promise.all(
        ['anchor', 'skipped', 'refused'].map((each) =>
          world
            .member(each)
            .runs()
            .catch(() => []),
        ),
      ),
    ]);
    expect(status.stdout).toContain('anchor (Anchor (EU))');
    expect(checks).toContainEqual(
      expect.objectContaining({ result: 'warning', message: expect.stringContaining('3.3.0 is too old') }),
    );
    expect(checks.filter(({ check, result }) => check === 'rights' && result !== 'ok')).toEqual([]);

    const asText = (_: string, value: any) =>
      value?.data instanceof Uint8Array ? Buffer.from(value.data).toString() : value;
    const payloads = histories.flat(2).map((event: any) => JSON.stringify(event.constructor.toObject(event), asText));
    const stored = JSON.stringify([...snapshot!.bySubject.values()], asText);
    const everything = [
      JSON.stringify(checks),
      status.stdout,
      metrics,
      stored,
      ...payloads,
      JSON.stringify(logOf(world.hub)),
    ].join();
    expect(payloads.join()).toContain(anchor.data.server);
    for (const secret of [JSON.parse(anchor.data.config).bearerToken, btoa(anchor.data.config).slice(0, 60), 'hunter2'])
      expect(everything).not.toContain(secret);
  });

  test('a hub that reaches nobody is deaf, and afterwards gives a dead cluster a whole grace period', async () => {
    await hub.hush();
    const [back, dead] = await Promise.all([ready('back'), ready('dead')]);
    back.way.stall();
    dead.stopBeating();
    await world.hearsFor(G + E);
    expect([back.states, dead.states]).toEqual([['ready'], ['ready']]);
    expect(await world.metric('rollcall_probes_deaf_clusters')).toBeGreaterThanOrEqual(2);
    expect((await doctor()).find(({ check }) => check === 'probes')).toMatchObject({
      result: 'failed',
      names: expect.arrayContaining([expect.stringMatching(/^dead: no other cluster answers the hub either/)]),
    });

    const healedAtMs = Date.now();
    back.startBeating();
    expect((await dead.passes('silent')) - healedAtMs).toBeGreaterThanOrEqual(G);
    expect(back.states).toEqual(['ready']);
  });
});
