import { expect, test } from 'vitest';
import { ocmImpact } from '../../../platforms/ocm/impact.js';
import { summarise } from '../../../platforms/stock/impact.js';

const group = 'cluster.open-cluster-management.io';
const object = (name: string, metadata: object = {}, rest: object = {}): any => ({
  metadata: { name, ...metadata },
  ...rest,
});
const inApps = { namespace: 'apps' };
const cluster = (name: string, set: string, rest: object = {}) =>
  object(name, { labels: { [`${group}/clusterset`]: set, tier: name } }, rest);

function impact(spec: object, chosen: string[], { guard = true, works = [] as any[] } = {}) {
  const decided = (names: string[]) => ({ status: { decisions: names.map((clusterName) => ({ clusterName })) } });
  const objects = {
    clusters: [
      cluster('dead', 'prod'),
      cluster('spare', 'prod', { status: { clusterClaims: [{ name: 'cloud', value: 'aws' }] } }),
      cluster('tainted', 'prod', { spec: { taints: [{ key: 'gpu', effect: 'NoSelectIfNew' }] } }),
      cluster('unbound', 'lab'),
    ],
    sets: [object('prod'), object('lab')],
    bindings: [object('prod', inApps), object('lab', { namespace: 'other' })],
    placements: [object('web', inApps, { spec })],
    // OCM splits a long decision over several objects.
    decisions: chosen.map((name) =>
      object(name, { ...inApps, labels: { [`${group}/placement`]: 'web' } }, decided([name])),
    ),
    works,
  };
  return ocmImpact('dead', objects, guard);
}

const one = (requiredClusterSelector: object) => ({ numberOfClusters: 1, predicates: [{ requiredClusterSelector }] });
const tiers = (...values: string[]) =>
  one({ labelSelector: { matchExpressions: [{ key: 'tier', operator: 'In', values }] } });
const stock = ['unreachable', 'unavailable'].map((name) => ({ key: `${group}/${name}`, operator: 'Exists' }));

test.each([
  ['any one cluster', { numberOfClusters: 1 }, ['dead'], 'moves: can move to spare'],
  ['every cluster', {}, ['spare', 'dead'], 'shrinks: goes on in spare'],
  ['this cluster alone', tiers('dead'), ['dead'], 'stranded: has nowhere else to go'],
  ['a tainted one too', tiers('dead', 'tainted'), ['dead'], 'stranded: has nowhere else to go'],
  ['one of a set that is not bound here', tiers('dead', 'unbound'), ['dead'], 'stranded: has nowhere else to go'],
  [
    'a taint that it tolerates',
    { ...tiers('tainted'), tolerations: [{ key: 'gpu' }] },
    ['dead'],
    'moves: can move to tainted',
  ],
  ['a claim', one({ claimSelector: { matchLabels: { cloud: 'aws' } } }), ['dead'], 'moves: can move to spare'],
  ["OCM's taints for ever", { tolerations: stock }, ['dead'], 'stays: tolerates the eviction'],
])('a Placement that asks for %s', (_, spec, chosen, expected) =>
  expect(impact(spec, chosen).map(({ effect, detail }) => `${effect}: ${detail}`)).toEqual([expected]),
);

test("without the guard, rollcall's own taint evicts a Placement that tolerates only OCM's", () =>
  expect(impact({ tolerations: stock }, ['dead'], { guard: false })).toMatchObject([{ effect: 'stranded' }]));

test('a Placement that has not chosen the cluster is not touched', () => expect(impact({}, ['spare'])).toEqual([]));

test("a work shares its Placement's fate, and one made by hand stays", () => {
  const labels = {
    'work.open-cluster-management.io/manifestworkreplicaset': 'apps.shop',
    'work.open-cluster-management.io/placementname': 'web',
  };
  const works = [object('shop', { namespace: 'dead', labels }), object('by-hand', { namespace: 'dead' })];
  const affected = impact({}, ['dead'], { works });
  expect(affected.slice(1)).toMatchObject([{ effect: 'stranded', policy: 'Placement apps/web' }, { effect: 'stays' }]);
  expect(summarise(affected)).toBe('Nowhere else to go: ManifestWork dead/shop, Placement apps/web.');
});
