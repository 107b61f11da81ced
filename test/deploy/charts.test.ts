import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { nodeAgentRights, watchNodeAgentsRights } from '../../agent/nodes/rights.js';
import { klusterletRights, orphanRights } from '../../agent/orphans/rights.js';
import { modes } from '../../domain/liveness/policy.js';
import { platformNamed } from '../../platforms/index.js';
import { guardBinding, guardPolicy, guardRights } from '../../platforms/ocm/guard.js';
import { platformNames } from '../../platforms/platform.js';
import { hubRights } from '../../platforms/rights.js';
import { featureRights } from '../../workers/features/rights.js';
import { type Chart, grantedTo, spelled, useHelm } from './helm.js';

const { helm, render } = await useHelm();
const agent = { cluster: 'edge', natsUrl: 'tls://hub.test:443' };
const find = (objects: any[], kind: string) => objects.find((object) => object.kind === kind);
const settingsOf = (objects: any[]) => parse(find(objects, 'ConfigMap').data['settings.yaml']);

it('both charts pass helm lint', async () => {
  const lint = ['lint', '--strict'];
  expect(await helm(lint, 'hub', { monitoring: { alerts: true, serviceMonitor: true } })).toContain(
    '0 chart(s) failed',
  );
  expect(await helm(lint, 'agent', { settings: agent, nodeAgent: { enabled: true } })).toContain('0 chart(s) failed');
});

it.each(platformNames)('the hub on %s is granted what it needs in each mode, and no more', async (platform) => {
  const cases = [
    { mode: undefined, mirrorLeases: true, manageLifecycle: false },
    { mode: 'enforce' as const, mirrorLeases: false, manageLifecycle: false },
    ...modes.map((mode) => ({ mode, mirrorLeases: true, manageLifecycle: true })),
  ];
  const namespaces = { argocdNamespace: 'argo', publishClusterProfiles: 'inventory' };
  for (const settings of cases) {
    const objects = await render('hub', { settings: { platform, ...settings, ...namespaces } });
    const adapter = platformNamed(platform, { ...settings, ...namespaces });
    const mode = settings.mode ?? adapter.defaults.mode;
    const needed = [...hubRights(adapter, mode), ...featureRights({ platform, defaults: { mode }, ...namespaces })];
    expect(grantedTo('rollcall-hub', objects)).toEqual(spelled(needed));
    expect(find(objects, 'CustomResourceDefinition') !== undefined).toBe(platform === 'native');
  }
});

it('with the guard, the chart installs its policy and grants what keeps it up', async () => {
  const settings = { platform: 'ocm', mode: 'enforce', guard: true };
  const objects = await render('hub', { settings });
  expect(objects).toEqual(expect.arrayContaining([guardPolicy, guardBinding]));
  expect([...grantedTo('rollcall-hub', objects)]).toEqual(expect.arrayContaining([...spelled(guardRights)]));
});

it('the agent is granted the rights of only those jobs that are on', async () => {
  const probe = { group: '', resource: '/livez,/healthz', verbs: ['get'] };
  const id = { group: '', resource: 'namespaces', name: 'kube-system', verbs: ['get'] };
  const plain = await render('agent', { settings: { ...agent, watchNodeAgents: 'false' } });
  expect(grantedTo('rollcall-agent', plain)).toEqual(spelled([probe, id]));
  expect(find(plain, 'DaemonSet')).toBeUndefined();

  const settings = { ...agent, clusterId: 'id', workAgentId: 'work', hubServer: 'https://hub.test' };
  const full = await render('agent', { settings, nodeAgent: { enabled: true } });
  expect(grantedTo('rollcall-agent', full)).toEqual(spelled([probe, ...orphanRights, ...watchNodeAgentsRights]));
  expect(grantedTo('rollcall-agent-node', full)).toEqual(spelled(nodeAgentRights));
  expect(settingsOf(full).watchNodeAgents).toBe(true);
});

it('as an add-on, the chart wraps what it would install, for every cluster whatever its taints', async () => {
  const values = (cluster: string) => ({
    settings: { ...agent, cluster, klusterlet: 'klusterlet' },
    nodeAgent: { enabled: true },
  });
  const objects = await render('agent', { ...values(''), addon: { enabled: true } });
  expect(objects.map(({ kind }) => kind).sort()).toEqual([
    'AddOnTemplate',
    'ClusterManagementAddOn',
    'ManagedClusterSetBinding',
    'Placement',
  ]);
  expect(find(objects, 'Placement').spec.tolerations).toEqual([{ operator: 'Exists' }]);

  const [namespace, ...inMember] = find(objects, 'AddOnTemplate').spec.agentSpec.workload.manifests;
  const plain = await render('agent', values('{{CLUSTER_NAME}}'));
  expect(namespace.kind).toBe('Namespace');
  expect(inMember).toHaveLength(plain.length);
  expect(inMember).toEqual(expect.arrayContaining(plain));
  expect([...grantedTo('rollcall-agent', inMember)]).toEqual(
    expect.arrayContaining([...spelled([...orphanRights, ...klusterletRights])]),
  );
});

it('the hub has two read-only replicas, probes, a disruption budget, its secrets and the alert rules', async () => {
  const values = {
    secrets: ['nats'],
    monitoring: { alerts: true },
    settings: { brakeThreshold: false, journalAge: false },
  };
  const objects = await render('hub', values);
  const { replicas, template } = find(objects, 'Deployment').spec;
  expect(replicas).toBe(2);
  expect(template.spec.containers[0]).toMatchObject({
    args: expect.arrayContaining(['--listen=0.0.0.0:8080']),
    livenessProbe: { httpGet: { path: '/healthz' } },
    readinessProbe: { httpGet: { path: '/readyz' } },
    securityContext: { readOnlyRootFilesystem: true },
    volumeMounts: [{ name: 'config' }, { mountPath: '/etc/rollcall/secrets/nats' }],
  });
  expect(template.metadata.labels).toMatchObject(find(objects, 'PodDisruptionBudget').spec.selector.matchLabels);
  expect(find(objects, 'PrometheusRule').spec).toEqual(parse(readFileSync('deploy/monitoring/alerts.yaml', 'utf8')));
  expect(settingsOf(objects)).toMatchObject({ brakeThreshold: 'off', journalAge: 'off' });
});

it('the embedded hub is one pod with a volume, and in observe mode may only read', async () => {
  const values = { embedded: { enabled: true, storageClassName: 'fast' }, settings: { platform: 'ocm' } };
  expect(await helm(['lint', '--strict'], 'hub', values)).toContain('0 chart(s) failed');
  const objects = await render('hub', values);
  const { replicas, strategy, template } = find(objects, 'Deployment').spec;
  expect({ replicas, strategy }).toEqual({ replicas: 1, strategy: { type: 'Recreate' } });
  const [{ args, env, volumeMounts }] = template.spec.containers;
  expect(args).toContain('--embedded');
  const { mountPath } = volumeMounts.find(({ name }: any) => name === 'data');
  expect(env).toContainEqual({ name: 'ROLLCALL_DATA_DIR', value: `${mountPath}/data` });
  const claim = find(objects, 'PersistentVolumeClaim');
  expect(template.spec.volumes).toContainEqual({
    name: 'data',
    persistentVolumeClaim: { claimName: claim.metadata.name },
  });
  expect(claim.spec).toMatchObject({ storageClassName: 'fast', resources: { requests: { storage: '10Gi' } } });
  expect(find(objects, 'PodDisruptionBudget')).toBeUndefined();
  const verbs = [...grantedTo('rollcall-hub', objects)].map((right) => right.split(' ')[0]);
  expect(new Set(verbs)).toEqual(new Set(['get', 'list', 'watch']));
});

it('the agent has two replicas on different nodes, which leave a lost node soon and a drained one in turn', async () => {
  const own = { key: 'dedicated', operator: 'Exists' };
  // A null is what `helm upgrade --reuse-values` makes of a value that the installed chart did not have.
  for (const values of [{}, { replicas: null, lostNodeSeconds: null, disruptionBudget: null }]) {
    const objects = await render('agent', { settings: agent, tolerations: [own], ...values });
    const { replicas, template } = find(objects, 'Deployment').spec;
    expect(replicas).toBe(2);
    expect(template.spec.topologySpreadConstraints).toMatchObject([
      { topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'DoNotSchedule', nodeTaintsPolicy: 'Honor' },
      { topologyKey: 'topology.kubernetes.io/zone', whenUnsatisfiable: 'ScheduleAnyway' },
    ]);
    expect(template.spec.tolerations).toMatchObject([
      own,
      { key: 'node.kubernetes.io/not-ready', effect: 'NoExecute', tolerationSeconds: 30 },
      { key: 'node.kubernetes.io/unreachable', effect: 'NoExecute', tolerationSeconds: 30 },
    ]);
    const budget = find(objects, 'PodDisruptionBudget').spec;
    expect(budget).toMatchObject({ maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' });
    expect(template.metadata.labels).toMatchObject(budget.selector.matchLabels);
  }
  for (const values of [{ replicas: 1 }, { disruptionBudget: false }])
    expect(find(await render('agent', { settings: agent, ...values }), 'PodDisruptionBudget')).toBeUndefined();
});

it('a number that is meant as text keeps its digits', async () => {
  const image = { repository: 'example.test/r', tag: 20261226, pullSecrets: [20261227] };
  const objects = await render('hub', { image, secrets: [20261228], settings: { temporalNamespace: 20261229 } });
  expect(find(objects, 'Deployment').spec.template.spec).toMatchObject({
    imagePullSecrets: [{ name: '20261227' }],
    containers: [{ image: 'example.test/r:20261226' }],
    volumes: [{ name: 'config' }, { secret: { secretName: '20261228' } }],
  });
  expect(find(objects, 'ConfigMap').data['settings.yaml']).toContain('temporalNamespace: 20261229');
});

it.each<[Chart, object, string]>([
  ['hub', { image: {} }, 'image.repository is not set'],
  ['hub', { settings: { embedded: true } }, 'set embedded.enabled'],
  ['hub', { mode: 'observe' }, 'mode is not a value of this chart'],
  ['hub', { settings: { platform: 'ocn' } }, 'settings.platform cannot be ocn'],
  ['hub', { settings: { mode: 'watch' } }, 'settings.mode cannot be watch'],
  ['hub', { settings: { platform: 'ocm', guard: true } }, 'settings.guard needs platform ocm and mode enforce'],
  ['hub', { settings: { temporalApiKey: 'k' } }, 'settings go into a ConfigMap'],
  ['agent', { settings: { ...agent, natsUrl: 'nats://u:p@hub.test' } }, 'settings go into a ConfigMap'],
  ['agent', { settings: { cluster: 'edge' } }, 'settings.natsUrl is not set'],
  ['agent', { settings: agent, lostNodeSeconds: '30s' }, 'lostNodeSeconds must be a whole number'],
  ['agent', { settings: agent, addon: { enabled: true } }, 'Leave settings.cluster empty'],
  ['agent', {}, 'settings.cluster is not set'],
])("the %s's chart refuses %j", async (chart, values, message) => {
  await expect(render(chart, values)).rejects.toThrow(message);
});
