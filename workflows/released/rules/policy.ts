import { formatDuration } from './duration.js';
import { canonical, hash } from './text.js';

export const modes = ['observe', 'mark', 'enforce'] as const;
export type Mode = (typeof modes)[number];

export type Delay = number | 'never';

/** The settings that a cluster may have of its own. */
export interface Timings {
  heartbeatIntervalMs: number;
  gracePeriodMs: number;
  startupGracePeriodMs: number;
  evictionDelayMs: Delay;
  failureThresholdMs: number;
  recoveryThresholdMs: number;
  orphanEvictionDelayMs: Delay;
}

export interface Policy extends Timings {
  mode: Mode;
  /** The longest that a hold may keep an eviction waiting. */
  maxHoldMs: number;
  /** For platforms whose condition is never False. */
  illHealthIsSilence?: boolean;
  /** For platforms whose stock agents renew a Lease. */
  hasLease?: boolean;
  /** Where each cluster has its own interval and no grace period was given: the grace period, in intervals. */
  graceInIntervals?: number;
}

export interface Hold {
  untilMs: number;
  reason?: string;
}

/** What the rules need to know of a cluster object, on any platform. */
export interface Cluster {
  name: string;
  uid: string;
  accepted: boolean;
  deleting: boolean;
  policy: Policy;
  /** Its value of the brake's group label. */
  group?: string;
  hold?: Hold;
  /** A new value here makes the hub forget the cluster id. */
  rebind?: string;
  /** Settings on the object that could not be used. */
  problems?: string[];
}

/** The relay judges each cluster that is down on every scan, and the fingerprint is most of the cost of that. */
const knownTerms = new WeakMap<Readonly<Cluster>, string>();

/** A fingerprint of everything on the object that a workflow must hear of when it changes. */
export function termsOf(cluster: Readonly<Cluster>): string {
  const terms = knownTerms.get(cluster) ?? hash(canonical(cluster)).toString(36);
  knownTerms.set(cluster, terms);
  return terms;
}

export const formatDelay = (delay: Delay): string => (delay === 'never' ? delay : formatDuration(delay));
