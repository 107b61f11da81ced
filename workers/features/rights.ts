import type { Policy } from '../../domain/liveness/policy.js';
import type { HubFacts } from '../../domain/relay/pulse.js';
import type { Right } from '../../platforms/platform.js';
import { profileRights } from '../../platforms/profiles.js';
import { witnessRights } from '../../platforms/witness.js';
import { argocdRights } from './argocd.js';

type Features = Pick<
  HubFacts,
  'platform' | 'witnessSecretNamespaces' | 'argocdNamespace' | 'publishClusterProfiles'
> & {
  defaults: Pick<Policy, 'mode'>;
};

/** The rights that the namespaces in a hub's settings call for, beyond its platform's. */
export function featureRights(features: Features): Right[] {
  const { platform, defaults, witnessSecretNamespaces = [], argocdNamespace, publishClusterProfiles } = features;
  const writes = [
    ...(argocdNamespace && platform !== 'argocd' ? argocdRights(argocdNamespace) : []),
    ...(publishClusterProfiles ? profileRights(publishClusterProfiles) : []),
  ];
  return [...witnessRights(witnessSecretNamespaces), ...(defaults.mode === 'observe' ? [] : writes)];
}
