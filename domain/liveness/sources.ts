import { agentOrProbe } from '../probes/beats.js';
import { type Beat, checkIdentity, isLater, loneBeat, nextBeat, type Position, reasons, type Report } from './beat.js';
import { type Evidence, isFresh, lastSignMs, overdueAfterMs } from './evidence.js';
import type { Cluster, Policy } from './policy.js';
import { agreeAmong, type Replicas } from './replicas.js';
import { graceMs, type Standing } from './standing.js';

/** A cluster is heard through its own beats, its stock agent's Lease or the hub's probes. */
export type Source = 'nats' | 'lease' | 'probe';
export type Sources = Partial<Record<Source, Beat>>;

/** A stored report as the beat that follows those before it from this source. */
export function followBeat(
  known: Heard & { replicas?: Replicas },
  source: Source,
  stored: Report,
  position: Position,
): { beat: Beat; replicas?: Replicas } {
  const {
    cluster: { policy },
    standing,
  } = known;
  const { report, replicas } = agreeAmong(known.replicas, stored, position.atMs, policy);
  const [previous, beat] = [known.sources[source], loneBeat(report, position)];
  if (!previous) return { beat, replicas };
  return {
    beat: nextBeat(previous, beat, standing?.clusterId, graceMs(standing, policy, position.atMs), policy),
    replicas,
  };
}

/** What is known of a cluster's stock agent. */
export interface Heard {
  cluster: Cluster;
  standing?: Standing;
  sources: Sources;
  /** The mirror renewed its Lease last, which it does only for a cluster that has no stock agent. */
  leaseMirrored?: boolean;
}

export const keepsPace = (lease: Beat | undefined, { gracePeriodMs }: Policy): boolean =>
  2 * (lease?.everyMs ?? 0) <= gracePeriodMs;

/** Only the stock agent delivers work, so it is needed once it has renewed, if the grace period fits its pace. */
export const needsStockAgent = ({ cluster, standing, sources, leaseMirrored }: Heard): boolean =>
  standing?.viaLease === true &&
  !cluster.natsOnly &&
  !leaseMirrored &&
  !sources.lease?.unrenewed &&
  keepsPace(sources.lease, cluster.policy);

/**
 * One beat that speaks for all sources. A cluster is ill when a live one says so. It is silent when each is, or when a
 * stock agent that it needs is.
 */
export function combine(heard: Heard, grace: number): Beat | undefined {
  const { policy } = heard.cluster;
  const [nats, bridged] = [agentOrProbe(heard.sources, policy), heard.sources.lease];
  if (!bridged && !heard.standing?.viaLease) return nats;
  const needed = needsStockAgent(heard);
  if (!bridged) return !needed ? nats : nats?.healthy === false ? { ...nats, viaLease: true } : undefined;
  if (!nats || bridged.atMs - nats.atMs >= grace) return { ...bridged, viaLease: true };
  if (!needed && nats.atMs - bridged.atMs >= grace) return nats;

  // A stock agent whose clock is off cannot report health, so rollcall's agent speaks for it.
  const lease = bridged.reason === reasons.clockOutOfSync ? { ...bridged, healthy: true } : bridged;
  const [earlier, later] = (needed && nats.healthy) || isLater(lease, nats) ? [nats, lease] : [lease, nats];
  if (policy.illHealthIsSilence) {
    const useEarlier = !(needed && nats.healthy) && lastSignMs(earlier, policy) > lastSignMs(later, policy);
    return { ...(useEarlier ? earlier : later), clusterId: nats.clusterId, viaLease: true };
  }
  const ill = [nats, lease].find((beat) => !beat.healthy);
  // Good health has held since the last source was seen to return to it.
  const returned = [nats, lease].filter((beat) => beat.sinceSeen).sort((a, b) => b.sinceMs - a.sinceMs)[0];
  const { sinceMs, sinceSeen } = ill ?? returned ?? (nats.sinceMs < lease.sinceMs ? nats : lease);
  const { epoch, seq, atMs } = later;
  return { ...(ill ?? nats), epoch, seq, atMs, sinceMs, sinceSeen, viaLease: true };
}

/** Whether rollcall's own agent says that all is well, and has gone on saying so without the stock agent. */
export function otherAgentWell({ cluster: { policy }, standing, sources }: Heard, evidence: Evidence): boolean {
  const { nats, lease } = sources;
  if (!nats || !(lease ?? standing?.viaLease) || !checkIdentity(nats, standing?.clusterId).healthy) return false;
  if (!isFresh(nats, policy, graceMs(standing, policy, evidence.nowMs), evidence)) return false;
  // When a whole cluster dies, its two agents' last beats lie less than an interval apart.
  return (
    evidence.beat?.healthy === false ||
    nats.atMs - (lease?.atMs ?? -Infinity) >= overdueAfterMs(standing, policy, evidence.nowMs)
  );
}
