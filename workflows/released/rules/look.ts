import type { Beat } from './beat.js';
import { type Evidence } from './evidence.js';
import type { Cluster } from './policy.js';
import type { Permit } from './signals.js';
import { type Standing } from './standing.js';
import { type Delivery } from './transition.js';

/**
 * A look is one attempt to act: read the object and the store afresh, judge, and write the difference. Each purpose
 * is an activity of that name, so that a history says what the workflow was trying to do.
 */
export const purposes = [
  'enrol',
  'review',
  'check',
  'leave',
  'markReady',
  'markUnhealthy',
  'markUnknown',
  'requestEviction',
  'evict',
] as const;
export type Purpose = (typeof purposes)[number];

export const lookTimeoutMs = 10_000;
/** A local activity holds its workflow task open, and must end well within that task's 10 s. */
export const localLookTimeoutMs = 6_000;

/** What the workflow knows that the object and the store may not. */
export interface LookRequest {
  name: string;
  standing?: Standing;
  beat?: Beat;
  countdown?: Evidence['countdown'];
  permit?: Permit;
  /** The last look left work undone. */
  unfinished?: boolean;
}

export interface Sighting {
  /** `dropped`: the evidence called for another verdict than the one that the workflow came to write. */
  outcome: 'written' | 'unchanged' | 'dropped';
  cluster: Cluster;
  standing: Standing;
  evidence: Evidence;
  /** How long the relay vouches for a cluster whose beats are on time. */
  vouchForMs: number;
  /** Transitions that a sink has still to be told. */
  deliveries: Delivery[];
  /** What joining, leaving or eviction is still waiting for. */
  unfinished?: string;
}

export type LookResult = Sighting | { outcome: 'gone' };
