import { z } from 'zod';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { isOwnTaint, readinessIn, shaped, taintsSchema, withTaints } from '../edits.js';
import type { LeaseModel, Platform, PlatformOptions } from '../platform.js';
import { besideStock, conditionsOf } from '../stock/adapter.js';
import { overridesOf } from '../stock/annotations.js';
import { leaseDraft, leaseRights } from '../stock/lease.js';
import { optionalText } from '../witness.js';
import { guardRights } from './guard.js';
import { impactRights, readOcmImpact } from './impact.js';
import {
  acceptedCondition,
  clusterNameLabel,
  leaseName,
  managedClusters,
  manifestWorks,
  stockReasons,
} from './resources.js';
import { ownTaints } from './taints.js';
import { stockGraceInIntervals, timingsFor } from './timings.js';

const shape = z.object({
  spec: z.object({ leaseDurationSeconds: z.int32().nullish(), taints: taintsSchema }).nullish(),
});

const configsShape = z.object({
  managedClusterClientConfigs: z.array(z.object({ url: z.string(), caBundle: optionalText })),
});
const claimsShape = z.object({ clusterClaims: z.array(z.object({ name: optionalText, value: optionalText })) });

const statusOf = (object: KubeObject, type: string): string | undefined =>
  readinessIn(conditionsOf(object), type)?.status;

const lease: LeaseModel = {
  selection: { fieldSelector: `metadata.name=${leaseName}` },
  refOf: (cluster) => ({ namespace: cluster, name: leaseName }),
  clusterOf: ({ metadata }) => (metadata.name === leaseName ? metadata.namespace : undefined),
  draft: ({ name }) =>
    leaseDraft(
      { namespace: name, name: leaseName, labels: { [clusterNameLabel]: name } },
      { holderIdentity: leaseName },
    ),
  isClockOff: (object) => statusOf(object, 'ManagedClusterConditionClockSynced') === 'False',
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
      accepted: statusOf(object, acceptedCondition) === 'True',
      workedBefore: statusOf(object, 'ManagedClusterJoined') === 'True' || undefined,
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
    condition: { type: 'ManagedClusterConditionAvailable', reasons: stockReasons },
    controllerMayObject: !options.mirrorLeases,
    marks(object, standing, cluster, shown) {
      const wanted = ownTaints(object, standing, cluster, shown, options.guard ?? false);
      const taints = shaped(shape, object).spec?.taints ?? [];
      return { spec: { taints: withTaints(taints, wanted, isOwnTaint) } };
    },
  }),
  impact: (kube, cluster, signal) => readOcmImpact(kube, cluster, options.guard ?? false, signal),

  rights: (mode) => [
    ...leaseRights({ name: leaseName }, mode, options),
    { group: manifestWorks.group, resource: manifestWorks.plural, verbs: ['get', 'list', 'watch'] },
    ...impactRights,
    ...(options.guard && mode === 'enforce' ? guardRights : []),
  ],
});
