import type { TimingName, Timings } from '../../domain/liveness/policy.js';

export const nativeDefaults: Timings = {
  heartbeatIntervalMs: 10_000,
  gracePeriodMs: 40_000,
  startupGracePeriodMs: 60_000,
  evictionDelayMs: 5 * 60_000,
  failureThresholdMs: 30_000,
  recoveryThresholdMs: 0,
  orphanEvictionDelayMs: 60 * 60_000,
};

export const timingHelp: Record<TimingName, string> = {
  heartbeatInterval: 'How often agents beat. They add up to 25% jitter.',
  gracePeriod: 'Silence before a cluster is Unknown. At least three intervals.',
  startupGracePeriod: 'The same for a cluster never heard, from when the hub first sees it accepted.',
  evictionDelay: 'From the verdict that ends Ready to eviction, or never.',
  failureThreshold: 'How long a Ready cluster must report ill health before Ready is False.',
  recoveryThreshold: 'How long it must report good health before Ready is True again.',
  orphanEvictionDelay: 'From finding an orphaned work to deleting it, or never.',
  agentDownDelay: 'From that verdict to the eviction of a cluster that a witness can still reach, or never.',
};
