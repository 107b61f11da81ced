import http from 'node:http';
import https, { type RequestOptions } from 'node:https';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { parseProxy, proxyFor, throughProxy } from '../proxy.js';
import type { Target } from './kubeconfig.js';

/** Below the idle limits of common load balancers, which drop a connection without a word. */
const idleSocketMs = 30_000;
const maxIdleSockets = 64;

/** The way to an API server. */
export interface Route {
  options: Pick<RequestOptions, 'checkServerIdentity'> & { agent: http.Agent };
  /** Its host and port. */
  proxy?: string;
}

export async function routeTo({ server, cluster, source }: Target): Promise<Route> {
  // A pod's own API server has a cluster IP, which no proxy outside can reach.
  const proxy = cluster['proxy-url']
    ? parseProxy("The kubeconfig's proxy-url", cluster['proxy-url'])
    : source && proxyFor(server);
  if (proxy) {
    const serverName = cluster['tls-server-name'] || undefined;
    return { options: await throughProxy(server, proxy, { keepAlive: true, serverName }), proxy: proxy.host };
  }
  const { Agent } = server.protocol === 'http:' ? http : https;
  return { options: { agent: new Agent({ keepAlive: true, timeout: idleSocketMs, maxFreeSockets: maxIdleSockets }) } };
}

/** Why a connection failed, if that says nothing of the server's health. */
export function ownTrouble(
  { code = '', message, syscall, statusCode }: NodeJS.ErrnoException & { statusCode?: number },
  socket: Socket | null,
  { proxy }: Route,
): string | undefined {
  const distrust: unknown = (socket as TLSSocket | null)?.authorizationError;
  if (distrust === code) return `its certificate is not trusted: ${message}`;
  if (/alert (unknown ca|[a-z ]*certificate)/.test(message)) return `it refuses the client certificate (${code})`;
  // A proxy's 5xx, though, is its word that the server did not answer.
  if (proxy && (syscall === 'connect' || syscall === 'getaddrinfo' || (statusCode ?? 500) < 500))
    return `no way through the proxy ${proxy}: ${message}. Check the proxy, or add the server to NO_PROXY`;
  return undefined;
}
