import { DeliverPolicy } from 'nats';
import { openFeed } from '../../clients/feed.js';
import type { Store, Stored } from '../../clients/store.js';
import { pulseSubject, streamName } from '../../domain/protocol/names.js';
import { parsePulse } from '../../domain/protocol/wire.js';
import type { StoredPulse } from '../../domain/relay/pulse.js';

/** The whole beat store at one moment. */
export interface Snapshot {
  nowMs: number;
  pulse?: StoredPulse;
  bySubject: Map<string, Stored>;
}

/** Reads the stream in bulk, and writes nothing to it. Undefined when there is no stream. */
export async function readSnapshot(store: Store): Promise<Snapshot | undefined> {
  const stream = await store.streamInfo();
  if (!stream) return undefined;
  const bySubject = new Map<string, Stored>();
  let newestMs = 0;
  let last = { seq: 0, pending: 0 };
  const feed = await openFeed(
    store,
    streamName,
    { deliver_policy: DeliverPolicy.All },
    ({ subject, data }, delivered) => {
      bySubject.set(subject, { seq: delivered.seq, atMs: delivered.atMs, data });
      if (delivered.seq > stream.state.last_seq) newestMs = Math.max(newestMs, delivered.atMs);
      last = delivered;
    },
  );
  try {
    while ((await feed.readWaiting()) > 0 && last.pending > 0 && last.seq < stream.state.last_seq);
    // A beat that replaced one not yet read is at the end. Only one more batch, since a busy stream has no end.
    if (last.pending > 0) await feed.readWaiting();
  } finally {
    await feed.close();
  }

  const nowMs = Math.max(Date.parse(feed.consumer.created), newestMs);
  const stored = bySubject.get(pulseSubject);
  const pulse = stored && parsePulse(stored.data);
  return { nowMs, bySubject, pulse: pulse && { ...pulse, seq: stored.seq, atMs: stored.atMs } };
}
