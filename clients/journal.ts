import { DeliverPolicy, DiscardPolicy, nanos, StorageType, type StreamInfo } from 'nats';
import {
  journalLimits,
  type JournalRecord,
  journalStream,
  journalSubjects,
  parseRecord,
  subjectOf,
} from '../domain/journal/records.js';
import { openFeed } from './feed.js';
import { hasApiCode } from './nats-errors.js';
import type { Store } from './store.js';
import { addStream } from './streams.js';

export interface Written {
  /** Undefined when this release cannot read it. */
  record?: JournalRecord;
  seq: number;
  writtenMs: number;
}

/** The journal's stream, beside the beat store and on its connection. */
export class JournalStream {
  constructor(private readonly store: Store) {}

  /** Undefined where no hub has made it. */
  info(): Promise<StreamInfo | undefined> {
    return this.store.manager.streams.info(journalStream).catch((error: unknown) => {
      if (hasApiCode(error, 'noStream')) return undefined;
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
    const config = {
      name: journalStream,
      description: 'rollcall: what has happened, for reports. It decides nothing',
      subjects: [journalSubjects.all],
      storage: StorageType.File,
      discard: DiscardPolicy.Old,
      max_age: nanos(ageMs),
      max_bytes: journalLimits.bytes,
      placement,
    };
    return addStream(manager, config, copies);
  }

  async append(record: JournalRecord): Promise<number> {
    const { seq } = await this.store.manager.jetstream().publish(subjectOf(record), JSON.stringify(record));
    return seq;
  }

  /** What is there now: all of it, or the last message of each subject. `nowMs` is the server's time. */
  async read(subjects: string, which: 'all' | 'last'): Promise<{ written: Written[]; nowMs: number }> {
    const selection = {
      deliver_policy: which === 'last' ? DeliverPolicy.LastPerSubject : DeliverPolicy.All,
      filter_subject: subjects,
    };
    const written: Written[] = [];
    const feed = await openFeed(this.store, journalStream, selection, ({ data }, { seq, atMs }) => {
      written.push({ record: parseRecord(data), seq, writtenMs: atMs });
    });
    const { num_pending: count, created } = feed.consumer;
    try {
      // Records may pass their age while they are read.
      while (written.length < count && (await feed.readWaiting()) > 0);
    } finally {
      await feed.close();
    }
    return { written, nowMs: Date.parse(created) };
  }
}
