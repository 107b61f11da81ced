import {
  AckPolicy,
  DeliverPolicy,
  DiscardPolicy,
  ErrorCode,
  type JetStreamClient,
  type JetStreamManager,
  nanos,
  type NatsConnection,
  NatsError,
  StorageType,
  type StreamInfo,
} from 'nats';
import { probeSubject, pulseSubject, streamName, streamSubjects } from '../domain/protocol/names.js';
import { parsePulse } from '../domain/protocol/wire.js';
import type { Pulse, StoredPulse } from '../domain/relay/pulse.js';
import { onReconnect } from './nats.js';
import { type Delivered, Reader } from './reader.js';
import { Misconfigured } from './waiting.js';

export interface Stored {
  seq: number;
  atMs: number;
  data: Uint8Array;
}

/** Each subject's last message, and then every new one, in order. A call throws if any may have been lost. */
export interface Feed {
  /** Reads what is waiting, up to a batch, and returns the number of messages. */
  readWaiting(): Promise<number>;
  /** Reads the next message, if one comes in time. */
  readNext(withinMs: number): Promise<unknown>;
  close(): void;
}

export type OnMessage = (message: { subject: string; data: Uint8Array }, delivered: Delivered) => void;

/** All that the core of a hub asks of NATS. */
export type BeatStore = Pick<
  Store,
  'ensure' | 'last' | 'lastPulse' | 'readStoreTime' | 'put' | 'putPulse' | 'remove' | 'openFeed' | 'onReconnect'
>;

const batch = { batch: 10_000, max_bytes: 16 * 1024 * 1024 };
const timeoutMs = 2_000;
const codes = { noMessage: 10037, noStream: 10059, wrongSequence: 10071, notForAccount: 10039 };
const hasCode = (error: unknown, code: number): boolean =>
  error instanceof NatsError && error.api_error?.err_code === code;

/** The beat store: one stream that keeps the last message of each subject, stamped by the server's clock. */
export class Store {
  private readonly js: JetStreamClient;
  private probing?: Promise<unknown>;
  private nextProbe?: Promise<Stored>;

  private constructor(
    readonly connection: NatsConnection,
    readonly manager: JetStreamManager,
  ) {
    this.js = connection.jetstream({ timeout: timeoutMs });
  }

  static async open(connection: NatsConnection): Promise<Store> {
    try {
      return new Store(connection, await connection.jetstreamManager({ timeout: timeoutMs }));
    } catch (cause) {
      const noAnswer = cause instanceof NatsError && cause.code === (ErrorCode.NoResponders as string);
      if ((noAnswer && !connection.info?.jetstream) || hasCode(cause, codes.notForAccount)) {
        throw new Misconfigured(
          'JetStream is not enabled on this NATS server or account. Start nats-server with -js.',
          { cause },
        );
      }
      throw cause;
    }
  }

  /** Undefined where no hub has made the stream. */
  streamInfo(): Promise<StreamInfo | undefined> {
    return this.manager.streams.info(streamName).catch((error: unknown) => {
      if (hasCode(error, codes.noStream)) return undefined;
      throw error;
    });
  }

  /** Creates the stream if it is missing, and returns its epoch. */
  async ensure(replicas: number | 'auto'): Promise<number> {
    const info =
      (await this.streamInfo()) ??
      (await this.manager.streams.add({
        name: streamName,
        description: 'rollcall: the last beat of each cluster, and the pulse',
        subjects: streamSubjects,
        storage: StorageType.File,
        max_msgs_per_subject: 1,
        discard: DiscardPolicy.Old,
        // A direct read may be answered by a replica that lags.
        allow_direct: false,
        num_replicas: replicas !== 'auto' ? replicas : (this.connection.info?.connect_urls?.length ?? 0) >= 3 ? 3 : 1,
      }));
    const { subjects, max_msgs_per_subject: perSubject, max_age: maxAge, max_msgs: maxCount } = info.config;
    if (
      streamSubjects.some((subject) => !subjects.includes(subject)) ||
      perSubject !== 1 ||
      maxAge > 0 ||
      maxCount > 0
    ) {
      const wanted = `the subjects ${streamSubjects.join(' and ')}, one message a subject, and no limit on age or count`;
      throw new Misconfigured(
        `The stream ${streamName} must have ${wanted}. Correct it, or delete it and the hub makes a new one.`,
      );
    }
    return Date.parse(info.created);
  }

  /** A subject's last message, from the stream's leader. Undefined only when the leader says that there is none. */
  async last(subject: string): Promise<Stored | undefined> {
    try {
      const { seq, time, data } = await this.manager.streams.getMessage(streamName, { last_by_subj: subject });
      return { seq, atMs: time.getTime(), data };
    } catch (error) {
      if (hasCode(error, codes.noMessage)) return undefined;
      throw error;
    }
  }

  async lastPulse(): Promise<StoredPulse | undefined> {
    const stored = await this.last(pulseSubject);
    const pulse = stored && parsePulse(stored.data);
    return pulse && { ...pulse, seq: stored.seq, atMs: stored.atMs };
  }

  /** The present store time. Callers that come while a probe is under way share the next one, never that one. */
  readStoreTime(): Promise<Stored> {
    this.nextProbe ??= (async () => {
      await this.probing;
      this.nextProbe = undefined;
      const probe = this.put(probeSubject, '').then(() => this.last(probeSubject));
      this.probing = probe.catch(() => undefined);
      const stored = await probe;
      if (!stored) throw new Error('the beat store lost a probe that it had just stored');
      return stored;
    })();
    return this.nextProbe;
  }

  async put(subject: string, body: string): Promise<void> {
    await this.js.publish(subject, body);
  }

  /** False when the last pulse is no longer the one at `lastSeq`. */
  async putPulse(pulse: Pulse, lastSeq: number): Promise<boolean> {
    try {
      await this.js.publish(pulseSubject, JSON.stringify(pulse), { expect: { lastSubjectSequence: lastSeq } });
      return true;
    } catch (error) {
      if (hasCode(error, codes.wrongSequence)) return false;
      throw error;
    }
  }

  /** A read that is under way ends when `signal` aborts. */
  async openFeed(signal: AbortSignal, onMessage: OnMessage): Promise<Feed> {
    const { connection, manager } = this;
    const { name } = await manager.consumers.add(streamName, {
      deliver_policy: DeliverPolicy.LastPerSubject,
      filter_subject: 'rollcall.v1.>',
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(10_000),
      mem_storage: true,
      num_replicas: 1,
    });
    const reader = new Reader(connection, name, signal, onMessage);
    return {
      readWaiting: () => reader.pull({ ...batch, no_wait: true }),
      readNext: (withinMs) => reader.pull({ batch: 1, expires: nanos(withinMs) }),
      close() {
        reader.close();
        if (!connection.isClosed()) void manager.consumers.delete(streamName, name).catch(() => undefined);
      },
    };
  }

  onReconnect(listener: () => void): void {
    onReconnect(this.connection, listener);
  }

  /** By sequence, so that a newer message on the same subject is safe. */
  async remove(seq: number): Promise<void> {
    await this.manager.streams.deleteMessage(streamName, seq, false).catch((error: unknown) => {
      if (!(error instanceof NatsError && error.api_error)) throw error;
    });
  }
}
