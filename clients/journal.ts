import { AckPolicy, DeliverPolicy, DiscardPolicy, nanos, NatsError, StorageType, type StreamInfo } from 'nats';
import {
  journalLimits,
  type JournalRecord,
  journalStream,
  journalSubjects,
  parseRecord,
  subjectOf,
} from '../domain/journal/records.js';
import type { Store } from './store.js';

export interface Written {
  /** Undefined when this release cannot read it. */
  record?: JournalRecord;
  seq: number;
  writtenMs: number;
}

const noStream = 10059;
/** Hosted accounts refuse larger batches. */
const batch = 500;
const batchWithinMs = 5_000;

/** The journal's stream, beside the beat store and on its connection. */
export class JournalStream {
  constructor(private readonly store: Store) {}

  /** Undefined where no hub has made it. */
  info(): Promise<StreamInfo | undefined> {
    return this.store.manager.streams.info(journalStream).catch((error: unknown) => {
      if (error instanceof NatsError && error.api_error?.err_code === noStream) return undefined;
      throw error;
    });
  }

  /** Creates the stream if it is missing, with as many copies as the beat store has. Only its age is ever changed. */
  async ensure(ageMs: number): Promise<StreamInfo> {
    const { manager } = this.store;
    const found = await this.info();
    if (found?.config.max_age === nanos(ageMs)) return found;
    if (found) return manager.streams.update(journalStream, { max_age: nanos(ageMs) });

    const beats = await this.store.streamInfo();
    if (!beats) throw new Error('the beat store comes first, and is not there yet');
    const { num_replicas: copies, placement } = beats.config;
    return manager.streams.add({
      name: journalStream,
      description: 'rollcall: what has happened, for reports. It decides nothing',
      subjects: [journalSubjects.all],
      storage: StorageType.File,
      discard: DiscardPolicy.Old,
      max_age: nanos(ageMs),
      max_bytes: await this.affordableBytes(copies),
      num_replicas: copies,
      placement,
    });
  }

  /** The beat store shares the account's storage, and must never run out of it. */
  private async affordableBytes(copies: number): Promise<number> {
    const account = await this.store.manager.getAccountInfo();
    const tier = Object.entries(account.tiers ?? {}).find(([name]) => name === `R${copies}`)?.[1];
    const { max_storage: storage, storage_max_stream_bytes: perStream } = (tier ?? account).limits;
    return Math.floor(Math.min(journalLimits.bytes, ...[storage / copies / 4, perStream].filter((each) => each > 0)));
  }

  async append(record: JournalRecord): Promise<number> {
    const { seq } = await this.store.manager.jetstream().publish(subjectOf(record), JSON.stringify(record));
    return seq;
  }

  /** What is there now: all of it, or the last message of each subject. `nowMs` is the server's time. */
  async read(subjects: string, which: 'all' | 'last'): Promise<{ written: Written[]; nowMs: number }> {
    const { manager } = this.store;
    const made = await manager.consumers.add(journalStream, {
      deliver_policy: which === 'last' ? DeliverPolicy.LastPerSubject : DeliverPolicy.All,
      filter_subject: subjects,
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(30_000),
      mem_storage: true,
      num_replicas: 1,
    });
    const written: Written[] = [];
    try {
      const consumer = await manager.jetstream().consumers.get(journalStream, made.name);
      for (let left = made.num_pending; left > 0;) {
        const before = written.length;
        for await (const { data, info } of await consumer.fetch({
          max_messages: Math.min(batch, left),
          expires: batchWithinMs,
        })) {
          if (info.deliverySequence !== written.length + 1)
            throw new Error('a record of the journal was lost on the way');
          written.push({ record: parseRecord(data), seq: info.streamSequence, writtenMs: info.timestampNanos / 1e6 });
          left = Math.min(left - 1, info.pending);
        }
        // Records may pass their age while they are read.
        if (written.length === before && (left = (await consumer.info()).num_pending) > 0)
          throw new Error('the server stopped sending the journal');
      }
    } finally {
      await manager.consumers.delete(journalStream, made.name).catch(() => undefined);
    }
    return { written, nowMs: Date.parse(made.created) };
  }
}
