import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { clusters, resourceBindings } from '../../../platforms/karmada/resources.js';
import { freePort } from '../../../sandbox/ports.js';
import type { SupervisedProcess } from '../../../sandbox/process.js';
import { type Proxy, startProxy } from '../../../sandbox/proxy.js';
import { installCrds } from '../../../sandbox/rollcall.js';
import { eventually } from '../../harness/member.js';
import { create, describeReal, manifests, namespace, resourceOf, stateOf, useRig, waitOf } from './rig.js';

const G = 12_000;
const E = 12_000;
const quiet = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
const quickStatus = [
  '--cluster-status-update-frequency=2s',
  '--cluster-failure-threshold=2s',
  '--cluster-success-threshold=4s',
];
const policies = resourceOf('policy.karmada.io/v1alpha1', 'PropagationPolicy');
const base64 = (data: string | Buffer) => Buffer.from(data).toString('base64');

/** A Deployment and its policy. With `claim`, a volume claim comes along as its dependency. */
function workload(name: string, placement: object, claim = false) {
  const metadata = { name, namespace: 'default' };
  const volumes = claim ? [{ name: 'data', persistentVolumeClaim: { claimName: name } }] : [];
  const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image: name }], volumes } };
  const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const deployment = { apiVersion: 'apps/v1', kind: 'Deployment' };
  return [
    ...(claim ? [{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: storage }] : []),
    { ...deployment, metadata, spec: { replicas: 1, selector: { matchLabels: { name } }, template } },
    {
      apiVersion: 'policy.karmada.io/v1alpha1',
      kind: policies.kind,
      metadata,
      spec: { resourceSelectors: [{ ...deployment, name }], propagateDeps: true, placement },
    },
  ];
}
const preferring = (...names: string[]) => ({
  clusterAffinities: names.map((name) => ({ affinityName: name, clusterNames: [name] })),
});

describeReal('Karmada', 'ROLLCALL_TEST_KARMADA', (folder) => {
  const rig = useRig(folder);
  const agents: Record<string, SupervisedProcess> = {};
  const addresses: Record<string, Proxy> = {};
  let aggregated: SupervisedProcess;

  const cluster = (name: string) => rig.get(clusters, name);
  const reaches = (name: string, state: string) =>
    eventually(async () => expect(stateOf(await cluster(name))).toBe(state), 120_000);
  const waits = (name: string, reason: string) =>
    eventually(async () => expect(waitOf(await cluster(name))).toMatch(reason), 120_000);
  const runsOn = (name: string, ...wanted: string[]) =>
    eventually(async () => {
      const { spec } = await rig.get(resourceBindings, `${name}-deployment`, 'default');
      expect(spec.clusters.map(({ name }) => name)).toEqual(wanted);
    });

  async function startControlPlane() {
    const { kube, stack } = rig;
    const [port, hookPort] = [await freePort(), await freePort()];
    const kubeconfig = `--kubeconfig=${stack.env.KUBECONFIG}`;
    const crds = manifests(join(folder, 'charts/karmada/_crds/bases'));
    const webhook = { clientConfig: rig.clientConfig(hookPort, '/convert'), conversionReviewVersions: ['v1'] };
    for (const { spec } of crds)
      if (spec.names.kind.endsWith('ResourceBinding')) spec.conversion = { strategy: 'Webhook', webhook };
    await installCrds(kube, crds);
    await create(kube, namespace('karmada-system'), namespace('karmada-cluster'));
    aggregated = await rig.start('aggregated', 'aggregated-apiserver', rig.aggregatedArgs(port));
    await rig.aggregate(port, 'cluster.karmada.io/v1alpha1');

    await rig.start('webhook', 'webhook', [
      kubeconfig,
      ...quiet,
      '--bind-address=127.0.0.1',
      `--secure-port=${hookPort}`,
      `--cert-dir=${rig.dir}`,
    ]);
    const configurations = manifests(join(folder, 'artifacts/deploy'), /^webhook-configuration/);
    for (const hook of configurations.flatMap(({ webhooks }) => webhooks))
      hook.clientConfig = rig.clientConfig(hookPort, new URL(hook.clientConfig.url).pathname);
    await create(kube, ...configurations);

    const controlling = [kubeconfig, '--leader-elect=false'];
    await rig.start('controller-manager', 'controller-manager', [
      ...controlling,
      ...quiet,
      ...quickStatus,
      `--cluster-monitor-grace-period=${G}ms`,
      '--enable-no-execute-taint-eviction=true',
      '--feature-gates=Failover=true',
      '--graceful-eviction-timeout=5s',
    ]);
    const listening = [
      `--metrics-bind-address=127.0.0.1:${await freePort()}`,
      `--health-probe-bind-address=127.0.0.1:${await freePort()}`,
    ];
    await rig.start('scheduler', 'scheduler', [...controlling, ...listening]);
  }

  /** All share one member's API server, each through an address of its own that can be cut. */
  async function register(name: string, syncMode: 'Pull' | 'Push') {
    const { kube, member, memberKube, stack } = rig;
    addresses[name] = await startProxy(member.port);
    const apiEndpoint = `https://127.0.0.1:${addresses[name].port}`;
    const kubeconfig = member.kubeconfigFor('admin', apiEndpoint);
    const object = { apiVersion: 'cluster.karmada.io/v1alpha1', kind: 'Cluster', metadata: { name } };
    if (syncMode === 'Push') {
      const { users, clusters } = parse(readFileSync(kubeconfig, 'utf8'));
      const secretRef = { name, namespace: 'karmada-cluster' };
      const data = { token: base64(users[0].user.token), caBundle: clusters[0].cluster['certificate-authority-data'] };
      const secret = { apiVersion: 'v1', kind: 'Secret', metadata: secretRef, data };
      return create(kube, secret, { ...object, spec: { syncMode, apiEndpoint, secretRef } });
    }
    const system = await memberKube.get({ resource: resourceOf('v1', 'Namespace'), name: 'kube-system' });
    await create(kube, { ...object, spec: { syncMode, id: system!.metadata.uid } });
    agents[name] = await rig.start(`agent-${name}`, 'agent', [
      `--karmada-kubeconfig=${stack.env.KUBECONFIG}`,
      `--kubeconfig=${kubeconfig}`,
      `--cluster-name=${name}`,
      '--report-secrets=None',
      '--leader-elect=false',
      '--cluster-lease-duration=8s',
      ...quiet,
      ...quickStatus,
    ]);
  }

  beforeAll(async () => {
    await startControlPlane();
    await Promise.all([register('pull-1', 'Pull'), register('pull-2', 'Pull'), register('push-1', 'Push')]);
    await rig.service('hub', {
      platform: 'karmada',
      mode: 'enforce',
      judgePush: true,
      heartbeatInterval: '2s',
      gracePeriod: `${G}ms`,
      evictionDelay: `${E}ms`,
      failureThreshold: '0s',
      recoveryThreshold: '4s',
      brakeThreshold: 'off',
    });
    for (const name of Object.keys(addresses)) await reaches(name, 'ready');
  }, 400_000);
  afterAll(() => Promise.all(Object.values(addresses).map((address) => address.stop())));

  test('a pinned volume claim keeps the eviction waiting, and outlives it once its policy tolerates the taint', async () => {
    const pinned = { clusterAffinity: { clusterNames: ['pull-1'] } };
    await create(rig.kube, ...workload('db', pinned, true), ...workload('web', preferring('pull-1', 'pull-2')));
    const inMember = (kind: string, apiVersion = 'v1') =>
      rig.memberKube.get({ resource: resourceOf(apiVersion, kind), namespace: 'default', name: 'db' });
    const { uid } = await eventually(async () => (await inMember('PersistentVolumeClaim'))!.metadata);
    await runsOn('web', 'pull-1');
    expect((await rig.run('doctor')).stdout).toContain('PropagationPolicy default/db, on pull-1');
    expect((await rig.run('impact', 'pull-1')).stdout).toMatch(
      /^losesData .*db-persistentvolumeclaim[^]*^moves .*web-deployment/m,
    );

    await agents['pull-1']!.kill();
    await waits('pull-1', 'WouldLoseData');
    await runsOn('web', 'pull-1');

    const clusterTolerations = [{ key: 'rollcall.dev/evicted', operator: 'Exists' }];
    await rig.kube.patch(
      { resource: policies, namespace: 'default', name: 'db' },
      { spec: { placement: { clusterTolerations } } },
    );
    await reaches('pull-1', 'evicted');
    await runsOn('web', 'pull-2');
    await agents['pull-1']!.start();
    await reaches('pull-1', 'ready');
    await sleep(G);
    await runsOn('db', 'pull-1');
    const { metadata } = (await inMember('PersistentVolumeClaim'))!;
    expect([metadata.uid, metadata.deletionTimestamp]).toEqual([uid, undefined]);
    expect(await inMember('Deployment', 'apps/v1')).toBeDefined();
  });

  test('a member that is mended while the aggregated server is down is not evicted on its stale False', async () => {
    await create(rig.kube, ...workload('api', preferring('pull-2', 'pull-1')));
    await runsOn('api', 'pull-2');
    addresses['pull-2']!.cut();
    await reaches('pull-2', 'unhealthy');
    await aggregated.kill();
    addresses['pull-2']!.heal();
    await sleep(2 * E);
    await aggregated.start();
    await eventually(async () => expect(stateOf(await cluster('pull-2'))).not.toBe('unhealthy'), 120_000);
    expect(stateOf(await cluster('pull-2'))).toBe('ready');
    await runsOn('api', 'pull-2');
  });

  test('a Push cluster that dies is kept while it is held, and its work moves when it is released', async () => {
    await create(rig.kube, ...workload('shop', preferring('push-1', 'pull-1')));
    await runsOn('shop', 'push-1');
    expect((await rig.run('hold', 'push-1', '--for=1h')).code).toBe(0);
    addresses['push-1']!.cut();
    await waits('push-1', 'Held');
    await runsOn('shop', 'push-1');
    expect((await rig.run('release', 'push-1')).code).toBe(0);
    await reaches('push-1', 'evicted');
    await runsOn('shop', 'pull-1');
    addresses['push-1']!.heal();
    await reaches('push-1', 'ready');
  });
});
