import type { BrakeThreshold } from '../domain/eviction/brake.js';
import type { Policy } from '../domain/liveness/policy.js';
import type { CheckpointInterval } from '../domain/relay/checkpoint.js';
import type { Random } from './random.js';

/** One seed's fleet and hub settings. */
export interface Setup {
  clusters: number;
  regions: number;
  replicas: number;
  defaults: Policy;
  evictionsPerMinute: number;
  brakeThreshold: BrakeThreshold;
  checkpointInterval: CheckpointInterval;
  backlog: number;
}

export function drawPace(random: Random): Pick<Policy, 'heartbeatIntervalMs' | 'gracePeriodMs'> {
  const heartbeatIntervalMs = random.pick([5_000, 10_000, 10_000, 20_000]);
  return { heartbeatIntervalMs, gracePeriodMs: heartbeatIntervalMs * random.pick([3, 4, 4, 5]) };
}

export const drawDelayMs = (random: Random): number => random.pick([0, 30_000, 60_000, 120_000, 300_000]);

export function drawSetup(random: Random): Setup {
  const clusters = random.between(6, 20);
  return {
    clusters,
    // No fleet here is large enough for the hub's own figure.
    backlog: clusters % 3 === 0 ? Infinity : 3,
    regions: random.between(1, 3),
    replicas: random.between(1, 3),
    defaults: {
      ...drawPace(random),
      startupGracePeriodMs: random.pick([60_000, 150_000]),
      evictionDelayMs: drawDelayMs(random),
      failureThresholdMs: random.pick([0, 30_000, 30_000]),
      recoveryThresholdMs: random.pick([0, 0, 30_000]),
      orphanEvictionDelayMs: 'never',
      mode: random.chance(0.9) ? 'enforce' : 'mark',
      maxHoldMs: random.pick([90_000, 86_400_000]),
      illHealthIsSilence: random.chance(0.15),
    },
    evictionsPerMinute: random.pick([2, 6, 6, 120]),
    brakeThreshold: random.pick([0.55, 0.55, 0.55, 0.3, 'off'] as const),
    checkpointInterval: random.pick(['auto', 'auto', 'auto', 'auto', 'auto', 60_000, 60_000, 0] as const),
  };
}
