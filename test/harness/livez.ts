import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { certify } from '../security/pki.js';

/** A member's API server, as far as a witness can tell. With `status` 0 it takes requests and never answers. */
export async function startLivez({ authority = certify('member-ca'), host = '127.0.0.1' } = {}) {
  const { cert, key } = certify('member', authority, { host });
  const server = createServer({ cert, key }, (request, response) => {
    livez.requests.push(request);
    if (livez.status > 0) response.writeHead(livez.status, { location: '/elsewhere' }).write('a body with no end');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://${host}:${(server.address() as AddressInfo).port}`;
  const livez = {
    url,
    ca: authority.cert,
    apiServer: { url, caBundle: Buffer.from(authority.cert).toString('base64') },
    status: 200,
    requests: [] as IncomingMessage[],
    stop() {
      server.close().closeAllConnections();
    },
  };
  return livez;
}
