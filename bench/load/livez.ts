import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { certify } from '../../sandbox/certificates.js';
import { LOOPBACK } from '../../sandbox/ports.js';

/** One HTTPS server that stands in for every member's `/livez`. */
export async function serveLivez(answer: RequestListener): Promise<{ url: string; ca: string; server: Server }> {
  const authority = certify('members');
  const { cert, key } = certify('member', authority);
  // As long as kube-apiserver keeps an idle connection.
  const server = createServer({ cert, key, keepAliveTimeout: 90_000 }, answer);
  await once(server.listen(0, LOOPBACK), 'listening');
  return { url: `https://${LOOPBACK}:${(server.address() as AddressInfo).port}`, ca: authority.cert, server };
}
