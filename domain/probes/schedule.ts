import { type Cluster, longestIntervalMs } from '../liveness/policy.js';
import { hashFraction } from '../text/text.js';

/** Each cluster has a moment of its own in every interval, so that the probes are spread evenly. */
export function nextProbeMs({ name, policy: { heartbeatIntervalMs } }: Cluster, clockMs: number): number {
  const phaseMs = Math.floor(hashFraction(name) * heartbeatIntervalMs);
  return phaseMs + heartbeatIntervalMs * (Math.floor((clockMs - phaseMs) / heartbeatIntervalMs) + 1);
}

/** How long a replica that stands by waits before it tries for itself. Zero once the last beat is late. */
export function secondTryInMs({ policy }: Cluster, beatAtMs: number | undefined, nowMs: number): number {
  const lateAfterMs = longestIntervalMs(policy);
  return Math.min(lateAfterMs, Math.max(0, (beatAtMs ?? -Infinity) + lateAfterMs - nowMs));
}
