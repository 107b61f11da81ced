import { z } from 'zod';
import { isOwnTaint, readinessIn, type Taint, taintsFor, withTaints } from '../edits.js';
import type { Platform, PlatformOptions, Readiness } from '../platform.js';
import { besideStock, conditionsOf } from '../stock/adapter.js';
import { overridesOf } from '../stock/annotations.js';
import { leaseRights, leasesIn } from '../stock/lease.js';
import { optionalText, secretRefShape } from '../witness.js';
import { bindingRights } from './bindings.js';
import { readDataAtRisk, readKarmadaImpact } from './impact.js';
import { lifecycle, lifecycleRights } from './lifecycle.js';
import { clusters, karmadaKeys, leaseNamespace, readyCondition, specOf } from './resources.js';

const renewalsPerLease = 4;
const neverSet = 'ClusterStatusNeverUpdated';

/** Only a report from the cluster fills this in. */
const reportShape = z.object({ kubernetesVersion: z.string().min(1) });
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

  describe(object, defaults) {
    // A Push cluster has no agent: the control plane probes it.
    const pushed = specOf(object).syncMode === 'Push';
    const reason = readinessIn(conditionsOf(object), readyCondition)?.reason;
    const reported = reportShape.safeParse(object.status).success || (reason ?? neverSet) !== neverSet;
    return {
      accepted: !pushed || options.judgePush === true,
      probed: (pushed && options.judgePush) || undefined,
      workedBefore: reported || undefined,
      defaults,
      overrides: overridesOf(object),
    };
  },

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
        neverSet,
      },
    },
    controllerMayObject: !options.mirrorLeases,
    marks(object, standing, { deleting }, shown) {
      const found = specOf(object).taints ?? [];
      const taints = withTaints(found, taintsFor(standing), isOwnTaint);
      if (!options.manageLifecycle) return { spec: { taints } };

      const { finalizers = [] } = object.metadata;
      const joining = !deleting && !finalizers.includes(karmadaKeys.clusterFinalizer);
      return {
        finalizers: joining ? [...finalizers, karmadaKeys.clusterFinalizer] : finalizers,
        // They follow the condition, as the stock controller's do, so that the two agree if it is switched back on.
        spec: { taints: withTaints(taints, stockTaints(shown), isStockTaint) },
      };
    },
  }),
  ...(options.manageLifecycle && lifecycle),
  impact: readKarmadaImpact,
  dataAtRisk: readDataAtRisk,
  needsLook: async (kube, { name }, { dataAtRisk }, signal) =>
    dataAtRisk !== undefined && dataAtRisk !== (await readDataAtRisk(kube, name, signal)),

  rights: (mode) => [
    ...leaseRights({ namespace: leaseNamespace }, mode, options),
    ...bindingRights,
    ...(options.manageLifecycle && mode !== 'observe' ? lifecycleRights : []),
  ],
});
