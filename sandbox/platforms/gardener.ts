import type { Kube } from '../../clients/kubernetes/client.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { formatTime } from '../../domain/text/text.js';
import { leaseNamespace, readyCondition, seeds, shoots } from '../../platforms/gardener/resources.js';
import { clusterColumns, conditions, fields, smallCrd, text } from './crd.js';
import { annotated, ensureNamespace, patiently, type PlatformFixture } from './fixture.js';

const timed = conditions(['lastTransitionTime', 'lastUpdateTime']);

export const shootNamespace = 'garden-sandbox';

export const gardenerFixture: PlatformFixture = {
  crds: [
    smallCrd(seeds, 'Cluster', { status: fields({ conditions: timed }) }, clusterColumns(readyCondition)),
    smallCrd(
      shoots,
      'Namespaced',
      { spec: fields({ seedName: text }), status: fields({ seedName: text, conditions: timed, constraints: timed }) },
      { selectableFields: [{ jsonPath: '.spec.seedName' }, { jsonPath: '.status.seedName' }] },
    ),
  ],
  resource: seeds,
  async prepare(kube) {
    await Promise.all([ensureNamespace(kube, leaseNamespace), ensureNamespace(kube, shootNamespace)]);
  },
  createCluster: (kube, name, options = {}) =>
    kube.create(seeds, { metadata: annotated(name, options), spec: { ...options.spec } }, patiently),
};

/** A Shoot on this Seed, as its gardenlet last reported it: healthy. */
export async function createShoot(kube: Kube, name: string, seedName: string, spec: object = {}): Promise<KubeObject> {
  const metadata = { name, namespace: shootNamespace };
  const provider = { workers: [{ name: 'pool' }] };
  await kube.create(shoots, { metadata, spec: { seedName, provider, ...spec } }, patiently);

  const now = formatTime(Date.now());
  const healthy = { status: 'True', reason: 'Checked', message: '', lastTransitionTime: now, lastUpdateTime: now };
  const status = {
    seedName,
    conditions: ['APIServerAvailable', 'ControlPlaneHealthy'].map((type) => ({ type, ...healthy })),
    constraints: [{ type: 'HibernationPossible', ...healthy }],
  };
  return kube.patch({ resource: shoots, ...metadata }, { status }, { ...patiently, subresource: 'status' });
}
