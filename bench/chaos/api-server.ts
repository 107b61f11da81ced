import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { certify } from '../../sandbox/certificates.js';
import { LOOPBACK } from '../../sandbox/ports.js';

/** A status, or how no answer comes. */
export type Answer = number | 'drop' | 'hang';

export interface SmallApiServer {
  url: string;
  ca: string;
  stop(): void;
}

/** As much of a member's API server as agents and witnesses use: /livez, with a CA of its own. */
export async function startApiServer(
  name: string,
  answerTo: (token: string | undefined) => Answer,
): Promise<SmallApiServer> {
  const authority = certify(`CA of ${name}`);
  const { cert, key } = certify(name, authority);
  const server = createServer({ cert, key, keepAliveTimeout: 60_000 }, ({ url, headers, socket }, response) => {
    const answer = answerTo(headers.authorization?.replace('Bearer ', ''));
    if (answer === 'drop') socket.destroy();
    else if (answer !== 'hang') response.writeHead(url === '/livez' ? answer : 404).end();
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const url = `https://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return { url, ca: authority.cert, stop: () => server.close().closeAllConnections() };
}
