import {
  AckPolicy,
  type ConsumerConfig,
  type ConsumerInfo,
  type JetStreamManager,
  nanos,
  type NatsConnection,
} from 'nats';
import { hasApiCode } from './nats-errors.js';
import { type Delivered, Reader } from './reader.js';

/** A stream's messages, in order. A call throws if any may have been lost. */
export interface Feed {
  /** Reads what is waiting, up to a batch, and returns the number of messages. */
  readWaiting(): Promise<number>;
  /** Reads the next message, if one comes in time. */
  readNext(withinMs: number): Promise<unknown>;
  close(): unknown;
}

export type OnMessage = (message: { subject: string; data: Uint8Array }, delivered: Delivered) => void;

type Selection = Pick<ConsumerConfig, 'deliver_policy' | 'filter_subject'>;

const batch = { messages: 10_000, bytes: 16 * 1024 * 1024 };

/** One copy costs the least. An account whose tiers do not allow that gets as many as the stream has. */
function addConsumer(manager: JetStreamManager, stream: string, selection: Selection): Promise<ConsumerInfo> {
  const add = (copies: number): Promise<ConsumerInfo> =>
    manager.consumers.add(stream, {
      ...selection,
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(10_000),
      mem_storage: true,
      num_replicas: copies,
    });
  return add(1).catch(async (error: unknown) => {
    if (hasApiCode(error, 'noTier')) return add((await manager.streams.info(stream)).config.num_replicas);
    throw error;
  });
}

/** A read that is under way ends when `signal` aborts. `consumer` is as it was made. */
export async function openFeed(
  { connection, manager }: { connection: NatsConnection; manager: JetStreamManager },
  stream: string,
  selection: Selection,
  onMessage: OnMessage,
  signal?: AbortSignal,
): Promise<Feed & { consumer: ConsumerInfo }> {
  const consumer = await addConsumer(manager, stream, selection);
  const subject = `${manager.getOptions().apiPrefix}.CONSUMER.MSG.NEXT.${stream}.${consumer.name}`;
  const reader = new Reader(connection, subject, signal, onMessage);
  // The server may allow smaller requests than a batch.
  const atOnce = Math.min(batch.messages, consumer.config.max_batch || Infinity);
  return {
    consumer,
    async readWaiting() {
      for (let count = 0; ;) {
        const read = await reader.pull({ batch: atOnce, max_bytes: batch.bytes, no_wait: true });
        count += read;
        if (read < atOnce || count >= batch.messages) return count;
      }
    },
    readNext: (withinMs) => reader.pull({ batch: 1, expires: nanos(withinMs) }),
    async close() {
      reader.close();
      if (!connection.isClosed()) await manager.consumers.delete(stream, consumer.name).catch(() => undefined);
    },
  };
}
