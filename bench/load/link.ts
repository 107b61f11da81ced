import { createInbox, type Msg, type NatsConnection, type Payload, type RequestOptions } from 'nats';

interface Waiting {
  untilMs: number;
  resolve(reply: Msg): void;
  reject(error: Error): void;
}

/**
 * A connection as the many agents that share it see it. One agent's late ack does not make the others reconnect. A
 * request is the same on the wire as the library's, without its timer and its token for each. With `gatherMs`,
 * requests leave together that often, which saves system calls.
 */
export function share(connection: NatsConnection, gatherMs: number): NatsConnection {
  const inbox = `${createInbox()}.`;
  const waiting = new Map<number, Waiting>();
  const gathered: (() => void)[] = [];
  let lastId = 0;

  connection.subscribe(`${inbox}*`, {
    callback(error, reply) {
      if (error) throw error;
      const id = Number(reply.subject.slice(inbox.length));
      waiting.get(id)?.resolve(reply);
      waiting.delete(id);
    },
  });
  setInterval(() => {
    const nowMs = performance.now();
    for (const [id, request] of waiting)
      if (request.untilMs <= nowMs && waiting.delete(id)) request.reject(new Error('no reply in time'));
  }, 250);
  if (gatherMs > 0) setInterval(() => gathered.splice(0).forEach((send) => send()), gatherMs);

  const link: Pick<NatsConnection, 'request' | 'publish' | 'subscribe' | 'reconnect' | 'status'> = {
    request: (subject: string, body?: Payload, { timeout }: RequestOptions = { timeout: 1_000 }) =>
      new Promise((resolve, reject) => {
        const id = ++lastId;
        waiting.set(id, { untilMs: performance.now() + timeout, resolve, reject });
        const send = (): void => connection.publish(subject, body, { reply: inbox + id });
        if (gatherMs > 0) gathered.push(send);
        else send();
      }),
    publish: connection.publish.bind(connection),
    subscribe: connection.subscribe.bind(connection),
    reconnect: () => Promise.resolve(),
    async *status() {},
  };
  return link as NatsConnection;
}
