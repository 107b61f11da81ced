import type { Permit } from '../liveness/evidence.js';
import { isDownVerdict, takenOutAtMs, waitReasons } from '../liveness/standing.js';
import { clusterOfWorkflow, clusterWorkflowId } from '../protocol/names.js';
import type { Members } from '../relay/fleet.js';
import { dueWithoutPermitMs, evidenceOf, type Member, type Moment } from '../relay/member.js';
import { type BrakeSettings, budgetOf } from './brake.js';
import { allowance, obstacle } from './gate.js';

/** A workflow that lacks nothing but a permit. */
export interface Claim {
  workflowId: string;
  uid: string;
  dueMs: number;
  /** It is a cluster's eviction that nobody has approved. */
  needsBudget?: boolean;
}

export interface Budget {
  room: number;
  /** The workflows whose permits have been taken from the room already. */
  inFlight: string[];
}

/** When each workflow last got a permit, in store time, while it claims one or that is in flight. */
export type Granted = Record<string, number>;

/** The whole state of the fleet workflow. */
export interface FleetState {
  version: 1;
  granted: Granted;
  ticksLeft: number;
  otherWaits?: string;
}

export const newFleet: FleetState = { version: 1, granted: {}, ticksLeft: 0 };

export interface Tick {
  grants: { workflowId: string; permit: Permit }[];
  granted: Granted;
  /** Claims that are left, those just granted included. */
  waiting: number;
  /** How long until the next tick may grant again. */
  periodMs: number;
  /** For the fleet workflow's page. */
  otherWaits?: string;
}

const permitLifeMs = 10_000;

/** A permit counts against the budget for this long, by when every replica has seen what came of it. */
const inFlightMs = 45_000;

export function evictionClaims(members: Iterable<Member>, moment: Moment): Claim[] {
  const claims: Claim[] = [];
  for (const member of members) {
    const { cluster, standing } = member;
    const evidence = evidenceOf(member, moment);
    const dueMs = dueWithoutPermitMs(member, evidence);
    if (dueMs === undefined || !standing) continue;
    const needsBudget = !allowance(standing, cluster, evidence);
    claims.push({ workflowId: clusterWorkflowId(cluster.name), uid: cluster.uid, dueMs, needsBudget });
  }
  return claims;
}

/** The evictions that are due and lack more than a permit, as in "4 Paused, 1 Held". */
export function otherWaits(members: Iterable<Member>, moment: Moment): string | undefined {
  const found = [...members].map(
    (member) => member.standing && obstacle(member.standing, member.cluster, evidenceOf(member, moment)),
  );
  const counts = waitReasons
    .filter((reason) => reason !== 'Announced' && found.includes(reason))
    .map((reason) => `${found.filter((each) => each === reason).length} ${reason}`);
  return counts.join(', ') || undefined;
}

/** How many more evictions the budget allows, with the permits that are in flight for clusters that are still down. */
export function budgetLeft(members: Members, settings: BrakeSettings, granted: Granted, moment: Moment): Budget {
  const { allowed, spent } = budgetOf(members.counts, settings);
  const inFlight = Object.entries(granted).flatMap(([workflowId, atMs]) => {
    const member = members.get(clusterOfWorkflow(workflowId) ?? '');
    if (!member?.standing || moment.nowMs - atMs >= inFlightMs) return [];
    const { cluster, standing } = member;
    const open = isDownVerdict(standing) && takenOutAtMs(standing, cluster.policy) === undefined;
    return open && !allowance(standing, cluster, evidenceOf(member, moment)) ? [workflowId] : [];
  });
  return { room: allowed - spent.length - inFlight.length, inFlight };
}

/**
 * One tick of the fleet workflow: the longest-due claim gets a permit. One that could not use its last permit goes to
 * the back, so that a cluster whose write keeps failing holds up no other.
 */
export function tick(
  claims: Claim[],
  before: Granted,
  evictionsPerMinute: number,
  nowMs: number,
  budget: Budget,
): Tick {
  // Temporal's timers are coarse below a second, so a higher rate takes several permits a tick.
  const batch = Math.ceil(evictionsPerMinute / 60);
  const claiming = new Set(claims.map(({ workflowId }) => workflowId));
  const granted: Granted = Object.fromEntries(
    Object.entries(before)
      .map(([workflowId, atMs]) => [workflowId, Math.min(atMs, nowMs)] as const)
      .filter(([workflowId, atMs]) => claiming.has(workflowId) || nowMs - atMs < inFlightMs),
  );
  const turn = (claim: Claim): number => Math.max(claim.dueMs, granted[claim.workflowId] ?? 0);
  let { room } = budget;
  const fitsBudget = ({ needsBudget, workflowId }: Claim): boolean =>
    !needsBudget || (budget.inFlight.includes(workflowId) ? budget.room >= 0 : room-- > 0);
  const chosen = claims
    .filter(({ workflowId }) => nowMs >= (granted[workflowId] ?? -Infinity) + permitLifeMs)
    .sort((a, b) => turn(a) - turn(b) || (a.workflowId < b.workflowId ? -1 : 1))
    .filter(fitsBudget)
    .slice(0, batch);
  for (const { workflowId } of chosen) granted[workflowId] = nowMs;

  return {
    grants: chosen.map(({ workflowId, uid }) => ({
      workflowId,
      permit: { version: 1, uid, untilMs: nowMs + permitLifeMs },
    })),
    granted: Object.fromEntries(
      Object.entries(granted)
        .sort(([, a], [, b]) => b - a)
        .slice(0, 2_000),
    ),
    waiting: claims.length,
    periodMs: Math.max(1_000, Math.ceil((chosen.length * 60_000) / evictionsPerMinute)),
  };
}
