import { createInbox, type Msg, type NatsConnection } from 'nats';

const answerWithinMs = 2_000;

export interface Delivered {
  seq: number;
  atMs: number;
  pending: number;
}

/**
 * Pulls from one consumer, one request at a time. The NATS client's `fetch` and `consume` cannot ask for just what is
 * waiting, so they wake for each message: at 1,000 a second that costs about 50 µs of CPU each, against 8 µs here.
 * Asking the consumer first how many wait brings `fetch` to 12 µs, but when its time is up it ends without an error,
 * even if the server has stalled or most of the batch is still on the way.
 */
export class Reader {
  private readonly inbox = createInbox();
  private readonly subscription;
  private delivered = 0;
  private request?: { left: number; count: number; timer: NodeJS.Timeout; end(error?: Error): void };

  constructor(
    private readonly connection: NatsConnection,
    /** Where the consumer takes its requests. */
    private readonly subject: string,
    signal: AbortSignal | undefined,
    private readonly onMessage: (message: Msg, delivered: Delivered) => void,
  ) {
    this.subscription = connection.subscribe(this.inbox, {
      callback: (error, message) => (error ? this.request?.end(error) : this.receive(message)),
    });
    signal?.addEventListener('abort', () => this.request?.end());
  }

  /** Resolves with the number of messages, once the server has sent all that it will. */
  pull(options: { batch: number; max_bytes?: number; no_wait?: boolean; expires?: number }): Promise<number> {
    return new Promise((resolve, reject) => {
      const end = (error?: Error): void => {
        clearTimeout(request.timer);
        this.request = undefined;
        if (error) reject(error);
        else resolve(request.count);
      };
      const timer = setTimeout(() => end(new Error('the server stopped answering')), answerWithinMs);
      const request = (this.request = { left: options.batch, count: 0, timer, end });
      this.connection.publish(this.subject, JSON.stringify(options), { reply: this.inbox });
    });
  }

  close(): void {
    this.request?.end();
    this.subscription.unsubscribe();
  }

  private receive(message: Msg): void {
    const { request } = this;
    if (!message.reply) {
      const { code = 0, description = '' } = message.headers ?? {};
      const over = code === 404 || code === 408 || (code === 409 && /MaxBytes|Batch Completed/.test(description));
      return request?.end(over ? undefined : new Error(`the server ended the consumer: ${code} ${description}`));
    }
    // $JS.ACK.<stream>.<consumer>.<deliveries>.<stream seq>.<consumer seq>.<time>.<pending>, or with a domain and an
    // account after ACK.
    const tokens = message.reply.split('.');
    const [seq = '', count = '', time = '', pending = ''] = tokens.slice(tokens.length === 9 ? 5 : 7);
    if (Number(count) !== ++this.delivered) {
      this.delivered = NaN;
      return request?.end(new Error('a message was lost on the way'));
    }
    this.onMessage(message, { seq: Number(seq), atMs: Number(time.slice(0, -6)), pending: Number(pending) });
    if (!request) return;
    request.count += 1;
    if (--request.left === 0) request.end();
    else if (request.count % 100 === 1) request.timer.refresh();
  }
}
