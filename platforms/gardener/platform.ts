import { z } from 'zod';
import { longestTimingMs } from '../../domain/liveness/policy.js';
import type { Platform, PlatformOptions, Right } from '../platform.js';
import { besideStock, conditionsOf } from '../stock/adapter.js';
import { overridesOf } from '../stock/annotations.js';
import { leaseRights, leasesIn } from '../stock/lease.js';
import { leaseNamespace, readyCondition, seeds, shoots, unknownReason } from './resources.js';
import { markShoots } from './shoots.js';

const regionShape = z.object({ provider: z.object({ region: z.string() }) });

const evictionRights: Right[] = [
  { group: shoots.group, resource: shoots.plural, verbs: ['list'] },
  { group: shoots.group, resource: `${shoots.plural}/status`, verbs: ['patch'] },
];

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
    if (conditionsOf(object).length > 0) return { accepted: true, defaults, overrides };
    // A Seed with no condition still awaits its gardenlet. Its beats count, but it is never late for the first.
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

  rights: (mode) => [
    ...leaseRights({ namespace: leaseNamespace }, mode, options),
    ...(mode === 'enforce' ? evictionRights : []),
  ],
});
