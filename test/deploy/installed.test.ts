import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { connectKubernetes } from '../../clients/kubernetes/client.js';
import { platformNamed } from '../../platforms/index.js';
import { platformNames } from '../../platforms/platform.js';
import { smallCrd } from '../../sandbox/platforms/crd.js';
import { ensureNamespace, patiently } from '../../sandbox/platforms/fixture.js';
import { createShoot, platformFixture } from '../../sandbox/platforms/index.js';
import type { Flags } from '../../sandbox/rollcall.js';
import { eventually } from '../harness/member.js';
import { quick, useWorld } from '../harness/world.js';
import { ProbedMember } from '../platforms/probed.js';
import { save } from '../security/pki.js';
import { type Chart, useHelm } from './helm.js';

/** Installs the charts on the real API server, which has no kubelet, and runs each pod's command as its service account. */

const { helm, folder } = await useHelm();
const resource = (group: string, kind: string, version = 'v1') => ({
  group,
  version,
  kind,
  plural: `${kind.toLowerCase()}s`,
});
const monitoringCrds = ['ServiceMonitor', 'PodMonitor', 'PrometheusRule'].map((kind) =>
  smallCrd(resource('monitoring.coreos.com', kind), 'Namespaced', {}),
);
const stockCrds = platformNames.flatMap((name) => (name === 'native' ? [] : platformFixture(name).crds));
const namespace = 'rollcall';
// The Cluster CRD is left for the chart to install, so the world's own watch is on something else.
const world = useWorld({ hub: false, crds: [...stockCrds, ...monitoringCrds], resource: resource('', 'Node') });

beforeAll(async () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await world.kube.create(resource('', 'Namespace'), { metadata: { name: namespace, labels } }, patiently);
  await ensureNamespace(world.kube, 'argo');
  await world.kube.create(resource('', 'Node'), { metadata: { name: 'node-1' } }, patiently);
});

const target = () => [`--namespace=${namespace}`, `--kubeconfig=${world.stack.env.KUBECONFIG}`];
const get = (group: string, kind: string, name: string): Promise<any> =>
  world.kube.get({ resource: resource(group, kind), namespace, name }, patiently);

/** Each release has its own service account, so no rights are left over from another. */
async function install(release: string, chart: Chart, values: object) {
  await helm(['install', ...target(), release], chart, values);
  return `${release}-rollcall-${chart}`;
}

async function kubeconfigOf(account: string) {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
  const { status } = JSON.parse(
    (await world.kube.request('POST', path, { ...patiently, body: { spec: {} }, contentType: 'application/json' }))
      .text,
  );
  const kubeconfig = parse(readFileSync(world.stack.env.KUBECONFIG, 'utf8'));
  kubeconfig.users[0].user = { token: status.token };
  return save(folder.fresh(), 'kubeconfig', JSON.stringify(kubeconfig));
}

async function run(kind: 'Deployment' | 'DaemonSet', name: string, more: Flags = {}) {
  const { spec } = (await get('apps', kind, name)).spec.template;
  // The namespace admits only pods that meet the restricted standard.
  await world.kube.create(resource('', 'Pod'), { metadata: { name, namespace }, spec }, patiently);

  const [command, ...args] = spec.containers[0].args;
  const flags = Object.fromEntries(args.map((arg: string) => arg.slice(2).split('=')));
  if (flags.config)
    flags.config = save(folder.fresh(), 'settings', (await get('', 'ConfigMap', name)).data['settings.yaml']);
  return world.start(
    command,
    // The hubs of all platforms take turns on one stream.
    { ...flags, ...(command === 'hub' && { takeOver: true }), ...more },
    { env: { KUBECONFIG: await kubeconfigOf(spec.serviceAccountName) } },
  );
}

/** How many requests the API server has refused for lack of rights. */
async function refusals() {
  const { text } = await world.kube.request('GET', '/metrics', patiently);
  return Number(/^authorization_attempts_total\{result="no-opinion"\} (\d+)/m.exec(text)?.[1] ?? 0);
}

const withAgents = platformNames.filter((name) => name !== 'argocd');

it.each(withAgents)('on %s, hub and agent go from Ready to eviction with no request refused', async (platform) => {
  const fixture = platformFixture(platform);
  const options = { mirrorLeases: platform !== 'native', manageLifecycle: platform === 'karmada' };
  const adapter = platformNamed(platform, options);
  const cluster = `on-${platform}`;
  const jobs = {
    ocm: { settings: { workAgentId: 'work-agent', hubServer: 'https://hub.test' } },
    gardener: { nodeAgent: { enabled: true, leaseDuration: '8s' } },
  }[platform as string];

  await fixture.prepare(world.kube);
  const [hubName, agentName] = await Promise.all([
    install(platform, 'hub', {
      settings: { ...quick, ...options, platform, mode: 'enforce', evictionDelay: '1s', argocdNamespace: 'argo' },
      monitoring: { alerts: true, serviceMonitor: true },
    }),
    install(cluster, 'agent', {
      ...jobs,
      settings: { ...jobs?.settings, cluster, natsUrl: world.stack.nats.url },
      monitoring: { podMonitor: true },
    }),
  ]);
  await eventually(() => fixture.createCluster(world.kube, cluster));
  if (platform === 'gardener') await createShoot(world.kube, 'shoot', cluster);
  const standing = async () =>
    adapter.standingOf((await world.kube.get({ resource: fixture.resource, name: cluster }))!);

  const before = await refusals();
  const [hub, agent, nodeAgent] = await Promise.all([
    run('Deployment', hubName),
    run('Deployment', agentName),
    jobs?.nodeAgent && run('DaemonSet', `${agentName}-node`, { node: 'node-1' }),
  ]);
  try {
    await expect.poll(standing).toMatchObject({ verdict: 'ready', clusterId: expect.any(String) });
    await agent.process.kill();
    await expect.poll(standing).toHaveProperty('evictedAtMs');
    await hub.process.stop();
    expect(await refusals()).toBe(before);
    expect(readFileSync(hub.process.logPath, 'utf8')).not.toContain('missing rights');
  } finally {
    await Promise.all([hub, agent, nodeAgent].map((service) => service?.process.kill()));
  }
});

it('on argocd, the hub alone takes a cluster from Ready to skipped with no request refused', async () => {
  const fixture = platformFixture('argocd');
  await fixture.prepare(world.kube);
  const name = await install('argocd', 'hub', {
    settings: { ...quick, platform: 'argocd', mode: 'enforce', evictionDelay: '1s' },
  });
  const cluster = await ProbedMember.behind(world, 'on-argocd', world.stack.kubernetes);
  await fixture.createCluster(world.kube, cluster.name, { spec: cluster.data });
  const metadata = async () => (await world.kube.get({ resource: fixture.resource, name: cluster.name }))!.metadata;

  const before = await refusals();
  const hub = await run('Deployment', name);
  try {
    await expect.poll(metadata).toMatchObject({ labels: { 'rollcall.dev/state': 'ready' } });
    cluster.stopBeating();
    await expect.poll(metadata).toMatchObject({ annotations: { 'argocd.argoproj.io/skip-reconcile': 'true' } });
    await hub.process.stop();
    expect(await refusals()).toBe(before);
  } finally {
    await Promise.all([hub.process.kill(), cluster.way.stop()]);
  }
});

it('the agent gets a disruption budget only where a second node could take its pods', async () => {
  const budgetOf = async (release: string) =>
    get(
      'policy',
      'PodDisruptionBudget',
      await install(release, 'agent', { settings: { cluster: release, natsUrl: world.stack.nats.url } }),
    );
  expect(await budgetOf('one-node')).toBeUndefined();
  const second = await world.kube.create(resource('', 'Node'), { metadata: { name: 'node-2' } }, patiently);
  expect(await budgetOf('two-nodes')).toMatchObject({ spec: { maxUnavailable: 1 } });
  await world.kube.delete({ resource: resource('', 'Node'), name: second.metadata.name }, patiently);
});

it('a hub that only observes can start, and a write with its rights is refused and counted', async () => {
  const name = await install('watcher', 'hub', { settings: { ...quick, platform: 'ocm' } });
  const before = await refusals();
  const hub = await run('Deployment', name);
  await hub.process.stop();
  expect(await refusals()).toBe(before);

  const kube = await connectKubernetes({ kubeconfig: await kubeconfigOf(name) });
  const ref = { resource: platformFixture('ocm').resource, name: 'on-ocm' };
  await expect(kube.patch(ref, {}, patiently).finally(() => kube.close())).rejects.toThrow(/forbidden/i);
  expect(await refusals()).toBe(before + 1);
});
