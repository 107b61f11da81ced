import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { freePort, LOOPBACK, releasePorts } from './ports.js';

export interface Proxy {
  port: number;
  /** Closes every connection, and resets new ones as they arrive. */
  cut(): void;
  /** The open connections go silent for good, as when a NAT forgets them. New ones work. */
  swallow(): void;
  /** Every connection, open or new, goes silent. What was sent meanwhile arrives on `heal()`. */
  stall(): void;
  /** Ends a cut or a stall. */
  heal(): void;
  stop(): Promise<void>;
}

/** One proxied connection. While it is held, neither end hears anything, not even that the other has closed. */
class Link {
  readonly #sockets: Socket[];
  readonly #late: (() => void)[] = [];
  #state: 'flowing' | 'held' | 'swallowed' = 'flowing';

  constructor(client: Socket, server: Socket, onClosed: () => void) {
    this.#sockets = [client, server];
    this.#forward(client, server);
    this.#forward(server, client);
    for (const socket of this.#sockets) socket.on('close', () => client.closed && server.closed && onClosed());
  }

  hold(): void {
    if (this.#state === 'flowing') this.#state = 'held';
  }

  release(): void {
    if (this.#state !== 'held') return;
    this.#state = 'flowing';
    for (const step of this.#late.splice(0)) step();
  }

  swallow(): void {
    this.#state = 'swallowed';
    this.#late.length = 0;
    for (const socket of this.#sockets) socket.resume();
  }

  destroy(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  #pass(step: () => void): void {
    if (this.#state === 'flowing') step();
    else if (this.#state === 'held') this.#late.push(step);
  }

  #forward(from: Socket, to: Socket): void {
    from.on('data', (chunk) => {
      // One chunk at a time, so that a stall backs up into the sender and not into this process's memory.
      if (this.#state !== 'swallowed') from.pause();
      this.#pass(() => to.write(chunk, () => from.resume()));
    });
    from.on('end', () => this.#pass(() => to.end()));
    from.on('error', () => this.#pass(() => to.destroySoon()));
  }
}

/** A loopback TCP proxy that can fail the ways a network does. */
export async function startProxy(targetPort: number): Promise<Proxy> {
  const links = new Set<Link>();
  const socketOptions = { allowHalfOpen: true, noDelay: true };
  let mode: 'open' | 'cut' | 'stalled' = 'open';

  const listener = createServer(socketOptions, (client) => {
    if (mode === 'cut') return void client.on('error', () => {}).resetAndDestroy();
    const server = connect({ ...socketOptions, host: LOOPBACK, port: targetPort });
    const link: Link = new Link(client, server, () => links.delete(link));
    links.add(link);
    if (mode === 'stalled') link.hold();
  });
  const port = await freePort();
  await once(listener.listen(port, LOOPBACK), 'listening');

  const cut = (): void => {
    mode = 'cut';
    for (const link of links) link.destroy();
  };
  return {
    port,
    cut,
    swallow: () => links.forEach((link) => link.swallow()),
    stall() {
      mode = 'stalled';
      for (const link of links) link.hold();
    },
    heal() {
      mode = 'open';
      for (const link of links) link.release();
    },
    async stop() {
      if (!listener.listening) return;
      cut();
      await once(listener.close(), 'close');
      releasePorts([port]);
    },
  };
}
