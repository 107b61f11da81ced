import { applyOverrides, intervalsPerGrace, type Overrides, type Policy } from '../../domain/liveness/policy.js';
import { formatDuration } from '../../domain/text/duration.js';

/** The stock hub's grace period, in Lease durations. */
export const stockGraceInIntervals = 5;

/** The hub's defaults, fitted to the pace at which this cluster's stock agent renews its Lease. */
export function timingsFor(
  leaseDurationSeconds: number,
  hub: Policy,
  overrides: Overrides,
): { defaults: Policy; problems: string[] } {
  const problems: string[] = [];
  const heartbeatIntervalMs = leaseDurationSeconds > 0 ? leaseDurationSeconds * 1000 : hub.heartbeatIntervalMs;
  if (leaseDurationSeconds < 0) {
    const used = formatDuration(heartbeatIntervalMs);
    problems.push(
      `leaseDurationSeconds is ${leaseDurationSeconds}, but it cannot be negative; using the default, ${used}`,
    );
  }

  // The stock agent does not read the annotation, so a shorter interval there must not shorten the grace period.
  const { heartbeatInterval } = overrides;
  const asked = applyOverrides({ ...hub, heartbeatIntervalMs, gracePeriodMs: Infinity }, { heartbeatInterval }).policy;
  const slowestMs = Math.max(heartbeatIntervalMs, asked.heartbeatIntervalMs);

  const given = hub.graceInIntervals === undefined;
  const fits = hub.gracePeriodMs >= intervalsPerGrace * slowestMs;
  const gracePeriodMs = given && fits ? hub.gracePeriodMs : (hub.graceInIntervals ?? stockGraceInIntervals) * slowestMs;
  if (given && !fits && !overrides.gracePeriod) {
    problems.push(
      `the hub's gracePeriod is ${formatDuration(hub.gracePeriodMs)}, but that is less than three of this cluster's ` +
        `intervals of ${formatDuration(slowestMs)}; using five, ${formatDuration(gracePeriodMs)}`,
    );
  }

  const startupFollows = hub.startupGracePeriodMs === hub.gracePeriodMs;
  const startupGracePeriodMs = startupFollows ? gracePeriodMs : hub.startupGracePeriodMs;
  return { defaults: { ...hub, heartbeatIntervalMs, gracePeriodMs, startupGracePeriodMs }, problems };
}
