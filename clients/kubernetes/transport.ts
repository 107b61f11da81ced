import { setMaxListeners } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TLSSocket } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { formatDuration } from '../../domain/text/duration.js';
import { CredentialSource, proxyAgent, type Credentials } from './credentials.js';
import { BadKubeconfig, KubeUnreachable } from './errors.js';
import type { Target } from './kubeconfig.js';
import { withQuery } from './paths.js';

const defaultTimeoutMs = 5_000;
const maxThrottledRetries = 4;
const defaultRetryAfterMs = 1_000;
/** Below the idle limits of common load balancers, which drop a connection without a word. */
const idleSocketMs = 30_000;
const maxIdleSockets = 64;

export interface HttpRequest {
  method: string;
  path: string;
  body?: string;
  contentType?: string;
  /** Whether sending it twice does no harm. */
  repeatable: boolean;
  signal?: AbortSignal;
  timeoutMs?: number;
}

export interface RawResponse {
  status: number;
  text: string;
  headers: IncomingHttpHeaders;
}

/** HTTP to one API server: shared connections, credentials, deadlines, and the retries that are always safe. */
export class Transport {
  readonly server: string;
  readonly #credentials: CredentialSource;
  readonly #calls = new Set<AbortController>();
  #closed = false;

  private constructor(
    private readonly target: Target,
    private readonly agent: http.Agent,
    private readonly userAgent: string,
  ) {
    this.server = target.server.origin + target.server.pathname.replace(/\/+$/, '');
    this.#credentials = new CredentialSource(target);
  }

  static async create(target: Target, userAgent: string): Promise<Transport> {
    const proxyUrl = target.cluster['proxy-url'];
    const { Agent } = target.server.protocol === 'http:' ? http : https;
    const agent = proxyUrl
      ? await proxyAgent(target.server, proxyUrl)
      : new Agent({ keepAlive: true, timeout: idleSocketMs, maxFreeSockets: maxIdleSockets });
    return new Transport(target, agent, userAgent);
  }

  /** The deadline covers credentials, retries and the whole body. */
  send(request: HttpRequest): Promise<RawResponse> {
    return this.#call(request, async (response) => ({
      status: response.statusCode ?? 0,
      headers: response.headers,
      text: await readText(response),
    }));
  }

  /** The deadline ends with the headers. The caller reads the body, or destroys it. */
  open(request: HttpRequest): Promise<IncomingMessage> {
    return this.#call(request, (response) => Promise.resolve(response));
  }

  close(): void {
    this.#closed = true;
    for (const call of this.#calls) call.abort(this.unreachable('the client is closed'));
    this.agent.destroy();
  }

  private unreachable(why: string, cause?: unknown): KubeUnreachable {
    return new KubeUnreachable(`Cannot reach the Kubernetes API server at ${this.server}: ${why}`, { cause });
  }

  async #call<T>(request: HttpRequest, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const { signal, timeoutMs = defaultTimeoutMs } = request;
    signal?.throwIfAborted();
    if (this.#closed) throw this.unreachable('the client is closed');

    // AbortSignal.any would leak: on Node 20 a long-lived signal keeps every signal derived from it.
    const call = new AbortController();
    const aborted = new Promise<never>((_, reject) => {
      call.signal.addEventListener('abort', () => reject(call.signal.reason as Error));
    });
    const cancel = (): void => call.abort(signal?.reason);
    // Any number of calls may share one shutdown signal.
    if (signal) setMaxListeners(0, signal);
    signal?.addEventListener('abort', cancel);
    const timer = setTimeout(() => {
      if (this.#credentials.loading) {
        const why = `The Kubernetes login plugin gave no credentials within ${formatDuration(timeoutMs)}`;
        return call.abort(new BadKubeconfig(why));
      }
      // Whatever swallowed this connection has probably swallowed the idle ones too.
      this.#dropIdleSockets();
      const why = `no answer within ${formatDuration(timeoutMs)}`;
      call.abort(this.unreachable(why, new DOMException(why, 'TimeoutError')));
    }, timeoutMs);
    this.#calls.add(call);

    try {
      return await Promise.race([
        aborted,
        this.#attempts(request, call.signal, performance.now() + timeoutMs).then(read),
      ]);
    } catch (cause) {
      if (call.signal.aborted) throw call.signal.reason;
      if (cause instanceof BadKubeconfig) throw cause;
      const { message, code } = cause as NodeJS.ErrnoException;
      throw this.unreachable(message || (code ?? 'network error'), cause);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
      this.#calls.delete(call);
    }
  }

  async #attempts(request: HttpRequest, signal: AbortSignal, deadlineMs: number): Promise<IncomingMessage> {
    let throttled = 0;
    let reauthenticated = false;
    for (;;) {
      const credentials = await this.#credentials.current();
      const response = await this.#exchange(request, credentials, signal, deadlineMs, request.repeatable);

      if (response.statusCode === 401 && !reauthenticated) {
        reauthenticated = true;
        this.#credentials.reject(credentials);
        response.resume();
      } else if (response.statusCode === 429 && throttled++ < maxThrottledRetries) {
        const waitMs = retryAfterMs(response.headers['retry-after']) * (1 + Math.random() / 4);
        if (performance.now() + waitMs >= deadlineMs) return response;
        response.resume();
        await sleep(waitMs, undefined, { signal });
      } else {
        return response;
      }
    }
  }

  #exchange(
    request: HttpRequest,
    credentials: Credentials,
    signal: AbortSignal,
    deadlineMs: number,
    retryIfStale: boolean,
  ): Promise<IncomingMessage> {
    signal.throwIfAborted();
    const { method, body, contentType = 'application/json' } = request;
    const { protocol, hostname, port } = urlToHttpOptions(this.target.server);
    // Told our deadline, the server does not carry out a write long after we have reported it failed.
    const timeout = method === 'GET' ? undefined : `${Math.max(1, Math.ceil(deadlineMs - performance.now()))}ms`;
    const path = this.server.slice(this.target.server.origin.length) + withQuery(request.path, { timeout });
    const headers = {
      Accept: 'application/json, */*',
      'User-Agent': this.userAgent,
      ...(body !== undefined && { 'Content-Type': contentType, 'Content-Length': Buffer.byteLength(body) }),
      ...credentials.headers,
    };

    return new Promise((resolve, reject) => {
      // The pool is keyed by TLS options, so a rotated certificate gets new connections.
      const options = {
        protocol,
        hostname,
        port,
        method,
        path,
        headers,
        signal,
        agent: this.agent,
        ...credentials.tls,
      };
      let answered = false;
      const outgoing = (protocol === 'http:' ? http : https).request(options, (response) => {
        answered = true;
        resolve(response);
      });
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        const stale = !answered && outgoing.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
        if (stale) this.#dropIdleSockets();
        if (stale && retryIfStale && !signal.aborted)
          resolve(this.#exchange(request, credentials, signal, deadlineMs, false));
        else if (isTrustFailure(error, outgoing.socket)) {
          this.#credentials.reject(credentials);
          const why = `The Kubernetes API server at ${this.server} answers, but a certificate is not trusted`;
          reject(new BadKubeconfig(`${why}: ${error.message.trim()}`, { cause: error }));
        } else reject(error);
      });
      outgoing.end(body);
    });
  }

  #dropIdleSockets(): void {
    for (const socket of Object.values(this.agent.freeSockets).flat()) socket?.destroy();
  }
}

/** Whether the handshake failed on the server's certificate, or on the server's alert about ours. */
function isTrustFailure({ code = '', message }: NodeJS.ErrnoException, socket: Socket | null): boolean {
  const distrust: unknown = (socket as TLSSocket | null)?.authorizationError;
  return distrust === code || /alert (unknown ca|[a-z ]*certificate)/.test(message);
}

/** Retry-After is a number of seconds or a date. */
function retryAfterMs(header = ''): number {
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? defaultRetryAfterMs : Math.max(0, ms);
}
