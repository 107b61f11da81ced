import type { DraftObject } from '../../clients/kubernetes/objects.js';
import { parseDuration } from '../../domain/text/duration.js';
import { formatTime } from '../../domain/text/text.js';
import {
  acceptedCondition,
  clusterSetBindings,
  clusterSets,
  managedClusters,
  manifestWorks,
  placementDecisions,
  placements,
} from '../../platforms/ocm/resources.js';
import { clusterColumns, conditions, fields, smallCrd, taints, text, time } from './crd.js';
import { annotated, ensureNamespace, patiently, type PlatformFixture } from './fixture.js';

const managedClusterCrd = smallCrd(
  managedClusters,
  'Cluster',
  {
    spec: fields({
      hubAcceptsClient: { type: 'boolean' },
      leaseDurationSeconds: { type: 'integer', format: 'int32' },
      taints: taints(['NoSelect', 'PreferNoSelect', 'NoSelectIfNew']),
    }),
    status: fields({ conditions: conditions() }),
  },
  clusterColumns('ManagedClusterConditionAvailable'),
);

export const manifestWorkCrd: DraftObject = smallCrd(manifestWorks, 'Namespaced', {});

export const appliedManifestWorkCrd: DraftObject = smallCrd(
  { ...manifestWorks, plural: 'appliedmanifestworks', kind: 'AppliedManifestWork' },
  'Cluster',
  {
    spec: fields({ hubHash: text, agentID: text, manifestWorkName: text }),
    status: fields({ evictionStartTime: time }),
  },
);

export const ocmFixture: PlatformFixture = {
  crds: [
    managedClusterCrd,
    manifestWorkCrd,
    appliedManifestWorkCrd,
    smallCrd(clusterSets, 'Cluster', {}),
    ...[clusterSetBindings, placements, placementDecisions].map((resource) => smallCrd(resource, 'Namespaced', {})),
  ],
  resource: managedClusters,
  prepare: () => Promise.resolve(),

  async createCluster(kube, name, options = {}) {
    // An interval of whole seconds goes where the stock agent reads it. 0 leaves the interval to the hub.
    const seconds = (parseDuration(options.timings?.heartbeatInterval ?? '') ?? 0) / 1000;
    const leaseDurationSeconds = Number.isInteger(seconds) ? seconds : 0;
    const timings = { ...options.timings, ...(leaseDurationSeconds > 0 && { heartbeatInterval: undefined }) };
    const spec = { hubAcceptsClient: true, leaseDurationSeconds, ...options.spec };

    await ensureNamespace(kube, name);
    const created = await kube.create(
      managedClusters,
      { metadata: annotated(name, { ...options, timings }), spec },
      patiently,
    );
    if (!spec.hubAcceptsClient) return created;
    const accepted = {
      type: acceptedCondition,
      status: 'True',
      reason: 'HubClusterAdminAccepted',
      message: 'The sandbox accepts every cluster.',
      lastTransitionTime: formatTime(Date.now()),
    };
    const patch = { status: { conditions: [accepted] } };
    return kube.patch({ resource: managedClusters, name }, patch, { ...patiently, subresource: 'status' });
  },
};
