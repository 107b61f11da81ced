import { z } from 'zod';
import { longestTimingMs } from '../../domain/liveness/policy.js';
import { readinessIn } from '../edits.js';
import type { Platform, PlatformOptions } from '../platform.js';
import { besideStock, conditionsOf } from '../stock/adapter.js';
import { overridesOf } from '../stock/annotations.js';
import { leaseRights, leasesIn } from '../stock/lease.js';
import { leaseNamespace, readyCondition, seeds, shoots, unknownReason } from './resources.js';
import { hasUnmarkedShoots, markShoots, readGardenerImpact } from './shoots.js';

const regionShape = z.object({ provider: z.object({ region: z.string() }) });

/** Only a gardenlet fills these in. */
const reportShape = z.union([z.object({ gardener: z.object({}) }), z.object({ kubernetesVersion: z.string() })]);

export const gardener = (options: PlatformOptions): Platform => ({
  name: 'gardener',
  resource: seeds,
  installHint: 'Point KUBECONFIG at the garden cluster, where the Gardener API server serves Seeds.',
  defaults: {
    mode: 'observe',
    hasLease: true,
    illHealthIsSilence: true,
    heartbeatIntervalMs: 2_000,
    gracePeriodMs: 40_000,
    startupGracePeriodMs: 40_000,
    evictionDelayMs: 200_000,
    failureThresholdMs: 0,
    recoveryThresholdMs: 0,
    orphanEvictionDelayMs: 60 * 60_000,
  },
  lease: leasesIn(leaseNamespace, seeds, ({ policy }) => policy.heartbeatIntervalMs),

  describe(object, defaults) {
    const overrides = overridesOf(object);
    const shown = readinessIn(conditionsOf(object), readyCondition);
    const workedBefore = reportShape.safeParse(object.status).success || shown?.status === 'True' || undefined;
    if (shown || workedBefore) return { accepted: true, workedBefore, defaults, overrides };
    // It still awaits its gardenlet. Its beats count, but it is never late for the first.
    return {
      accepted: true,
      defaults: { ...defaults, startupGracePeriodMs: longestTimingMs },
      overrides: { ...overrides, startupGracePeriod: undefined },
    };
  },

  regionOf: ({ spec }) => regionShape.safeParse(spec).data?.provider.region,

  ...besideStock({
    condition: {
      type: readyCondition,
      reasons: { True: 'GardenletReady', Unknown: unknownReason },
      hasLastUpdateTime: true,
    },
    controllerMayObject: !options.mirrorLeases,
  }),
  reconcile: markShoots,
  impact: readGardenerImpact,
  needsLook: hasUnmarkedShoots,

  rights: (mode) => [
    ...leaseRights({ namespace: leaseNamespace }, mode, options),
    { group: shoots.group, resource: shoots.plural, verbs: ['list'] },
    ...(mode === 'enforce' ? [{ group: shoots.group, resource: `${shoots.plural}/status`, verbs: ['patch'] }] : []),
  ],
});
