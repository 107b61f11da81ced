import { once } from 'node:events';
import { createServer, type IncomingMessage, request } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';

/** Overrules whatever the machine has set. */
export const proxyVariables = (url: string) => ({ HTTPS_PROXY: url, HTTP_PROXY: url, NO_PROXY: 'none.test' });

/** A forward proxy with a password. It alone knows the names in `ports`, which stand for ports on loopback. */
export async function startHttpProxy(ports: Record<string, number>) {
  const tunnels = new Set<Duplex>();
  const refusal = ({ headers }: IncomingMessage, host: string) =>
    headers['proxy-authorization'] !== `Basic ${btoa('user:p@ss')}` ? 407 : ports[host] ? undefined : 502;

  const server = createServer((incoming, response) => {
    const { host, pathname } = new URL(incoming.url!);
    const status = refusal(incoming, host);
    if (status) return void response.writeHead(status).end();
    const options = {
      host: '127.0.0.1',
      port: ports[host],
      path: pathname,
      method: incoming.method,
      headers: incoming.headers,
    };
    const onward = request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)));
    incoming.pipe(onward).on('error', () => response.destroy());
  });
  server.on('connect', (incoming, client) => {
    const status = refusal(incoming, incoming.url!);
    tunnels.add(client.on('error', () => undefined));
    if (status) return void client.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(ports[incoming.url!]!, '127.0.0.1'), client, () => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://user:p%40ss@127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop() {
      server.close().closeAllConnections();
      for (const tunnel of tunnels) tunnel.destroy();
    },
  };
}
