import { z } from 'zod';
import { isOwnTaint, type Taint, taintsFor, withTaints } from '../edits.js';
import type { Platform, PlatformOptions, Readiness } from '../platform.js';
import { besideStock } from '../stock/adapter.js';
import { overridesOf } from '../stock/annotations.js';
import { leaseRights, leasesIn } from '../stock/lease.js';
import { optionalText, secretRefShape } from '../witness.js';
import { lifecycle, lifecycleRights } from './lifecycle.js';
import { clusters, karmadaKeys, leaseNamespace, readyCondition, specOf } from './resources.js';

const renewalsPerLease = 4;

const placeShape = z.object({ region: optionalText, apiEndpoint: optionalText, secretRef: secretRefShape }).catch({});

function stockTaints(readiness: Readiness | undefined): Taint[] {
  if (readiness?.status === 'True') return [];
  const key = readiness?.status === 'Unknown' ? karmadaKeys.unreachable : karmadaKeys.notReady;
  return [{ key, effect: 'NoSchedule' }];
}

/** The same keys with another effect are someone else's. */
const isStockTaint = ({ key, effect }: Taint): boolean =>
  effect === 'NoSchedule' && (key === karmadaKeys.notReady || key === karmadaKeys.unreachable);

export const karmada = (options: PlatformOptions): Platform => ({
  name: 'karmada',
  resource: clusters,
  installHint: "Point KUBECONFIG at Karmada's own API server, not at the cluster that hosts it.",
  defaults: {
    mode: 'observe',
    hasLease: true,
    heartbeatIntervalMs: 10_000,
    gracePeriodMs: 40_000,
    startupGracePeriodMs: 60_000,
    evictionDelayMs: 5 * 60_000,
    failureThresholdMs: 30_000,
    recoveryThresholdMs: 30_000,
    orphanEvictionDelayMs: 60 * 60_000,
  },
  lease: leasesIn(leaseNamespace, clusters, ({ policy }) => renewalsPerLease * policy.heartbeatIntervalMs),

  // A Push cluster has no agent: the control plane probes it.
  describe: (object, defaults) => ({
    accepted: specOf(object).syncMode === 'Pull',
    defaults,
    overrides: overridesOf(object),
  }),

  regionOf: ({ spec }) => placeShape.parse(spec).region,
  witnessOf({ spec }) {
    const { apiEndpoint = '', secretRef } = placeShape.parse(spec);
    // Karmada also takes a bare host and port.
    return { url: apiEndpoint.replace(/^(?=.)(?!\w+:\/\/)/, 'https://'), secretRef };
  },

  ...besideStock({
    condition: {
      type: readyCondition,
      reasons: {
        True: 'ClusterReady',
        False: 'ClusterNotReady',
        Unknown: 'ClusterStatusUnknown',
        neverSet: 'ClusterStatusNeverUpdated',
      },
    },
    controllerMayObject: !options.mirrorLeases && !options.manageLifecycle,
    marks(object, standing, { deleting }, readiness) {
      const found = specOf(object).taints ?? [];
      const taints = withTaints(found, taintsFor(standing), isOwnTaint);
      if (!options.manageLifecycle) return { spec: { taints } };

      const { finalizers = [] } = object.metadata;
      const joining = !deleting && !finalizers.includes(karmadaKeys.clusterFinalizer);
      return {
        finalizers: joining ? [...finalizers, karmadaKeys.clusterFinalizer] : finalizers,
        spec: { taints: withTaints(taints, stockTaints(readiness), isStockTaint) },
      };
    },
  }),
  ...(options.manageLifecycle && lifecycle),

  rights: (mode) => [
    ...leaseRights({ namespace: leaseNamespace }, mode, options),
    ...(options.manageLifecycle && mode !== 'observe' ? lifecycleRights : []),
  ],
});
