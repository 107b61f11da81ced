import { type Beat, isLater, loneBeat, nextBeat, type Position, type Report } from './beat.js';
import { lastSignMs } from './evidence.js';
import type { Cluster, Policy } from './policy.js';
import { agreeAmong, type Replicas } from './replicas.js';
import { graceMs, type Standing } from './standing.js';

/** A cluster is heard through its own beats, through its stock agent's Lease, or through both. */
export type Source = 'nats' | 'lease';
export type Sources = Partial<Record<Source, Beat>>;

/** A stored report as the beat that follows those before it from this source. */
export function followBeat(
  known: { cluster: Cluster; standing?: Standing; sources: Sources; replicas?: Replicas },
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

/** One beat that speaks for all sources. A cluster is silent only when each is, and ill when a live one says so. */
export function combine({ nats, lease }: Sources, policy: Policy, grace: number): Beat | undefined {
  if (!lease) return nats;
  if (!nats) return { ...lease, viaLease: true };
  if (nats.atMs - lease.atMs >= grace) return nats;
  if (lease.atMs - nats.atMs >= grace) return { ...lease, viaLease: true };

  const [earlier, later] = isLater(lease, nats) ? [nats, lease] : [lease, nats];
  if (policy.illHealthIsSilence) {
    return { ...(lastSignMs(earlier, policy) > lastSignMs(later, policy) ? earlier : later), viaLease: true };
  }
  const ill = [nats, lease].find((beat) => !beat.healthy);
  // Good health has held since the last source was seen to return to it.
  const returned = [nats, lease].filter((beat) => beat.sinceSeen).sort((a, b) => b.sinceMs - a.sinceMs)[0];
  const { sinceMs, sinceSeen } = ill ?? returned ?? (nats.sinceMs < lease.sinceMs ? nats : lease);
  const { epoch, seq, atMs } = later;
  return { ...(ill ?? nats), epoch, seq, atMs, sinceMs, sinceSeen, viaLease: true };
}
