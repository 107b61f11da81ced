import type { Permit } from '../liveness/evidence.js';
import { evictionDueMs } from '../liveness/standing.js';
import { clusterWorkflowId } from '../protocol/names.js';
import { evidenceOf, type Member, type Moment } from '../relay/member.js';
import { brakeOn } from '../relay/pulse.js';
import { obstacle } from './gate.js';

/** A workflow that lacks nothing but a permit. */
export interface Claim {
  workflowId: string;
  uid: string;
  dueMs: number;
}

/** When each workflow last got a permit, in store time, for as long as it goes on claiming one. */
export type Granted = Record<string, number>;

/** The whole state of the fleet workflow. */
export interface FleetState {
  version: 1;
  granted: Granted;
  ticksLeft: number;
}

export const newFleet: FleetState = { version: 1, granted: {}, ticksLeft: 0 };

export interface Tick {
  grants: { workflowId: string; permit: Permit }[];
  granted: Granted;
  /** Claims that are left, those just granted included. */
  waiting: number;
  /** How long until the next tick may grant again. */
  periodMs: number;
}

const permitLifeMs = 10_000;

export function evictionClaims(members: Iterable<Member>, moment: Moment): Claim[] {
  const claims: Claim[] = [];
  // The fleet's brake stops every claim, and in a mass outage the whole fleet is due.
  if (brakeOn(moment.pulse?.brakes, undefined, moment.nowMs)) return claims;
  for (const member of members) {
    const { cluster, standing } = member;
    if (standing?.wait === undefined || cluster.deleting || !cluster.accepted) continue;
    const dueMs = evictionDueMs(standing, cluster.policy);
    if (dueMs === undefined || dueMs > moment.nowMs || obstacle(standing, cluster, evidenceOf(member, moment)))
      continue;
    claims.push({ workflowId: clusterWorkflowId(cluster.name), uid: cluster.uid, dueMs });
  }
  return claims;
}

/**
 * One tick of the fleet workflow: the longest-due claim gets a permit. One that could not use its last permit goes to
 * the back, so that a cluster whose write keeps failing holds up no other.
 */
export function tick(claims: Claim[], before: Granted, evictionsPerMinute: number, nowMs: number): Tick {
  // Temporal's timers are coarse below a second, so a higher rate takes several permits a tick.
  const batch = Math.ceil(evictionsPerMinute / 60);
  const granted: Granted = {};
  const turn = (claim: Claim): number => Math.max(claim.dueMs, granted[claim.workflowId] ?? 0);
  for (const { workflowId } of claims) {
    const atMs = before[workflowId];
    if (atMs !== undefined && atMs <= nowMs) granted[workflowId] = atMs;
  }
  const chosen = claims
    .filter(({ workflowId }) => nowMs >= (granted[workflowId] ?? -Infinity) + permitLifeMs)
    .sort((a, b) => turn(a) - turn(b) || (a.workflowId < b.workflowId ? -1 : 1))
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
        .slice(0, 200),
    ),
    waiting: claims.length,
    periodMs: Math.max(1_000, Math.ceil((chosen.length * 60_000) / evictionsPerMinute)),
  };
}
