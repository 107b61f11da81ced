import {
  DeliverPolicy,
  ErrorCode,
  type JetStreamClient,
  type JetStreamManager,
  type JetStreamPublishOptions,
  type NatsConnection,
  type StreamInfo,
} from 'nats';
import { timeSubject, pulseSubject, streamName } from '../domain/protocol/names.js';
import { parsePulse } from '../domain/protocol/wire.js';
import type { Pulse, StoredPulse } from '../domain/relay/pulse.js';
import { type Feed, type OnMessage, openFeed } from './feed.js';
import { asNatsError, hasApiCode, hasNatsCode } from './nats-errors.js';
import { Mover } from './nats-mover.js';
import { type NatsSettings, onReconnect, reconnected } from './nats.js';
import { checkStoreConfig, storeConfig } from './store-config.js';
import { addStream, type Replicas } from './streams.js';
import { Misconfigured } from './waiting.js';

export type { Feed, OnMessage };

export interface Stored {
  seq: number;
  atMs: number;
  data: Uint8Array;
}

export interface StoreSettings extends NatsSettings {
  /** The JetStream domain that holds the store, if the server's own does not. */
  natsDomain?: string;
}

/** The stream, the account or the server has no room for another message. */
export class StoreFull extends Error {
  override readonly name = 'StoreFull';
}

/** All that the core of a hub asks of NATS. */
export type BeatStore = Pick<
  Store,
  | 'ensure'
  | 'last'
  | 'lastPulse'
  | 'readStoreTime'
  | 'put'
  | 'putPulse'
  | 'isFull'
  | 'remove'
  | 'openFeed'
  | 'onReconnect'
>;

const timeoutMs = 2_000;
const fullForMs = 3_000;
/** A flooded server drops what its queue cannot take, and says so at once. */
const busyAttempts = 20;
/** Nodes that are tried before opening the store fails. */
const nodesToTry = 3;

/** The beat store: one stream that keeps the last message of each subject, stamped by the server's clock. */
export class Store {
  private readonly js: JetStreamClient;
  private readonly mover: Mover;
  private fullAtMs = -Infinity;
  private reading?: Promise<unknown>;
  private nextReading?: Promise<Stored>;

  private constructor(
    readonly connection: NatsConnection,
    readonly manager: JetStreamManager,
  ) {
    this.js = manager.jetstream();
    // The patience outlasts an election, and a single slow answer.
    this.mover = new Mover(connection, { patienceMs: timeoutMs, longestPauseMs: () => 4_000 });
  }

  /** It leaves a node that gives no service, up to `nodes` in all. */
  static async open(connection: NatsConnection, settings?: StoreSettings, nodes = nodesToTry): Promise<Store> {
    const domain = settings?.natsDomain;
    try {
      return new Store(connection, await connection.jetstreamManager({ timeout: timeoutMs, domain }));
    } catch (cause) {
      const unanswered = hasNatsCode(cause, ErrorCode.NoResponders);
      const disabled = hasApiCode(cause, 'notForAccount') || (unanswered && !domain && !connection.info?.jetstream);
      if (nodes > 1 && (await reconnected(connection))) return Store.open(connection, settings, nodes - 1);
      if (disabled) {
        const remedy = 'Start nats-server with -js. On a leaf node, set natsDomain to the JetStream domain upstream.';
        throw new Misconfigured(`JetStream is not enabled on this NATS server or account. ${remedy}`, { cause });
      }
      if (!unanswered || !domain) throw cause;
      throw new Error(`no JetStream answers in the domain ${domain}: check natsDomain, and the leaf node's link`, {
        cause,
      });
    }
  }

  /** Undefined where no hub has made the stream. */
  streamInfo(): Promise<StreamInfo | undefined> {
    return this.manager.streams.info(streamName).catch((error: unknown) => {
      if (hasApiCode(error, 'noStream')) return undefined;
      throw error;
    });
  }

  /** Creates the stream if it is missing, and returns its epoch. */
  async ensure(replicas: Replicas): Promise<number> {
    const info = await this.needed(
      this.streamInfo().then((found) => found ?? addStream(this.manager, storeConfig, replicas)),
    );
    const fault = checkStoreConfig(info.config);
    if (fault !== undefined) throw new Misconfigured(fault);
    return Date.parse(info.created);
  }

  /** A subject's last message, from the stream's leader. Undefined only when the leader says that there is none. */
  async last(subject: string): Promise<Stored | undefined> {
    try {
      const { seq, time, data } = await this.manager.streams.getMessage(streamName, { last_by_subj: subject });
      return { seq, atMs: time.getTime(), data };
    } catch (error) {
      if (hasApiCode(error, 'noMessage')) return undefined;
      throw error;
    }
  }

  async lastPulse(): Promise<StoredPulse | undefined> {
    const stored = await this.last(pulseSubject);
    const pulse = stored && parsePulse(stored.data);
    return pulse && { ...pulse, seq: stored.seq, atMs: stored.atMs };
  }

  /** The present store time. Callers that come while a reading is under way share the next one, never that one. */
  readStoreTime(): Promise<Stored> {
    this.nextReading ??= (async () => {
      await this.reading;
      this.nextReading = undefined;
      const reading = this.put(timeSubject, '').then(() => this.last(timeSubject));
      this.reading = reading.catch(() => undefined);
      const stored = await this.needed(reading);
      this.mover.served();
      if (!stored) throw new Error('the beat store lost a message that it had just stored');
      return stored;
    })();
    return this.nextReading;
  }

  put(subject: string, body: string): Promise<void> {
    return this.publish(subject, body, busyAttempts);
  }

  /** Whether a write was refused for want of room a moment ago. */
  isFull(): boolean {
    return performance.now() - this.fullAtMs < fullForMs;
  }

  /** False when the last pulse is no longer the one at `lastSeq`. */
  async putPulse(pulse: Pulse, lastSeq: number): Promise<boolean> {
    try {
      // One attempt, since the pulse stands for beats: if the store drops most of those, the hub must not claim to hear.
      await this.publish(pulseSubject, JSON.stringify(pulse), 1, { expect: { lastSubjectSequence: lastSeq } });
      return true;
    } catch (error) {
      if (hasApiCode(error, 'wrongSequence')) return false;
      throw error;
    }
  }

  /** Each subject's last message, and then every new one. A read that is under way ends when `signal` aborts. */
  openFeed(signal: AbortSignal, onMessage: OnMessage): Promise<Feed> {
    // The stream holds nothing else. With a filter, a current server sends nothing for seconds during a flood.
    return this.needed(openFeed(this, streamName, { deliver_policy: DeliverPolicy.All }, onMessage, signal));
  }

  onReconnect(listener: () => void): void {
    onReconnect(this.connection, listener);
  }

  /** By sequence, so that a newer message on the same subject is safe. */
  async remove(seq: number): Promise<void> {
    await this.manager.streams.deleteMessage(streamName, seq, false).catch((error: unknown) => {
      if (!asNatsError(error)?.api_error) throw error;
    });
  }

  private async publish(
    subject: string,
    body: string,
    attempts: number,
    options?: Partial<JetStreamPublishOptions>,
  ): Promise<void> {
    try {
      await this.js.publish(subject, body, options);
    } catch (cause) {
      if (attempts > 1 && hasApiCode(cause, 'tooBusy')) return this.publish(subject, body, attempts - 1, options);
      const full =
        hasApiCode(cause, 'accountFull', 'insufficientResources') ||
        (hasApiCode(cause, 'storeFailed') && /maximum bytes/.test(asNatsError(cause)?.api_error?.description ?? ''));
      if (!full) throw cause;
      this.fullAtMs = performance.now();
      throw new StoreFull('the beat store is full', { cause });
    }
  }

  /** A step without which a replica cannot follow the store. While those fail, the connection moves from node to node. */
  private needed<T>(step: Promise<T>): Promise<T> {
    return step.catch((error: unknown) => {
      if (!(error instanceof Misconfigured || error instanceof StoreFull)) this.mover.failed();
      throw error;
    });
  }
}
