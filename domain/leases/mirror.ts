import { isDoubt } from '../liveness/beat.js';
import { isFresh, silentSinceMs } from '../liveness/evidence.js';
import type { Timings } from '../liveness/policy.js';
import { needsStockAgent } from '../liveness/sources.js';
import { assess, type Member, type Moment } from '../relay/member.js';

type Pace = Pick<Timings, 'heartbeatIntervalMs' | 'gracePeriodMs'>;

export interface MirrorPace {
  everyMs: number;
  /** How long a stock agent must have been quiet before the mirror takes its place. */
  afterQuietMs: number;
}

/** The stock controller keeps its own timings, so rollcall's may make the mirror quicker, but never slower. */
export function mirrorPace(own: Pace, stock: Pace): MirrorPace {
  const everyMs = Math.min(own.heartbeatIntervalMs, stock.heartbeatIntervalMs);
  return { everyMs, afterQuietMs: Math.max(2 * everyMs, Math.min(own.gracePeriodMs, stock.gracePeriodMs) / 2) };
}

/**
 * Whether the cluster's own beats call for its Lease to be renewed. Bridged beats never do, or the mirror would echo
 * them, and a stock agent that is needed is not covered for.
 * `moment` is absent while the store is out of reach: the hub's trouble must not let a Lease run out.
 */
export function callsForRenewal(member: Member, moment: Moment | undefined): boolean {
  const { cluster, standing, sources } = member;
  const { policy } = cluster;
  if (!cluster.accepted || policy.mode === 'observe' || cluster.probed || needsStockAgent(member)) return false;

  const nowMs = moment?.nowMs ?? sources.nats?.atMs ?? 0;
  // Judged as a cluster that has no Lease.
  const alone = {
    ...member,
    cluster: { ...cluster, natsOnly: true as const, policy: { ...policy, hasLease: false } },
    sources: { nats: sources.nats },
  };
  const { beat, evidence, graceMs: grace } = assess(alone, moment ?? { nowMs });

  if (beat) {
    if (policy.illHealthIsSilence && !beat.healthy && !isDoubt(beat.reason)) return false;
    if (sources.lease && sources.lease.atMs - beat.atMs >= grace) return false;
  } else if (!standing?.heard || standing.viaLease || standing.verdict === 'waiting') {
    // Otherwise the store has lost the beats of a cluster that was on NATS alone.
    return false;
  }
  // A deaf spell starts silence anew, but brings no dead cluster back.
  if (standing?.verdict === 'silent')
    return moment !== undefined && beat !== undefined && isFresh(beat, policy, grace, evidence);
  return nowMs - (silentSinceMs(beat, policy, evidence) ?? nowMs) < grace;
}
