import type { Beat } from '../liveness/beat.js';
import type { Answer, Evidence, Observation, Permit } from '../liveness/evidence.js';
import type { Standing, State } from '../liveness/standing.js';
import type { Delivery } from '../liveness/transition.js';

/**
 * A look is one attempt to act: read the object and the store afresh, judge, and write the difference. Each purpose
 * is an activity of that name, so that a history says what the workflow was trying to do.
 */
export const purposeWords = {
  enrol: 'enrol the cluster',
  review: 'review the changed object',
  check: 'check the store and the object',
  leave: 'finish leaving',
  markReady: 'mark Ready',
  markUnhealthy: 'mark not Ready',
  markUnknown: 'mark Unknown',
  requestEviction: 'ask to evict',
  evict: 'evict',
} as const;
export type Purpose = keyof typeof purposeWords;
export const purposes = Object.keys(purposeWords) as Purpose[];

/** For labels, which stay on a look that changed nothing. */
export const attemptWords: Record<Purpose, string> = {
  ...purposeWords,
  markReady: 'see whether to mark Ready',
  markUnhealthy: 'see whether to mark not Ready',
  markUnknown: 'see whether to mark Unknown',
  requestEviction: 'see whether an eviction is due',
  evict: 'see whether to evict',
};

export const lookTimeoutMs = 10_000;
/** For a slow API server, since a look makes up to eight calls in a row. */
export const slowLookTimeoutMs = 45_000;
/** A local activity holds its workflow task open, and must end well within that task's 10 s. */
export const localLookTimeoutMs = 6_000;

/** In characters. Temporal refuses a summary over 400 bytes, and a character may take three. */
export const longestSummary = 130;

export interface PlannedLook {
  purpose: Purpose;
  /** Store time. Zero for a look that is due at once. */
  atMs: number;
  /** How long the eviction delay must also have run by the workflow's own clock. */
  afterCountdownMs?: number;
  /** The summaries of its activity and of its timer in the Temporal UI. */
  summary: string;
  timer: string;
}

/** The rules' answer to what comes next and when. The workflow follows it, and knows no rule itself. */
export interface Next {
  /** Never empty. Whichever is due first is made, and its result has the next answer. */
  looks: PlannedLook[];
  /** The relay will say so if beats stop, so no look is planned for silence. */
  vouched: boolean;
  /**
   * Present while a witness could stop the eviction, so that it is asked after each permit. With `againAfterMs` it is
   * also asked whenever that long has passed since the last question.
   */
  ask?: { againAfterMs?: number };
  /** For the workflow's search attributes and its page. `details` is Markdown. */
  show: { state: State; group?: string; deadlineMs?: number; details: string };
}

/** What the workflow knows that the object and the store may not. */
export interface LookRequest {
  name: string;
  standing?: Standing;
  beat?: Beat;
  /** False when the relay has called that beat overdue, and so will not say it again. */
  vouched?: boolean;
  countdown?: Evidence['countdown'];
  permit?: Permit;
  /** This workflow asks witnesses, as one of format 1 does not. */
  asks?: true;
  answer?: Answer;
  /** The last look left work undone. */
  unfinished?: boolean;
}

/** The result of a look that found the object. */
export interface LookReport extends Observation {
  /** `dropped`: the evidence called for another verdict than the one that the workflow came to write. */
  outcome: 'written' | 'unchanged' | 'dropped';
  /** Absent in the histories of format 1. */
  next?: Next;
  /** How long the relay vouches for a cluster whose beats are on time. */
  vouchForMs: number;
  /** The API server was slow to answer. */
  slow?: true;
  /** It is in a large incident, whose timers all fire together. */
  crowded?: true;
  /** Transitions that a sink has still to be told. */
  deliveries: Delivery[];
  /** What joining, leaving or eviction is still waiting for. */
  unfinished?: string;
}

export type LookResult = (LookReport | { outcome: 'gone' }) & {
  /** Of a local activity, whose input Temporal does not record. */
  request?: LookRequest;
};
