import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import type { ClientRequest, IncomingMessage } from 'node:http';
import { Agent, type RequestOptions, request } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { checkServerIdentity, createSecureContext, type TLSSocket } from 'node:tls';
import { livezOf, mayConnectTo } from '../domain/eviction/address.js';
import { replyTo } from '../domain/eviction/witnesses.js';
import type { Reply } from '../domain/liveness/standing.js';
import type { Outcome } from '../domain/probes/beats.js';
import { limits } from '../domain/protocol/limits.js';
import { formatDuration } from '../domain/text/duration.js';
import { hostOf, parseProxy, throughProxy } from './proxy.js';

/** What the hub asks an API server with. None of it may be shown, logged or stored. */
export interface Access {
  token?: string;
  /** As `user:password`. */
  basic?: string;
  cert?: string;
  key?: string;
  /** The name in the server's certificate, if it is not the URL's. */
  serverName?: string;
  proxy?: string;
}

/** A cluster's API server, and the only authority that may vouch for it. */
export interface ApiServer extends Access {
  url: string;
  ca: string;
}

export type AskServer = (server: ApiServer) => Promise<Omit<Reply, 'id'>>;

/** Asks once, on a connection of its own. */
export const askServer: AskServer = async (server) => {
  const line = new Line(server);
  const { says, detail } = await line.ask(limits.questionMs).finally(() => line.close());
  return { says, detail };
};

/** The hub's own want of something says nothing about the cluster. */
const ownTrouble = ['EMFILE', 'ENFILE', 'ENOMEM', 'ENOBUFS'];
const noWayOut = ['ENETUNREACH', 'ENETDOWN', 'EADDRNOTAVAIL', 'EPERM', 'EACCES'];
/** A longer body is not worth reading to keep its connection. */
const mostBodyBytes = 16 * 1024;

const unasked = (detail: string): Outcome => ({ says: 'unasked', detail });
const unusable = unasked('its credentials cannot be used');

/** The way to one API server's `/livez`. It keeps its connection, and is for one question at a time. */
export class Line {
  private route?: Promise<{ livez: URL; options: RequestOptions & { agent: Pick<Agent, 'destroy'> } } | Outcome>;
  private lookups = 0;
  private closed = false;

  constructor(private readonly server: ApiServer) {}

  /** Follows no redirect, and throws the body away. Only the hub's own trouble throws. */
  async ask(timeoutMs: number): Promise<Outcome> {
    const route = await (this.route ??= this.open());
    if ('says' in route) return route;
    let question: ClientRequest;
    try {
      question = request(route.livez, route.options);
    } catch {
      return unusable;
    }
    const late = new AbortController();
    const timer = setTimeout(() => void [late.abort(), question.destroy()], timeoutMs).unref();
    // A server that hangs up after the answer has still answered.
    question.on('error', () => undefined).on('close', () => clearTimeout(timer));
    try {
      const [response] = (await once(question.end(), 'response', late)) as [IncomingMessage];
      return outcomeOf(response);
    } catch (error) {
      if (late.signal.aborted) {
        const failure = this.lookups > 0 ? 'resolver' : 'server';
        return { says: 'none', detail: `none in ${formatDuration(timeoutMs)}`, failure };
      }
      const cause = error as NodeJS.ErrnoException;
      if (ownTrouble.includes(cause.code ?? '')) throw error;
      // The other end may close an idle connection just as it is used.
      return question.reusedSocket && !this.closed ? await this.ask(timeoutMs) : this.failureOf(cause, question);
    }
  }

  close(): void {
    this.closed = true;
    void this.route?.then((route) => 'options' in route && route.options.agent.destroy());
  }

  private async open(): NonNullable<Line['route']> {
    const { url, ca, cert, key, token, basic, serverName, proxy } = this.server;
    const livez = livezOf(url);
    if ('refused' in livez) return unasked(livez.refused);
    const name = serverName ?? hostOf(livez);
    try {
      const via = proxy === undefined ? undefined : parseProxy('The proxy', proxy);
      if (via && !mayConnectTo(via.hostname)) return unasked('its proxy is at an address that is not allowed');
      const { lookup } = this;
      const { agent } = via
        ? await throughProxy(livez, via, { keepAlive: true, lookup })
        : { agent: new Agent({ keepAlive: true }) };
      const options = {
        agent,
        lookup,
        secureContext: createSecureContext({ ca, cert, key, allowPartialTrustChain: true }),
        rejectUnauthorized: true,
        servername: isIP(name) ? '' : name,
        checkServerIdentity: ((_, shown) => checkServerIdentity(name, shown)) as typeof checkServerIdentity,
        auth: basic,
        headers: { 'user-agent': 'rollcall-hub', ...(token && { authorization: `Bearer ${token}` }) },
      };
      return { livez, options };
    } catch {
      return unusable;
    }
  }

  private failureOf({ code = 'no answer', syscall }: NodeJS.ErrnoException, { socket }: ClientRequest): Outcome {
    const none = (failure: Outcome['failure']): Outcome => ({ says: 'none', detail: code, failure });
    const distrust: unknown = (socket as TLSSocket | null)?.authorizationError;
    if (code === notAllowed) return none('address');
    if (distrust === code || /_ALERT_(UNKNOWN_CA|\w*CERTIFICATE)/.test(code)) return none('trust');
    if (this.server.proxy && (syscall === 'connect' || syscall === 'getaddrinfo'))
      return unasked(`its proxy cannot be reached (${code})`);
    if (syscall === 'getaddrinfo') return none(code === 'ENOTFOUND' ? 'name' : 'resolver');
    return none(noWayOut.includes(code) ? 'route' : 'server');
  }

  /** The connection is made to the very addresses that were checked. */
  private readonly lookup: LookupFunction = (host, { all }, done) => {
    this.lookups += 1;
    void addressesOf(host)
      .finally(() => (this.lookups -= 1))
      .then(
        (found) => {
          const allowed = found.filter(({ address }) => mayConnectTo(address));
          if (!allowed[0]) done(Object.assign(new Error(), { code: notAllowed }), []);
          else done(null, all ? allowed : allowed[0].address, allowed[0].family);
        },
        (error: Error) => done(error, []),
      );
  };
}

function outcomeOf(response: IncomingMessage): Outcome {
  const { statusCode = 0, socket } = response;
  let bytes = 0;
  response.on('error', () => undefined);
  response.on('data', ({ length }: Buffer) => (bytes += length) > mostBodyBytes && response.destroy());
  // A proxy's refusal to connect arrives as if it were the answer. Its 5xx is its word that the server gave none.
  if (!(socket as TLSSocket).authorized) {
    const detail = `its proxy answered ${statusCode}`;
    return statusCode >= 500 ? { says: 'none', detail, failure: 'server' } : unasked(detail);
  }
  const says = replyTo(statusCode);
  return { says, detail: String(statusCode), failure: says === 'none' ? 'status' : undefined };
}

const notAllowed = 'ADDRESS_NOT_ALLOWED';
const pendingLookups = new Map<string, Promise<LookupAddress[]>>();

/** A look-up cannot be cancelled and few run at once, so those of a name that hangs must not pile up. */
function addressesOf(host: string): Promise<LookupAddress[]> {
  const found = pendingLookups.get(host) ?? lookup(host, { all: true }).finally(() => pendingLookups.delete(host));
  pendingLookups.set(host, found);
  return found;
}
