import { setMaxListeners } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { urlToHttpOptions } from 'node:url';
import { formatDuration } from '../../domain/text/duration.js';
import { retryAfterMs } from '../retry-after.js';
import { CredentialSource, type Credentials } from './credentials.js';
import { BadKubeconfig, KubeUnreachable } from './errors.js';
import type { Target } from './kubeconfig.js';
import { withQuery } from './paths.js';
import { ownTrouble, type Route, routeTo } from './route.js';

const defaultTimeoutMs = 5_000;
const maxThrottledRetries = 4;
const defaultRetryAfterMs = 1_000;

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
    private readonly route: Route,
    private readonly userAgent: string,
  ) {
    this.server = target.server.origin + target.server.pathname.replace(/\/+$/, '');
    this.#credentials = new CredentialSource(target);
  }

  static async create(target: Target, userAgent: string): Promise<Transport> {
    return new Transport(target, await routeTo(target), userAgent);
  }

  /** Waits for a login plugin for as long as it takes, which no call does. */
  async logIn(): Promise<void> {
    await this.#credentials.current();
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
    this.#credentials.close();
    this.route.options.agent.destroy();
  }

  private unreachable(why: string, cause?: unknown): KubeUnreachable {
    const via = this.route.proxy ? ` through the proxy ${this.route.proxy}` : '';
    return new KubeUnreachable(`Cannot reach the Kubernetes API server at ${this.server}${via}: ${why}`, { cause });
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
        const waitMs = (retryAfterMs(response.headers['retry-after']) ?? defaultRetryAfterMs) * (1 + Math.random() / 4);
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
        ...this.route.options,
        ...credentials.tls,
      };
      let answered = false;
      const outgoing = (protocol === 'http:' ? http : https).request(options, (response) => {
        answered = true;
        resolve(response);
      });
      const fail = (error: Error): void => {
        const trouble = ownTrouble(error, outgoing.socket, this.route);
        if (!trouble) return reject(error);
        this.#credentials.reject(credentials, { keepLogin: true });
        reject(
          new BadKubeconfig(`Cannot use the Kubernetes API server at ${this.server}: ${trouble}`, { cause: error }),
        );
      };
      // The agent would pass the proxy's refusal off as the server's answer.
      outgoing.on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) fail(Object.assign(new Error(`the proxy answered ${statusCode}`), { statusCode }));
      });
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        const stale = !answered && outgoing.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
        if (stale) this.#dropIdleSockets();
        if (stale && retryIfStale && !signal.aborted)
          resolve(this.#exchange(request, credentials, signal, deadlineMs, false));
        else fail(error);
      });
      outgoing.end(body);
    });
  }

  #dropIdleSockets(): void {
    for (const socket of Object.values(this.route.options.agent.freeSockets).flat()) socket?.destroy();
  }
}
