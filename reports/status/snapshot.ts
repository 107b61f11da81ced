import { AckPolicy, DeliverPolicy, nanos } from 'nats';
import { Reader } from '../../clients/reader.js';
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
  const consumer = await store.manager.consumers.add(streamName, {
    deliver_policy: DeliverPolicy.All,
    ack_policy: AckPolicy.None,
    inactive_threshold: nanos(10_000),
    mem_storage: true,
    num_replicas: 1,
  });

  const bySubject = new Map<string, Stored>();
  let nowMs = Date.parse(consumer.created);
  let last = { seq: 0, pending: 0 };
  const reader = new Reader(
    store.connection,
    consumer.name,
    new AbortController().signal,
    ({ subject, data }, delivered) => {
      bySubject.set(subject, { seq: delivered.seq, atMs: delivered.atMs, data });
      if (delivered.seq > stream.state.last_seq) nowMs = Math.max(nowMs, delivered.atMs);
      last = delivered;
    },
  );
  const pull = (): Promise<number> => reader.pull({ batch: 20_000, max_bytes: 16 * 1024 * 1024, no_wait: true });
  try {
    while ((await pull()) > 0 && last.pending > 0 && last.seq < stream.state.last_seq);
    // A beat that replaced one not yet read is at the end. Only one more pull, since a busy stream has no end.
    if (last.pending > 0) await pull();
  } finally {
    reader.close();
    await store.manager.consumers.delete(streamName, consumer.name).catch(() => undefined);
  }

  const stored = bySubject.get(pulseSubject);
  const pulse = stored && parsePulse(stored.data);
  return { nowMs, bySubject, pulse: pulse && { ...pulse, seq: stored.seq, atMs: stored.atMs } };
}
