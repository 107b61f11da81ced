import type { BeatStore } from '../clients/store.js';
import { type Beat, isSame, parseReport } from '../domain/liveness/beat.js';
import type { Evidence } from '../domain/liveness/evidence.js';
import type { Cluster } from '../domain/liveness/policy.js';
import { followBeat, type Source } from '../domain/liveness/sources.js';
import type { Standing } from '../domain/liveness/standing.js';
import { readMiss } from '../domain/probes/hearing.js';
import { prefixes } from '../domain/protocol/names.js';
import type { Members } from '../domain/relay/fleet.js';
import { evidenceOf, type Moment } from '../domain/relay/member.js';

export interface EvidenceReaders {
  store: BeatStore;
  /** The store keeps only the last beat. How long its health has held is known to whoever follows the stream. */
  members: Members;
  /** As this replica last saw them. It may say that evictions are paused, but never that they are not. */
  controls: () => Pick<Moment, 'approvals' | 'pauseReason'> & { paused?: true };
  /** Reads a cluster's Lease uncached, and stores a renewal that the bridge has not passed on yet. */
  rereadLease?: (cluster: Cluster, signal: AbortSignal) => Promise<void>;
}

/** Reads the present evidence on a cluster from the stream's leader. A failed read throws: it is never silence. */
export async function readEvidence(
  { store, members, controls, rereadLease }: EvidenceReaders,
  cluster: Cluster,
  standing: Standing | undefined,
  signal: AbortSignal,
): Promise<Evidence> {
  const { name, uid, policy } = cluster;
  // The time comes first, so that silence is never overstated; and the pulse last, so that a store which was
  // emptied in between shows as deaf and not as silent.
  const storeTime = await store.readStoreTime();
  await rereadLease?.(cluster, signal);
  const [nats, lease, probe, missed] = await Promise.all([
    store.last(prefixes.beat + name),
    policy.hasLease ? store.last(prefixes.lease + name) : undefined,
    cluster.agentless && store.last(prefixes.livez + name),
    cluster.agentless && store.last(prefixes.miss + name),
  ]);
  const pulse = await store.lastPulse();

  const member = members.get(name)?.cluster.uid === uid ? members.get(name) : undefined;
  const lastFrom = (source: Source): Beat | undefined => {
    const stored = { nats, lease, probe }[source];
    const followed = member?.sources[source];
    if (!stored) return followed;
    const position = { epoch: pulse?.epoch ?? 0, seq: stored.seq, atMs: stored.atMs };
    const ahead = followed?.epoch === position.epoch && followed.seq > position.seq && followed.atMs >= position.atMs;
    if (followed && (ahead || isSame(followed, position))) return followed;
    const known = { cluster, standing, sources: member?.sources ?? {}, replicas: member?.replicas };
    return followBeat(known, source, parseReport(stored.data), position).beat;
  };
  const sources = { nats: lastFrom('nats'), lease: lastFrom('lease'), probe: lastFrom('probe') };

  // A beat that was stored after the time was read shows a later time.
  const later = Object.values(sources).filter(
    (beat) => beat && beat.seq > storeTime.seq && beat.epoch === pulse?.epoch,
  );
  const nowMs = Math.max(storeTime.atMs, ...later.map((beat) => beat?.atMs ?? 0));
  return evidenceOf(
    {
      cluster,
      standing,
      sources,
      miss: readMiss(missed),
      firstSeenMs: member?.firstSeenMs,
      leaseMirrored: member?.leaseMirrored,
    },
    { nowMs, pulse, ...controls() },
  );
}
