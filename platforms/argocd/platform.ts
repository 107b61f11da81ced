import { skipAnnotations, skipKey } from '../../domain/argocd/skip.js';
import { keys } from '../../domain/protocol/names.js';
import { ownMetadata, patchFor } from '../edits.js';
import { nativeDefaults } from '../native/timings.js';
import type { Platform, PlatformOptions } from '../platform.js';
import { overridesOf, standingOf, standingRecord } from '../stock/annotations.js';
import { addressIn, argoNameOf, clusterSecrets, defaultNamespace } from './secret.js';

/** Clusters that are only Argo CD's Secrets. They have no agent, so the hub probes them. */
export const argocd = ({ argocdNamespace = defaultNamespace }: PlatformOptions): Platform => ({
  name: 'argocd',
  resource: clusterSecrets(argocdNamespace),
  installHint: 'Point KUBECONFIG at the cluster that Argo CD runs in, and give its namespace as --argocd-namespace.',
  evictionEffect: `An eviction sets ${skipKey}, so Argo CD stops working on the cluster. That deletes nothing.`,
  defaults: { ...nativeDefaults, mode: 'observe' },

  describe(object, defaults) {
    const described = { accepted: true, displayName: argoNameOf(object), defaults, overrides: overridesOf(object) };
    if (addressIn(object) !== 'in-cluster') return { ...described, agentless: 'member' };
    // To skip its own cluster would stop Argo CD from mending anything there.
    return { ...described, agentless: 'hub', overrides: { ...described.overrides, evictionDelay: 'never' } };
  },

  witnessOf(object) {
    const address = addressIn(object);
    return address === 'in-cluster' ? undefined : address;
  },
  standingOf,
  conditionOf: () => undefined,

  nextWrite(object, standing, cluster) {
    const { labels, annotations } = ownMetadata(standing, cluster);
    const patch = patchFor(object, {
      metadata: {
        labels,
        annotations: {
          ...annotations,
          ...skipAnnotations(object.metadata.annotations, standing.evictedAtMs !== undefined),
          [keys.standing]: standingRecord(object, standing, undefined).text,
        },
      },
    });
    return patch && { patch };
  },

  rights: () => [],
});
