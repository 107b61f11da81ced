import { get as getHttp, type IncomingMessage } from 'node:http';
import { get as getHttps, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import type { FindOptions } from '../programs/find.js';

export interface ServerOptions extends FindOptions {
  /** Where the server keeps its data and its log. */
  dir: string;
}

export interface Server {
  /** Ends its processes at once and gives up its ports. Its folder stays. */
  stop(): Promise<void>;
}

const PROBE_TIMEOUT_MS = 10_000;

/** A health endpoint's body. It rejects unless the status is 200. */
export async function probe(url: string, options: RequestOptions = {}): Promise<string> {
  const get = url.startsWith('https:') ? getHttps : getHttp;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(url, { ...options, agent: false, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) }, resolve).on('error', reject);
  });
  const body = await text(response);
  if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}: ${body}`);
  return body;
}

export async function stopAll(servers: readonly Server[]): Promise<void> {
  await Promise.all(servers.map((server) => server.stop()));
}

/** Like `Promise.all`, but if one server fails to start, the others are stopped. */
export async function allOrNone<const T extends readonly Promise<Server>[]>(
  starts: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  const results = await Promise.allSettled<Server>(starts);
  if (results.some((result) => result.status === 'rejected')) {
    await stopAll(results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : [])));
  }
  return Promise.all(starts);
}
