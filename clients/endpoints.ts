import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Logger } from './log.js';
import { describeError, Misconfigured } from './waiting.js';

export interface Endpoints {
  /** Why the process is not ready. Empty when it is. */
  problems(): string[];
  /** What a process that is ready has to say in place of "ok". */
  remark?(): string | undefined;
  metrics(): Promise<string>;
}

/** Serves /healthz, /readyz and /metrics, and returns the function that stops it. */
export async function serveEndpoints(
  listen: { host: string; port: number },
  endpoints: Endpoints,
  log: Logger,
): Promise<() => void> {
  async function answer(path: string | undefined): Promise<[status: number, body: string]> {
    if (path === '/healthz') return [200, 'ok\n'];
    if (path === '/metrics') return [200, await endpoints.metrics()];
    if (path !== '/readyz') return [404, 'try /healthz, /readyz or /metrics\n'];
    const problems = endpoints.problems();
    return problems.length === 0 ? [200, `${endpoints.remark?.() ?? 'ok'}\n`] : [503, `${problems.join('\n')}\n`];
  }

  const server = createServer((request, response) => {
    void answer(request.url?.split('?')[0])
      .catch((error: unknown) => [500, `${describeError(error)}\n`] as const)
      .then(([status, body]) => {
        const headers = {
          'content-type': 'text/plain; version=0.0.4; charset=utf-8',
          'x-content-type-options': 'nosniff',
        };
        response.writeHead(status, headers).end(body);
      });
  });
  await once(server.listen(listen.port, listen.host || undefined), 'listening').catch((cause: unknown) => {
    throw new Misconfigured(`Cannot listen on ${listen.host}:${listen.port}; choose another address with --listen`, {
      cause,
    });
  });
  const { address, port } = server.address() as AddressInfo;
  log.info({ address, port }, 'serving /healthz, /readyz and /metrics');
  return () => server.close().closeAllConnections();
}
