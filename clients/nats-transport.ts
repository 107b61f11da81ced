import type { ConnectionOptions as TlsOptions } from 'node:tls';
import { type ConnectionOptions, ErrorCode, type NatsConnection, type ServerInfo } from 'nats';
import { NatsConnectionImpl, setTransportFactory } from 'nats/lib/src/nats-base-client.js';
import { nodeResolveHost, NodeTransport } from 'nats/lib/src/node_transport.js';
import { hasNatsCode } from './nats-errors.js';
import { proxyFor, throughProxy } from './proxy.js';

/** The ways to a NATS server: TCP, with TLS after the server's greeting or before it, and WebSocket. */

class TcpTransport extends NodeTransport {
  /** Behind a proxy that ends TLS the server offers none, and the library would refuse a link that is encrypted. */
  override async peekInfo(): Promise<ServerInfo> {
    const info = await super.peekInfo();
    return this.isEncrypted() ? { ...info, tls_available: true } : info;
  }

  /** The library leaves the socket of an attempt that timed out open. */
  override close(error?: Error): Promise<void> {
    if (!this.connected) (this.socket as this['socket'] | undefined)?.destroy();
    return super.close(error);
  }
}

/** With `tlsFirst` undefined, TLS goes first if the server sends no greeting without it. */
export async function overTcp(
  options: ConnectionOptions,
  tls: (() => TlsOptions) | undefined,
  tlsFirst: boolean | undefined,
): Promise<NatsConnection> {
  function attempt(handshakeFirst: boolean): Promise<NatsConnection> {
    setTransportFactory({ factory: () => new TcpTransport(), dnsResolveFn: nodeResolveHost });
    if (!tls) return NatsConnectionImpl.connect(options);
    const current = {
      handshakeFirst,
      checkServerIdentity: tls().checkServerIdentity,
      get ca() {
        return tls().ca as string;
      },
      get cert() {
        return tls().cert as string;
      },
      get key() {
        return tls().key as string;
      },
    };
    return NatsConnectionImpl.connect({ ...options, tls: current });
  }

  try {
    return await attempt(tlsFirst ?? false);
  } catch (silence) {
    if (!tls || tlsFirst !== undefined || !hasNatsCode(silence, ErrorCode.Timeout)) throw silence;
    return attempt(true).catch((error: unknown) => {
      throw isGreeting(error) ? silence : error;
    });
  }
}

/** What OpenSSL makes of a server that speaks before TLS has begun. */
export const isGreeting = (error: unknown): boolean =>
  /^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/.test(String((error as NodeJS.ErrnoException).code));

/** It heeds HTTPS_PROXY, as a site that allows only HTTPS may demand. The libraries are loaded only for this. */
export async function overWebSocket(
  options: ConnectionOptions,
  tls: (() => TlsOptions) | undefined,
): Promise<NatsConnection> {
  const [{ connect }, { WebSocket }] = await Promise.all([import('nats.ws'), import('ws')]);
  const routes = new Map<string, object>();
  for (const server of options.servers as string[]) {
    const url = new URL(server.replace(/^wss?:/, tls ? 'https:' : 'http:'));
    const proxy = proxyFor(url);
    if (proxy) routes.set(url.hostname, await throughProxy(url, proxy));
  }
  const wsFactory = (server: string): Promise<unknown> => {
    const url = new URL(tls ? server.replace(/^ws:/, 'wss:') : server);
    const how = {
      ...routes.get(url.hostname),
      ...tls?.(),
      handshakeTimeout: options.timeout,
      perMessageDeflate: false,
    };
    return Promise.resolve({ socket: new WebSocket(url, how), encrypted: tls !== undefined });
  };
  // The addresses that the servers advertise lie behind the front door.
  return connect({ ...options, wsFactory, ignoreClusterUpdates: true } as object);
}
