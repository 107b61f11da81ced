import { z } from 'zod';
import { keys } from '../../domain/protocol/names.js';
import { isOwnTaint, readinessIn, shaped, taintKeysFor, taintsSchema, withTaints } from '../edits.js';
import type { LeaseModel, Platform, PlatformOptions } from '../platform.js';
import { besideStock, conditionsOf } from '../stock/adapter.js';
import { overridesOf } from '../stock/annotations.js';
import { leaseDraft, leaseRights } from '../stock/lease.js';
import { optionalText } from '../witness.js';
import { acceptedCondition, clusterNameLabel, leaseName, managedClusters, manifestWorks } from './resources.js';
import { stockGraceInIntervals, timingsFor } from './timings.js';

const shape = z.object({
  spec: z.object({ leaseDurationSeconds: z.int32().nullish(), taints: taintsSchema }).nullish(),
});

const configsShape = z.object({
  managedClusterClientConfigs: z.array(z.object({ url: z.string(), caBundle: optionalText })),
});
const claimsShape = z.object({ clusterClaims: z.array(z.object({ name: optionalText, value: optionalText })) });

const lease: LeaseModel = {
  selection: { fieldSelector: `metadata.name=${leaseName}` },
  refOf: (cluster) => ({ namespace: cluster, name: leaseName }),
  clusterOf: ({ metadata }) => (metadata.name === leaseName ? metadata.namespace : undefined),
  draft: ({ name }) =>
    leaseDraft(
      { namespace: name, name: leaseName, labels: { [clusterNameLabel]: name } },
      { holderIdentity: leaseName },
    ),
};

const intervalMs = 60_000;

export const ocm = (options: PlatformOptions): Platform => ({
  name: 'ocm',
  resource: managedClusters,
  installHint: 'Point KUBECONFIG at an Open Cluster Management hub, where the cluster manager has installed that API.',
  defaults: {
    mode: 'observe',
    hasLease: true,
    heartbeatIntervalMs: intervalMs,
    graceInIntervals: stockGraceInIntervals,
    gracePeriodMs: stockGraceInIntervals * intervalMs,
    startupGracePeriodMs: stockGraceInIntervals * intervalMs,
    evictionDelayMs: 5 * 60_000,
    failureThresholdMs: 0,
    recoveryThresholdMs: 0,
    orphanEvictionDelayMs: 60 * 60_000,
  },
  lease,

  describe(object, defaults) {
    const overrides = overridesOf(object);
    return {
      accepted: readinessIn(conditionsOf(object), acceptedCondition)?.status === 'True',
      overrides,
      ...timingsFor(shaped(shape, object).spec?.leaseDurationSeconds ?? 0, defaults, overrides),
    };
  },

  regionOf: ({ metadata, status }) =>
    metadata.labels?.region ||
    claimsShape.safeParse(status).data?.clusterClaims.find(({ name }) => name === 'region.open-cluster-management.io')
      ?.value,
  witnessOf({ spec }) {
    const configs = configsShape.safeParse(spec).data?.managedClusterClientConfigs;
    const config = configs?.find(({ caBundle }) => caBundle) ?? configs?.[0];
    return config && { url: config.url, ca: config.caBundle };
  },

  ...besideStock({
    condition: {
      type: 'ManagedClusterConditionAvailable',
      reasons: {
        True: 'ManagedClusterAvailable',
        False: 'ManagedClusterKubeAPIServerUnavailable',
        Unknown: 'ManagedClusterLeaseUpdateStopped',
      },
    },
    controllerMayObject: !options.mirrorLeases,
    marks(object, standing) {
      // The hub's webhook refuses a new taint that has a timeAdded, and an old one that does not repeat its own.
      const wanted = taintKeysFor(standing).map((key) => ({
        key,
        effect: key === keys.evicted ? 'NoSelect' : 'NoSelectIfNew',
      }));
      const taints = shaped(shape, object).spec?.taints ?? [];
      return { spec: { taints: withTaints(taints, wanted, isOwnTaint) } };
    },
  }),

  rights: (mode) => [
    ...leaseRights({ name: leaseName }, mode, options),
    { group: manifestWorks.group, resource: manifestWorks.plural, verbs: ['get', 'list', 'watch'] },
  ],
});
