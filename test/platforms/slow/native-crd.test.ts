import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { applyOverrides, timingNames } from '../../../domain/liveness/policy.js';
import { clusterCrd, clusterResource as resource } from '../../../platforms/native/crd.js';
import { native } from '../../../platforms/native/platform.js';
import { eventually } from '../../harness/member.js';
import { useWorld } from '../../harness/world.js';

const patiently = { timeoutMs: 30_000 };
const evicted = 'rollcall.dev/evicted:NoExecute';
const maintenance = { key: 'example.com/maintenance', effect: 'NoSchedule' };

/** Format 1 checked no timing, and its list of taints had one owner. */
const formatOneCrd = JSON.parse(JSON.stringify(clusterCrd), (key, value) => {
  if (key === 'taints') return { type: 'array', items: value.items };
  return ['x-kubernetes-validations', 'maxLength'].includes(key) ? undefined : value;
});
const world = useWorld({ crds: [formatOneCrd] });

const tryCreate = (spec: object) =>
  world.kube.create(resource, { metadata: { name: 'trial' }, spec }, { ...patiently, dryRun: true });

async function apply(name: string, spec: object, query = '') {
  const body = { apiVersion: 'rollcall.dev/v1alpha1', kind: 'Cluster', metadata: { name }, spec };
  const path = `/apis/rollcall.dev/v1alpha1/clusters/${name}?fieldManager=gitops${query}`;
  const { status, text } = await world.kube.request('PATCH', path, {
    ...patiently,
    body,
    contentType: 'application/apply-patch+yaml',
  });
  expect(status, text).toBeLessThan(300);
  return (JSON.parse(text).spec.taints ?? []).map(({ key, effect }) => `${key}:${effect}`);
}

beforeAll(async () => {
  await world.create('stored', { gracePeriod: 'soon', orphanEvictionDelay: '1d', taints: [maintenance, maintenance] });
  await apply('applied-before', { evictionDelay: '0s', taints: [maintenance] });
  const definitions = {
    group: 'apiextensions.k8s.io',
    version: 'v1',
    plural: 'customresourcedefinitions',
    kind: 'CustomResourceDefinition',
  };
  await world.kube.patch({ resource: definitions, name: clusterCrd.metadata.name }, clusterCrd, patiently);
  await eventually(() => expect(tryCreate({ evictionDelay: '1d' })).rejects.toThrow());
});

describe.concurrent('the Cluster CRD', () => {
  test.each(['1d', '5min', '90', 'PT5M', 'off', '-1s', '1 h', '87601h'])('refuses the delay %s', async (value) => {
    await expect(tryCreate({ evictionDelay: value })).rejects.toThrow(
      /spec\.evictionDelay: .*must be a duration from 0s to 87600h, such as 90s, 5m or 24h, or never/,
    );
  });

  test('takes just the timings that the hub can use', async () => {
    const number = fc.constantFrom('0', '1', '99', '300', '1.5', '.5', '2.', '.', '87600', '9999999999');
    const unit = fc.constantFrom('ns', 'us', 'µs', 'μs', 'ms', 'ms', 's', 's', 'm', 'h', 'h', 'd', 'S', '');
    const terms = fc.array(fc.tuple(number, unit), { minLength: 1, maxLength: 2 });
    const value = fc.oneof(
      {
        weight: 3,
        arbitrary: fc.tuple(fc.constantFrom('', '', '+', '-', ' '), terms).map((all) => all.flat(2).join('')),
      },
      { weight: 1, arbitrary: fc.constantFrom('', ' ', '0', 'never', ' Never\n', '5m\n', '100ms', '87600h') },
    );
    for (const [name, text] of fc.sample(fc.tuple(fc.constantFrom(...timingNames), value), { seed: 1, numRuns: 150 })) {
      const { problems } = applyOverrides({ ...native.defaults, maxHoldMs: 0 }, { [name]: text });
      const taken = await tryCreate({ [name]: text }).then(Boolean, (error) => error.status !== 422);
      expect(taken, `${name}: "${text}"`).toBe(!problems.some((problem) => problem.includes('must be a duration')));
    }
  });

  test('takes the address of an API server only with HTTPS, and a Secret only with its namespace', async () => {
    const apiServer = { url: 'https://api.example', caBundle: 'Y2E=', secretRef: { namespace: 'a', name: 'b' } };
    expect(await tryCreate({ apiServer })).toMatchObject({ spec: { apiServer } });
    await expect(tryCreate({ apiServer: { url: 'api.example' } })).rejects.toThrow('must begin with https://');
    await expect(tryCreate({ apiServer: { ...apiServer, secretRef: { name: 'b' } } })).rejects.toThrow('namespace');
  });

  test('has a short name', async () => {
    const { text } = await world.kube.request('GET', '/apis/rollcall.dev/v1alpha1', patiently);
    expect(JSON.parse(text).resources).toContainEqual(expect.objectContaining({ shortNames: ['rcc'] }));
  });

  test('lets the hub and people edit an object that was stored with what it now refuses', async () => {
    const cluster = world.member('stored');
    cluster.startBeating();
    await cluster.reaches('ready');
    await eventually(async () => {
      const notes = (await cluster.events()).filter(({ type }) => type === 'Warning').map(({ note }) => note);
      expect(notes).toContainEqual(expect.stringMatching(/gracePeriod is "soon".*default, 3s/));
      expect(notes).toContainEqual(expect.stringMatching(/orphanEvictionDelay is "1d"/));
    });
    cluster.stopBeating();
    await eventually(() => expect(cluster.taints).toContain('rollcall.dev/unreachable:NoSchedule'));

    await cluster.patch({ metadata: { labels: { team: 'a' } }, spec: { evictionDelay: '1s' } });
    await expect(cluster.patch({ spec: { gracePeriod: 'sooner' } })).rejects.toThrow('must be a duration');
    await cluster.patch({ spec: { gracePeriod: '3s' } });
    await cluster.reaches('evicted');
  });

  test.each(['applied-before', 'applied-after'])('lets a GitOps tool share the taints of %s', async (name) => {
    const spec = { evictionDelay: '0s', taints: [maintenance] };
    const theirs = `${maintenance.key}:NoSchedule`;
    const cluster = world.member(name);
    if (name === 'applied-after') await apply(name, spec);
    cluster.startBeating();
    await cluster.reaches('ready');
    cluster.stopBeating();
    await cluster.reaches('evicted');
    const evictedAt = cluster.versions.length;

    for (const query of ['', '&force=true'])
      expect(await apply(name, spec, query)).toEqual(expect.arrayContaining([theirs, evicted]));
    for (const taints of [[], undefined]) {
      expect(await apply(name, { ...spec, taints })).toEqual(['rollcall.dev/unreachable:NoSchedule', evicted]);
      await apply(name, spec);
    }
    for (const { object } of cluster.versions.slice(evictedAt))
      expect(object.spec.taints).toContainEqual(expect.objectContaining({ effect: 'NoExecute' }));

    cluster.startBeating();
    await eventually(() => expect(cluster.taints).toEqual([theirs]));
    // The hub has written the whole list three times, and has not become an owner of their taint.
    expect(await apply(name, { evictionDelay: '0s' })).toEqual([]);
  });
});
