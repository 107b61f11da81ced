import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Hono } from 'hono';
import { Misconfigured } from '../clients/waiting.js';

/** The same on every machine where it is free, so that an address from a colleague opens in one's own console. */
const usual = { host: '127.0.0.1', port: 7655 };

export async function serveConsole(app: Hono, asked?: typeof usual): Promise<{ url: string; stop(): void }> {
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  const { host, port } = asked ?? usual;
  await once(server.listen(port, host), 'listening').catch((cause: unknown) => {
    if (!asked) return once(server.listen(0, host), 'listening');
    throw new Misconfigured(`Cannot listen on ${host}:${port}; choose another address with --listen`, { cause });
  });
  const url = `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  return { url, stop: () => server.close().closeAllConnections() };
}
