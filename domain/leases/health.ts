import { reasons, type Report } from '../liveness/beat.js';
import type { Cluster, Policy } from '../liveness/policy.js';

/** A Lease says nothing of health, so a bridged beat takes it from the platform's condition. */

export interface StockCondition {
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export const ownMessagePrefix = 'rollcall: ';

export const isOwnCondition = ({ message }: StockCondition): boolean => message?.startsWith(ownMessagePrefix) ?? false;

/** Whether the stock agent has just written the condition. */
export const isAgentsChange = (before: StockCondition | undefined, now: StockCondition | undefined): boolean =>
  (now?.status === 'True' || now?.status === 'False') &&
  !isOwnCondition(now) &&
  (before?.status !== now.status ||
    before.reason !== now.reason ||
    before.lastTransitionTime !== now.lastTransitionTime);

export interface Shown {
  condition?: StockCondition;
  /** The platform keeps the agent from writing the condition. */
  clockOff?: boolean;
  /** The agent may not have had time to write it. */
  stale?: boolean;
}

type Health = Pick<Report, 'healthy' | 'reason' | 'message' | 'stale'>;

/** Karmada's reason for a False that is its prober's own trouble, such as a missing Secret. */
const cannotProbe = 'StatusCollectionFailed';

/** An Unknown leaves the health as it was. */
export function bridgedHealth(
  { condition, clockOff, stale }: Shown,
  last: Report | undefined,
  { policy, probed }: Pick<Cluster, 'policy' | 'probed'>,
): Health {
  // Where ill health is silence, an agent renews only while it is well.
  if (policy.illHealthIsSilence) return { healthy: true };
  if (clockOff) {
    const message =
      "The stock agent's clock is off, so it may not report health. Set its clock, or run rollcall agent.";
    return { healthy: false, reason: reasons.clockOutOfSync, message };
  }
  if (condition?.status === 'True') return { healthy: true };
  if (condition?.reason === cannotProbe || (probed && condition?.status !== 'False')) {
    const message = condition?.message ?? 'The control plane has not probed the cluster.';
    return { healthy: false, reason: reasons.cannotCheck, message };
  }
  const ill = condition?.status === 'False' ? condition : condition && last?.healthy === false ? last : undefined;
  return ill
    ? { healthy: false, reason: ill.reason, message: ill.message, stale: stale || undefined }
    : { healthy: true };
}

/** A time in which the hub could not read the condition, or the agent could not write it. */
export interface Outage {
  endMs: number;
  /** An agent's retries slow down for as long as it fails, so the next may come as long again after the end. */
  retriedByMs: number;
}

/** The longest back-off of a Kubernetes controller. */
const longestRetryMs = 1_000_000;

export const afterOutage = (earlier: Outage | undefined, endMs: number, lengthMs: number): Outage => ({
  endMs,
  retriedByMs: Math.max(earlier?.retriedByMs ?? -Infinity, endMs + Math.min(lengthMs, longestRetryMs)),
});

/** Whether a condition that was last written at `writtenMs` may be out of date because of this outage. */
export const isStale = (outage: Outage | undefined, writtenMs: number, policy: Policy, nowMs: number): boolean =>
  outage !== undefined &&
  writtenMs < outage.endMs &&
  nowMs < outage.retriedByMs + policy.gracePeriodMs + policy.recoveryThresholdMs;
