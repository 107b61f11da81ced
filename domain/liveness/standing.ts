import { isSameData } from '../text/same-data.js';
import type { Position } from './beat.js';
import type { Policy } from './policy.js';

export const verdicts = ['waiting', 'ready', 'unhealthy', 'silent'] as const;
export type Verdict = (typeof verdicts)[number];

/** The values of the state label. */
export const states = [...verdicts, 'evicted'] as const;
export type State = (typeof states)[number];

export const waitReasons = [
  'Recovering',
  'HubDeaf',
  'StillAnswers',
  'StaleHealth',
  'Held',
  'Paused',
  'Braked',
  'WouldLoseData',
  'RateLimited',
  'Announced',
] as const;
export type WaitReason = (typeof waitReasons)[number];

/** What came of asking a cluster's API server. `refused` is 401, 403 or 429; `unasked`, that there was no way to ask. */
export const replies = ['alive', 'refused', 'ill', 'none', 'unasked'] as const;

export interface Reply {
  /** Of the witness that was asked. */
  id: string;
  says: (typeof replies)[number];
  /** The status, or why there was none. Never a part of the body. */
  detail: string;
}

export const incidentRules = ['share', 'together', 'budget'] as const;

/** An incident, and the rule and group by which a cluster is in it. */
export interface Membership {
  id: string;
  rule: (typeof incidentRules)[number];
  group?: string;
}

/**
 * What the hub has decided about one cluster. It is kept on the object and in the workflow, so that either can
 * rebuild the other; the condition, taints and label follow from it. Every time in it is store time.
 */
export interface Standing {
  version: 1;
  uid: string;
  /** Rises with each change, and starts again after `lastRevision`. Of two copies, the higher is the truth. */
  revision: number;
  /** The `settingsHash` of the object when it was last judged. */
  terms: string;

  verdict: Verdict;
  reason: string;
  message: string;
  sinceMs: number;
  /** The last beat at the time of the verdict. */
  beatAtMs?: number;
  /** The latest transition. */
  change?: { atMs: number; from: State };

  /** Absent while the cluster is not accepted. */
  watchedSinceMs?: number;
  heard: boolean;
  /** Its stock agent writes True and False, so rollcall must not. */
  viaLease?: boolean;
  clusterId?: string;
  /** The beat that was last at the rebind is known by its place, since the store's clock may step back past it. */
  rebound?: { token: string; atMs: number; lastBeat?: Position };

  gracePeriodMs: number;
  /** The heartbeat interval. Absent until the settings are first taken in by format 2. */
  intervalMs?: number;
  /** A longer grace period, which stays in force while the agent speeds up. */
  formerGrace?: { periodMs: number; untilMs: number };

  /** The object came with the marks of an earlier one. */
  restored?: boolean;

  /** The start of this outage, by which approvals name it. */
  downSinceMs?: number;
  incident?: Membership;
  /** The direct witness's last reply in this outage. */
  reply?: Reply;
  /** The witness that shows the cluster to be alive; or when the last one stopped doing so. */
  aliveBy?: 'direct' | 'agent';
  aliveUntilMs?: number;

  /** The start of the eviction delay. Absent when none runs. */
  notReadySinceMs?: number;
  /** Present when the eviction is due and has not happened. */
  wait?: WaitReason;
  heldSinceMs?: number;
  /** The data that the eviction would delete, when a look last read the platform's objects for it. */
  dataAtRisk?: string;
  announcedAtMs?: number;
  evictedAtMs?: number;
  /** Who allowed the eviction, or its announcement. Such a one does not count against the budget. */
  allowedBy?: 'approval' | 'incidentDelay' | 'operator' | 'restore';
}

export const lastRevision = 1e12;

export const stateOf = (standing: Standing): State =>
  standing.evictedAtMs === undefined ? standing.verdict : 'evicted';

export const isDownVerdict = ({ verdict }: Pick<Standing, 'verdict'>): boolean =>
  verdict === 'unhealthy' || verdict === 'silent';

/** When the present outage began. A standing of format 1 has no field for it. */
export const outageStartMs = (standing: Standing): number | undefined =>
  isDownVerdict(standing) ? (standing.downSinceMs ?? standing.notReadySinceMs ?? standing.sinceMs) : undefined;

/** When it was evicted, or would have been in a mode that evicts. */
export const takenOutAtMs = (standing: Standing | undefined, { mode }: Policy): number | undefined =>
  standing?.evictedAtMs ?? (mode === 'enforce' ? undefined : standing?.announcedAtMs);

/** What may differ between two standings, the weightiest first. `record` is anything else, `wait` too: that hurries no look. */
const aspects = {
  verdict: ['verdict'],
  eviction: ['notReadySinceMs', 'announcedAtMs', 'evictedAtMs'],
  grounds: ['reason', 'heard', 'clusterId', 'viaLease', 'watchedSinceMs'],
} as const;
type Aspect = keyof typeof aspects;

/** The weightiest thing that has changed, or undefined when nothing has. */
export function whatChanged(before: Standing, after: Standing): Aspect | 'record' | undefined {
  if (isSameData(before, after)) return undefined;
  const differs = (aspect: Aspect): boolean => aspects[aspect].some((field) => before[field] !== after[field]);
  return (Object.keys(aspects) as Aspect[]).find(differs) ?? 'record';
}

/** The grace period in force. */
export function graceMs(standing: Standing | undefined, policy: Policy, nowMs: number): number {
  const former = standing?.formerGrace;
  return Math.max(
    policy.gracePeriodMs,
    standing?.gracePeriodMs ?? 0,
    former && nowMs < former.untilMs ? former.periodMs : 0,
  );
}

/** Of the copies that belong to this object, the latest; the first wins a tie. */
export function latestStanding(uid: string, ...copies: (Standing | undefined)[]): Standing | undefined {
  return copies.filter((copy) => copy?.uid === uid).sort((a, b) => (b?.revision ?? 0) - (a?.revision ?? 0))[0];
}

/** When the eviction delay ends, if one runs. */
export function evictionDueMs(standing: Standing, policy: Policy): number | undefined {
  if (standing.notReadySinceMs === undefined || standing.evictedAtMs !== undefined) return undefined;
  return policy.evictionDelayMs === 'never' ? undefined : standing.notReadySinceMs + policy.evictionDelayMs;
}
