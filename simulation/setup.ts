import type { BrakeThreshold } from '../domain/eviction/brake.js';
import type { IncidentSettings } from '../domain/eviction/incidents.js';
import type { Policy } from '../domain/liveness/policy.js';
import type { CheckpointInterval } from '../domain/relay/checkpoint.js';
import { platformNamed } from '../platforms/index.js';
import type { ReplicaSettings } from '../workers/settings.js';
import type { SimulatedPlatform } from './platforms.js';
import type { Random } from './random.js';

/** One seed's fleet and hub settings. */
export interface Setup {
  platform: SimulatedPlatform;
  mirrorLeases: boolean;
  clusters: number;
  regions: number;
  replicas: number;
  defaults: Policy;
  evictionsPerMinute: number;
  brakeThreshold: BrakeThreshold;
  /** Those that are absent have the hub's defaults. */
  incidents?: Partial<IncidentSettings>;
  checkpointInterval: CheckpointInterval;
  /** Signals tell of a backlog, as they would in a fleet larger than any here. */
  backlog: boolean;
  /** Of one message, while none is unruly. */
  longestLatencyMs: number;
  /** A hub's sleeps end on a multiple of this. A coarse one is a busy machine, and is much quicker to simulate. */
  timerTickMs: number;
  /** A workflow continues as new after this many tasks. */
  tasksPerRun: number;
}

export const groupLabel = 'topology.kubernetes.io/region';

export function settingsFor(setup: Setup): ReplicaSettings {
  const options = { mirrorLeases: setup.mirrorLeases, manageLifecycle: false };
  const platform = platformNamed(setup.platform, options);
  const defaults = { ...setup.defaults, hasLease: platform.defaults.hasLease };
  const reading = { platform, defaults, brakeGroupLabel: groupLabel };
  const incidents = { togetherThreshold: 0.25, evictionBudget: 0.2, incidentDelay: 'never' } as const;
  return {
    ...setup,
    ...options,
    ...incidents,
    ...setup.incidents,
    reading,
    streamReplicas: 1,
    temporalNamespace: 'default',
  };
}

export function drawPace(random: Random): Pick<Policy, 'heartbeatIntervalMs' | 'gracePeriodMs'> {
  const heartbeatIntervalMs = random.pick([5_000, 5_000, 10_000, 10_000, 10_000, 20_000]);
  return { heartbeatIntervalMs, gracePeriodMs: heartbeatIntervalMs * random.pick([3, 3, 4, 4, 5]) };
}

export const drawDelayMs = (random: Random): number => random.pick([0, 20_000, 30_000, 60_000, 120_000]);

export function drawSetup(random: Random): Setup {
  const clusters = random.chance(0.05) ? 2 : random.scale(5, 20);
  const platform = random.pick(['native', 'native', 'native', 'native', 'ocm', 'karmada'] as const);
  return {
    platform,
    mirrorLeases: platform !== 'native' && random.chance(0.3),
    clusters,
    backlog: clusters % 3 === 0,
    regions: random.pick(clusters > 12 ? [2, 5, 5] : [1, 2, 3]),
    replicas: random.pick([1, 1, 1, 2, 2, 3]),
    defaults: {
      ...drawPace(random),
      startupGracePeriodMs: random.pick([45_000, 90_000]),
      evictionDelayMs: drawDelayMs(random),
      failureThresholdMs: random.pick([0, 30_000, 30_000]),
      recoveryThresholdMs: random.pick([0, 0, 30_000]),
      orphanEvictionDelayMs: 'never',
      agentDownDelayMs: random.chance(0.15) ? 150_000 : 'never',
      mode: random.chance(0.9) ? 'enforce' : 'mark',
      maxHoldMs: random.pick([90_000, 86_400_000]),
      illHealthIsSilence: platform === 'native' && random.chance(0.15),
    },
    evictionsPerMinute: random.pick([2, 6, 6, 30, 120]),
    brakeThreshold: random.pick([0.55, 0.55, 0.55, 0.3, 'off'] as const),
    incidents: { incidentDelay: random.chance(0.15) ? 120_000 : 'never' },
    checkpointInterval: random.chance(0.05) ? 0 : random.pick(['auto', 'auto', 'auto', 60_000] as const),
    longestLatencyMs: 40,
    timerTickMs: random.chance(0.03) ? 1 : 500,
    tasksPerRun: random.pick([10, 150]),
  };
}
