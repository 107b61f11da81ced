import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { standingsOnObjects } from '../../../activities/standings.js';
import { leaseResource } from '../../../clients/kubernetes/leases.js';
import { mirroredKey } from '../../../domain/leases/bridge.js';
import type { Standing } from '../../../domain/liveness/standing.js';
import { streamName } from '../../../domain/protocol/names.js';
import { readCluster } from '../../../platforms/cluster.js';
import { applyWrite } from '../../../platforms/edits.js';
import { platformNamed } from '../../../platforms/index.js';
import { clusterCrd } from '../../../platforms/native/crd.js';
import { placements } from '../../../platforms/ocm/resources.js';
import { createShoot, platformFixture } from '../../../sandbox/platforms/index.js';
import { installCrds } from '../../../sandbox/rollcall.js';
import { nodeConditionWrite } from '../../../workers/features/nodes/write.js';
import { useWorld } from '../../harness/world.js';
import { command } from '../command.js';
import { checksOf, json, oneLine } from './fixtures.js';

const names = ['ocm', 'karmada', 'gardener'] as const;
const world = useWorld({
  hub: false,
  crds: names.flatMap((name) => platformFixture(name).crds),
  resource: platformFixture('ocm').resource,
});
beforeAll(async () => {
  for (const name of names) {
    await platformFixture(name).prepare(world.kube);
    // doctor tries its dry run on the first by name.
    await platformFixture(name).createCluster(world.kube, `a-${name}`);
  }
});

const doctor = (...args: string[]) => command(['doctor', '-o', 'json', ...args], world.stack.env);
const slowly = { interval: 500 };
const builtIn = (group: string, kind: string, plural: string) => ({ group, version: 'v1', kind, plural });

// Each listens seconds for a hub, so they run at once, as processes.
describe.concurrent('uninstall', () => {
  const foreign = { ocm: 'NoSelect', karmada: 'NoSchedule', gardener: undefined };

  test.each(names)("on %s it takes off rollcall's marks, and leaves the platform's", async (name) => {
    const { kube } = world;
    const taints = foreign[name] && [{ key: 'example.com/gpu', effect: foreign[name] }];
    const object = await platformFixture(name).createCluster(kube, `${name}-dead`, {
      labels: { team: 'a' },
      annotations: { 'rollcall.dev/grace-period': '1h', note: 'kept' },
      spec: { taints },
    });
    const platform = platformNamed(name, { mirrorLeases: true, manageLifecycle: true });
    const defaults = { ...platform.defaults, mode: 'enforce' as const, maxHoldMs: 1 };
    const cluster = readCluster({ platform, defaults, brakeGroupLabel: '' }, object);
    const times = { sinceMs: 1e12, evictedAtMs: 1e12, gracePeriodMs: 1 };
    const evicted: Standing = {
      version: 1,
      uid: cluster.uid,
      revision: 1,
      terms: '',
      verdict: 'silent',
      reason: 'HeartbeatStopped',
      message: '',
      heard: true,
      ...times,
    };
    const marked: any = (
      await standingsOnObjects(kube, platform).write(
        { object, cluster, stored: undefined },
        evicted,
        AbortSignal.timeout(30_000),
      )
    ).object;
    expect(marked.metadata.labels['rollcall.dev/state']).toBe('evicted');
    const current = (await kube.get({ resource: platform.resource, name: cluster.name }))!;
    const stale = { status: 'False', reason: 'NodeAgentsStale', message: 'node-1' } as const;
    await applyWrite(kube, platform.resource, current, nodeConditionWrite(platform, current, stale, 1e12)!);
    const lease = platform.lease!.draft(cluster);
    await kube.create(leaseResource, {
      ...lease,
      metadata: { ...lease.metadata, annotations: { [mirroredKey]: 'then' } },
    });

    const { code, stdout, stderr } = await world.run('uninstall', `--platform=${name}`);
    expect(code, stderr).toBe(0);
    expect(stdout).toContain(`${cluster.name}: removed condition NodeAgentsHealthy`);
    const after: any = await kube.get({ resource: platform.resource, name: cluster.name });
    expect(after.metadata.labels).toEqual({ team: 'a' });
    expect(after.metadata.annotations).toEqual({ note: 'kept' });
    expect(after.status).toEqual(marked.status);
    const stock = { key: 'cluster.karmada.io/unreachable', effect: 'NoSchedule' };
    expect(after.spec.taints).toEqual(name === 'karmada' ? [...taints!, stock] : taints);
    expect(after.metadata.finalizers).toEqual(name === 'karmada' ? ['karmada.io/cluster-controller'] : undefined);
    expect(
      (await kube.get({ resource: leaseResource, ...platform.lease!.refOf(cluster.name) }))!.metadata.annotations,
    ).toBeUndefined();
  });
});

describe('impact', () => {
  const impact = (...args: string[]) => command(['impact', ...args], world.stack.env);

  test('names the Shoots of a Seed, for people and for programs', async () => {
    await createShoot(world.kube, 'shop', 'a-gardener');
    expect((await impact('a-gardener', '--platform=gardener')).stdout).toMatch(/^marked +Shoot +garden-sandbox\/shop/m);
    expect(json(await impact('a-gardener', '--platform=gardener', '-ojson'))).toMatchObject({
      summary: 'Would be marked Unknown: Shoot garden-sandbox/shop.',
      affected: [{ kind: 'Shoot', effect: 'marked' }],
    });
  });

  test.each(['ocm', 'karmada'])('finds nothing on an idle cluster of %s', async (name) =>
    expect((await impact(`a-${name}`, `--platform=${name}`)).stdout).toBe(
      `If a-${name} were evicted: It would move nothing.\n`,
    ),
  );

  test('is an error for a mistyped name', async () => oneLine(await impact('a-ocn', '--platform=ocm'), 1, /a-ocm/));
});

describe('doctor, before any hub has run', () => {
  test.each(names)('finds nothing that would stop mode enforce on %s', async (name) => {
    const result = await doctor(`--platform=${name}`, '--mode=enforce');
    expect(checksOf(result, 'failed')).toEqual([]);
    expect(checksOf(result, 'ok')).toContain(
      `rights: the API server accepts a dry run of the hub's writes to a-${name}`,
    );
    expect(checksOf(result, 'warning')).toContain('hub: no hub has run on this NATS yet');
    expect(checksOf(result, 'warning')).toContainEqual(
      expect.stringMatching(/search attributes are missing: RollcallState/),
    );
    expect(checksOf(result, 'unchecked')).toHaveLength(1);
    expect(await world.store.manager.streams.names().next()).toEqual([]);
  });

  test('lists the Placements that the delay does not protect', async () => {
    await world.kube.create(placements, { metadata: { name: 'web', namespace: 'default' }, spec: {} });
    expect(checksOf(await doctor('--platform=ocm'), 'warning')).toContainEqual(
      expect.stringMatching(/as soon as .*: default\/web$/),
    );
  });

  test('lists the rights that a read-only account lacks for mode mark', async () => {
    const group = 'rbac.authorization.k8s.io';
    const metadata = { name: 'reader' };
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }];
    await world.kube.create(builtIn(group, 'ClusterRole', 'clusterroles'), { metadata, rules });
    await world.kube.create(builtIn(group, 'ClusterRoleBinding', 'clusterrolebindings'), {
      metadata,
      roleRef: { apiGroup: group, kind: 'ClusterRole', name: 'reader' },
      subjects: [{ kind: 'User', name: 'user-1' }],
    });
    const env = { ...world.stack.env, KUBECONFIG: world.stack.kubernetes.kubeconfigFor('user-1') };
    const failures = async (mode: string) =>
      checksOf(await command(['doctor', '-ojson', '--platform=gardener', `--mode=${mode}`], env), 'failed');
    await expect.poll(() => failures('observe'), slowly).toEqual([]);
    expect(await failures('mark')).toEqual([
      expect.stringContaining('patch seeds.core.gardener.cloud, patch seeds/status'),
    ]);
  });

  test('tells a missing CRD, and then one that drops what the hub writes', async () => {
    const missing = await command(['doctor'], world.stack.env);
    expect(missing.code).toBe(1);
    expect(missing.stdout).toContain('Fix: Install it with: rollcall crds');

    const outdated: any = structuredClone(clusterCrd);
    delete outdated.spec.versions[0].schema.openAPIV3Schema.properties.status.properties.standing;
    await installCrds(world.kube, [outdated]);
    await platformFixture('native').createCluster(world.kube, 'first');
    expect(checksOf(await doctor(), 'failed')).toEqual([
      'rights: the API server does not keep what the hub writes to first',
    ]);
  });
});

test('doctor tells an admission policy that refuses the writes that RBAC allows', async () => {
  const group = 'admissionregistration.k8s.io';
  const metadata = { name: 'frozen' };
  const resourceRules = [
    { apiGroups: ['core.gardener.cloud'], apiVersions: ['*'], operations: ['UPDATE'], resources: ['seeds'] },
  ];
  await world.kube.create(builtIn(group, 'ValidatingAdmissionPolicy', 'validatingadmissionpolicies'), {
    metadata,
    spec: { matchConstraints: { resourceRules }, validations: [{ expression: 'false', message: 'Seeds are frozen' }] },
  });
  const bindings = builtIn(group, 'ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings');
  await world.kube.create(bindings, {
    metadata,
    spec: { policyName: 'frozen', validationActions: ['Deny'] },
  });
  const fails = (...wanted: unknown[]) =>
    expect
      .poll(async () => checksOf(await doctor('--platform=gardener', '--mode=mark'), 'failed'), slowly)
      .toEqual(wanted);
  await fails(expect.stringMatching(/dry run .* Seeds are frozen/));

  await world.kube.delete({ resource: bindings, ...metadata });
  await fails();
});

test("a setting that is given wins over the hub's pulse, also where it is the default", async () => {
  const switches = { mirrorLeases: true, manageLifecycle: false };
  const defaults = { ...platformNamed('ocm', switches).defaults, maxHoldMs: 1 };
  const hub = { platform: 'ocm', defaults, brakeGroupLabel: 'zone', ...switches };
  const epoch = await world.store.ensure(1);
  onTestFinished(async () => void (await world.store.manager.streams.delete(streamName)));
  await world.store.putPulse(
    { version: 1, holder: 'a', epoch, maxGapMs: 1e6, tenure: 'held', brakes: { groups: [] }, hub },
    0,
  );

  const [plain, native, unmirrored] = await Promise.all([
    doctor(),
    doctor('--platform=native'),
    doctor('--mirror-leases=false'),
  ]);
  expect(checksOf(plain, 'ok')).toContain("settings: platform ocm, mode observe, from the hub's pulse");
  expect(native.stderr).toContain('runs on platform ocm, but this command uses native');
  expect(checksOf(unmirrored, 'ok')).toContain("settings: platform ocm, mode observe, from this command's settings");
});
