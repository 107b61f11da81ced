import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { managedClusters, placementDecisions } from '../../../platforms/ocm/resources.js';
import { freePort } from '../../../sandbox/ports.js';
import { startProxy } from '../../../sandbox/proxy.js';
import { installCrds } from '../../../sandbox/rollcall.js';
import { eventually } from '../../harness/member.js';
import { create, manifests, namespace, resourceOf, type Rig, statusOf } from './rig.js';

export const group = 'cluster.open-cluster-management.io';
export const leaseSeconds = 3;
const hubNamespace = 'open-cluster-management-hub';
export const agentNamespace = 'open-cluster-management-agent';
const signingRequests = resourceOf('certificates.k8s.io/v1', 'CertificateSigningRequest');

const common = async (kubeconfig: string, where: string) => [
  `--kubeconfig=${kubeconfig}`,
  `--namespace=${where}`,
  '--disable-leader-election',
  `--listen=127.0.0.1:${await freePort()}`,
];

/** Starts OCM's hub, and gives its controllers. */
export async function startOcmHub(rig: Rig, folder: string) {
  const { kube, memberKube, stack } = rig;
  const hubFolder = join(folder, 'manifests/cluster-manager/hub');
  const [port, addonPort] = [await freePort(), await freePort()];
  const crds = manifests(join(hubFolder, 'crds'));
  for (const { spec } of crds)
    if (spec.conversion) spec.conversion.webhook.clientConfig = rig.clientConfig(addonPort, '/convert');
  await installCrds(kube, crds);
  await installCrds(memberKube, manifests(join(folder, 'manifests/klusterlet/managed'), /crd\.yaml$/));
  await create(kube, namespace(hubNamespace), namespace('apps'));
  await create(memberKube, namespace(agentNamespace));

  const serve = (at: number) => [
    'webhook-server',
    `--port=${at}`,
    `--certdir=${rig.dir}`,
    '--metrics-port=0',
    '--health-probe-port=0',
  ];
  await rig.start('webhook', 'registration', serve(port));
  await rig.start('addon-webhook', 'addon', serve(addonPort));
  const configurations = manifests(join(hubFolder, 'registration'), /configuration\.yaml$/);
  for (const hook of configurations.flatMap(({ webhooks }) => webhooks))
    hook.clientConfig = rig.clientConfig(port, hook.clientConfig.service.path);
  await create(kube, ...configurations);

  const control = async (program: string, command: string, ...more: string[]) =>
    rig.start(program, program, [command, ...more, ...(await common(stack.env.KUBECONFIG, hubNamespace))]);
  const controllers = [await control('registration', 'controller'), await control('placement', 'controller')];
  await control('work', 'manager', '--feature-gates=ManifestWorkReplicaSet=true');
  const binding = { metadata: { name: 'global', namespace: 'apps' }, spec: { clusterSet: 'global' } };
  await create(kube, { apiVersion: `${group}/v1beta2`, kind: 'ManagedClusterSetBinding', ...binding });
  return { controllers, startAddonManager: () => control('addon', 'manager') };
}

/** Registers a cluster. All share one member's API server, each through an address of its own that can be cut. */
export async function joinOcm(rig: Rig, name: string, labels: object) {
  const { kube, member, stack } = rig;
  const address = await startProxy(member.port);
  const url = `https://127.0.0.1:${address.port}`;
  const caBundle = readFileSync(join(rig.dir, 'member/certs/apiserver.crt')).toString('base64');
  await create(kube, {
    apiVersion: `${group}/v1`,
    kind: 'ManagedCluster',
    metadata: { name, labels: { ...labels, name } },
    spec: {
      hubAcceptsClient: true,
      leaseDurationSeconds: leaseSeconds,
      managedClusterClientConfigs: [{ url, caBundle }],
    },
  });

  const identity = [
    `--spoke-cluster-name=${name}`,
    `--agent-id=${name}-id`,
    `--spoke-kubeconfig=${member.kubeconfigFor('admin', url)}`,
  ];
  const hubDir = join(rig.dir, `hub-${name}`);
  const agent = await rig.start(`agent-${name}`, 'registration', [
    'agent',
    ...(await common(member.kubeconfigPath, agentNamespace)),
    ...identity,
    `--bootstrap-kubeconfig=${stack.env.KUBECONFIG}`,
    `--hub-kubeconfig-dir=${hubDir}`,
    `--hub-kubeconfig-secret=hub-${name}`,
    `--cluster-healthcheck-period=${leaseSeconds}s`,
  ]);
  await eventually(async () => {
    const labelSelector = `open-cluster-management.io/cluster-name=${name}`;
    for (const request of (await kube.list(signingRequests, { labelSelector })).items) {
      const path = `/apis/certificates.k8s.io/v1/${signingRequests.plural}/${request.metadata.name}/approval`;
      const body = { ...request, status: { conditions: [{ type: 'Approved', status: 'True', reason: 'Test' }] } };
      if (!statusOf(request, 'Approved')) await kube.request('PUT', path, { body });
    }
    const available = statusOf(await rig.get(managedClusters, name), 'ManagedClusterConditionAvailable');
    expect(available, await agent.logTail()).toBe('True');
  }, 120_000);

  return {
    name,
    agent,
    address,
    startWorkAgent: async () =>
      rig.start(`work-${name}`, 'work', [
        'agent',
        ...(await common(member.kubeconfigPath, agentNamespace)),
        ...identity,
        '--workload-source-driver=kube',
        `--workload-source-config=${join(hubDir, 'kubeconfig')}`,
      ]),
    /** Neither its agent nor its API server is heard of again. */
    async vanish() {
      await agent.kill();
      address.cut();
    },
    async comeBack() {
      address.heal();
      if (!agent.running) await agent.start();
    },
  };
}

export const placement = (name: string, spec: object = {}) => ({
  apiVersion: `${group}/v1beta1`,
  kind: 'Placement',
  metadata: { name, namespace: 'apps' },
  spec,
});

export async function chosenBy({ kube }: Rig, name: string): Promise<string[]> {
  const { items } = await kube.list(placementDecisions, { labelSelector: `${group}/placement=${name}` });
  return items
    .flatMap(({ status }: any) => status?.decisions ?? [])
    .map(({ clusterName }) => clusterName)
    .sort();
}
