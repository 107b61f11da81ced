import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll } from 'vitest';
import { parse, stringify } from 'yaml';
import type { World } from './world.js';

/** Runs before a request is passed on. A status answers in the server's place. */
export type Hook = (request: IncomingMessage, body: string) => Promise<number | void> | number | void;

/** Stands between a client and the real API server, so that a test can act between a read and a write. */
export async function startInterceptor(world: World) {
  const { url, kubeconfigFor } = world.stack.kubernetes;
  const { token } = parse(readFileSync(kubeconfigFor('hub'), 'utf8')).users[0].user;
  const agent = new Agent({ keepAlive: true, rejectUnauthorized: false });
  const hooks = new Set<Hook>();

  const server = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming).catch(() => Buffer.alloc(0));
    for (const hook of hooks) {
      const code = await hook(incoming, body.toString());
      if (code)
        return void outgoing
          .writeHead(code)
          .end(JSON.stringify({ kind: 'Status', code, message: 'refused by the test' }));
    }
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const upstream = request(url + incoming.url, { method: incoming.method, headers, agent }, (response) => {
      outgoing.writeHead(response.statusCode!, response.headers).flushHeaders();
      response.on('error', () => outgoing.destroy()).pipe(outgoing);
    });
    upstream.on('error', () => outgoing.destroy()).end(body);
    outgoing.on('close', () => outgoing.writableEnded || upstream.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  server.keepAliveTimeout = 120_000;

  const { port } = server.address() as AddressInfo;
  const kubeconfig = join(world.stack.dir, `intercepted-${port}`);
  writeFileSync(
    kubeconfig,
    stringify({
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      clusters: [{ name: 'test', cluster: { server: `http://127.0.0.1:${port}` } }],
      users: [{ name: 'test', user: {} }],
    }),
  );
  return {
    env: { KUBECONFIG: kubeconfig },
    /** Gives the function that removes the hook. */
    hook(hook: Hook) {
      hooks.add(hook);
      return () => void hooks.delete(hook);
    },
    /** Ends the watches that are open. */
    dropConnections: () => server.closeAllConnections(),
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}

/** Starts the world's hub behind an interceptor. */
export function useInterceptedHub(world: World) {
  let api: Awaited<ReturnType<typeof startInterceptor>>;
  beforeAll(async () => {
    api = await startInterceptor(world);
    world.hub = await world.startHub({}, { env: api.env });
  });
  afterAll(() => api.stop());
  return { hook: (hook: Hook) => api.hook(hook) };
}

/** A patch of the object itself, not of its status. */
export const patches = ({ method, url }: IncomingMessage, name: string) =>
  method === 'PATCH' && url!.split('?')[0]!.endsWith(`/clusters/${name}`);
