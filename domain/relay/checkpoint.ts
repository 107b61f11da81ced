export type CheckpointInterval = number | 'auto';

/** A second a cluster keeps Temporal's load from checkpoints at one signal a second, whatever the fleet's size. */
const autoMs = (fleetSize: number): number => Math.max(5 * 60_000, 1_000 * fleetSize);

/** The time between one cluster's checkpoints. At `0s` each beat is one, and this is the sweep of those that send none. */
export const checkpointPeriodMs = (interval: CheckpointInterval, fleetSize: number): number =>
  interval === 'auto' || interval === 0 ? autoMs(fleetSize) : interval;

/** Checkpoints go out a few at a time, which costs the hub and Temporal much less than waking for each. */
export function bunched(clockMs: number, periodMs: number): number {
  const stepMs = Math.min(periodMs / 1_000, 5_000);
  return Math.floor(clockMs / stepMs) * stepMs;
}

/** Long enough to span a checkpoint that a restart of the relay skipped. */
export function vouchForMs(interval: CheckpointInterval, fleetSize: number, graceMs: number): number {
  return 2.5 * checkpointPeriodMs(interval, fleetSize) + graceMs;
}
