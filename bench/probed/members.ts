import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { certify } from '../../sandbox/certificates.js';
import { LOOPBACK } from '../../sandbox/ports.js';
import { serve } from '../child.js';

/** One HTTPS server that stands in for every member's `/livez`, and tells them apart by their tokens. */

let hanging = new Set<string>();
const counts = { connections: 0 };

const members = {
  async start(): Promise<{ url: string; ca: string }> {
    const authority = certify('members');
    const { cert, key } = certify('member', authority);
    // As long as kube-apiserver keeps an idle connection.
    const server = createServer({ cert, key, keepAliveTimeout: 90_000 }, ({ headers }, response) => {
      if (!hanging.has(headers.authorization ?? '')) response.end('ok');
    }).on('secureConnection', () => (counts.connections += 1));
    await once(server.listen(0, LOOPBACK), 'listening');
    return { url: `https://${LOOPBACK}:${(server.address() as AddressInfo).port}`, ca: authority.cert };
  },
  hang: (tokens: string[]): void => void (hanging = new Set(tokens.map((token) => `Bearer ${token}`))),
  connections: (): number => counts.connections,
};

export type Members = typeof members;
serve(members);
