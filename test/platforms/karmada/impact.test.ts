import { expect, test } from 'vitest';
import { bindingOf } from '../../../platforms/karmada/bindings.js';
import { karmadaImpact } from '../../../platforms/karmada/impact.js';

const fleet: any[] = [
  { metadata: { name: 'dead' }, spec: { region: 'eu' } },
  { metadata: { name: 'spare', labels: { tier: 'gold' } }, spec: { region: 'us', zones: ['us-1', 'us-2'] } },
  {
    metadata: { name: 'gone', labels: { 'rollcall.dev/state': 'evicted' } },
    spec: { region: 'eu', taints: [{ key: 'rollcall.dev/evicted', effect: 'NoExecute' }] },
  },
];
const on = (...names: string[]) => names.map((name) => ({ name }));
const binding = (kind: string, spec: object, annotations: object = {}) =>
  bindingOf({
    metadata: { namespace: 'apps', name: kind.toLowerCase(), annotations },
    spec: { resource: { kind, namespace: 'apps', name: 'db' }, clusters: on('dead'), ...spec },
  } as any);
const impact = (...all: ReturnType<typeof binding>[]) => karmadaImpact(all, fleet)(all[0]!, 'dead');
const within = (clusterAffinity: object) => ({ placement: { clusterAffinity } });
const field = (key: string, ...values: string[]) =>
  within({ fieldSelector: { matchExpressions: [{ key, operator: 'In', values }] } });
const forEver = { key: 'rollcall.dev/evicted', operator: 'Exists' };
const tolerating = (toleration: object) => ({ placement: { clusterTolerations: [toleration] } });

test.each([
  ['anywhere', {}, 'moves'],
  ['by name', within({ clusterNames: ['dead'] }), 'stranded'],
  ['by label', within({ labelSelector: { matchLabels: { tier: 'gold' } } }), 'moves'],
  ['in a region whose other cluster is evicted', field('region', 'eu'), 'stranded'],
  ['in a zone', field('zone', 'us-2'), 'moves'],
  ['anywhere but the spare', within({ exclude: ['spare'] }), 'stranded'],
  [
    'with a second choice',
    { placement: { clusterAffinities: [{ clusterNames: ['dead'] }, { clusterNames: ['spare'] }] } },
    'moves',
  ],
  ['on two clusters', { clusters: on('dead', 'spare') }, 'shrinks'],
  ['with a toleration', tolerating(forEver), 'stays'],
])('a Deployment placed %s', (_, spec, effect) => expect(impact(binding('Deployment', spec)).effect).toBe(effect));

test.each([
  ['pinned', within({ clusterNames: ['dead'] }), 'losesData'],
  ['free to start empty elsewhere', {}, 'losesData'],
  ['on a live cluster too', { clusters: on('dead', 'spare') }, 'shrinks'],
  ['on an evicted cluster too', { clusters: on('dead', 'gone') }, 'losesData'],
  ['tolerating the taint', tolerating(forEver), 'stays'],
  ['tolerating it for an hour', tolerating({ ...forEver, tolerationSeconds: 3600 }), 'losesData'],
  ['tolerating another effect', tolerating({ ...forEver, effect: 'NoSchedule' }), 'losesData'],
  ['with a placement that cannot be read', { placement: 'anywhere' }, 'losesData'],
])('a volume claim that is %s', (_, spec, effect) =>
  expect(impact(binding('PersistentVolumeClaim', spec)).effect).toBe(effect),
);

test('a toleration counts only once the scheduler has applied it', () => {
  const applied = { 'policy.karmada.io/applied-placement': '{"clusterAffinity":{"clusterNames":["dead"]}}' };
  expect(impact(binding('PersistentVolumeClaim', tolerating(forEver), applied)).effect).toBe('losesData');
});

test('a claim that comes along as a dependency goes by the policy of its workload', () => {
  const requiredBy = [{ namespace: 'apps', name: 'deployment', clusters: on('dead') }];
  const claim = binding('PersistentVolumeClaim', { clusters: undefined, requiredBy });
  const policy = { 'propagationpolicy.karmada.io/namespace': 'apps', 'propagationpolicy.karmada.io/name': 'db' };
  expect(impact(claim, binding('Deployment', {}, policy))).toMatchObject({
    effect: 'losesData',
    detail: 'PersistentVolumeClaim apps/db is on no other cluster, and is deleted',
    policy: 'PropagationPolicy apps/db',
  });
  expect(impact(claim, binding('Deployment', tolerating(forEver))).effect).toBe('stays');
  expect(impact(claim).effect).toBe('losesData');
});
