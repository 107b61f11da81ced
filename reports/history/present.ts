import type { Store } from '../../clients/store.js';
import type { Present } from '../../domain/history/present.js';
import { type Beat, loneBeat, parseReport } from '../../domain/liveness/beat.js';
import { readMiss } from '../../domain/probes/hearing.js';
import { prefixes } from '../../domain/protocol/names.js';
import { type ClusterPast, readClusterPast } from '../journal/read.js';

/** A journal that cannot be read is left out, and `onNoJournal` is told why. */
export async function readPresent(
  store: Store,
  cluster: string,
  onNoJournal: (error: unknown) => void,
): Promise<Present & { past?: ClusterPast }> {
  const past = await readClusterPast(store, cluster).catch((error: unknown) => void onNoJournal(error));
  // As in a look, the time comes first, so that silence is never overstated.
  const { atMs: nowMs } = await store.readStoreTime();
  const [nats, lease, probe, missed, pulse] = await Promise.all([
    store.last(prefixes.beat + cluster),
    store.last(prefixes.lease + cluster),
    store.last(prefixes.livez + cluster),
    store.last(prefixes.miss + cluster),
    store.lastPulse(),
  ]);
  const beatOf = (stored: typeof nats): Beat | undefined =>
    stored && loneBeat(parseReport(stored.data), { ...stored, epoch: pulse?.epoch ?? 0 });
  return {
    nowMs: Math.max(nowMs, nats?.atMs ?? 0, lease?.atMs ?? 0, probe?.atMs ?? 0),
    pulse,
    sources: { nats: beatOf(nats), lease: beatOf(lease), probe: beatOf(probe) },
    miss: readMiss(missed),
    past,
  };
}
