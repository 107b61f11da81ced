import { clusterCrd, clusterResource } from '../../platforms/native/crd.js';
import type { PlatformName } from '../../platforms/platform.js';
import { argocdFixture } from './argocd.js';
import { withReplacements } from './crd.js';
import { patiently, type PlatformFixture } from './fixture.js';
import { gardenerFixture } from './gardener.js';
import { karmadaFixture } from './karmada.js';
import { ocmFixture } from './ocm.js';

export { withReplacements } from './crd.js';
export type { ClusterOptions, PlatformFixture } from './fixture.js';
export { createShoot, shootNamespace } from './gardener.js';
export { appliedManifestWorkCrd, manifestWorkCrd } from './ocm.js';

const nativeFixture: PlatformFixture = {
  crds: [clusterCrd],
  resource: clusterResource,
  prepare: () => Promise.resolve(),
  createCluster: (kube, name, { labels, annotations, timings, spec } = {}) =>
    kube.create(clusterResource, { metadata: { name, labels, annotations }, spec: { ...timings, ...spec } }, patiently),
};

export function platformFixture(name: PlatformName): PlatformFixture {
  const fixture = {
    native: nativeFixture,
    ocm: ocmFixture,
    karmada: karmadaFixture,
    gardener: gardenerFixture,
    argocd: argocdFixture,
  }[name];
  return { ...fixture, crds: withReplacements(fixture.crds) };
}
