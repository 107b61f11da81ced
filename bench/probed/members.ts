// The members' API servers, in a process of their own. They are told apart by their tokens.
import { serve } from '../child.js';
import { serveLivez } from '../load/livez.js';

let hanging = new Set<string>();
let connections = 0;

const members = {
  async start(): Promise<{ url: string; ca: string }> {
    const { url, ca, server } = await serveLivez(({ headers }, response) => {
      if (!hanging.has(headers.authorization ?? '')) response.end('ok');
    });
    server.on('secureConnection', () => (connections += 1));
    return { url, ca };
  },
  hang: (tokens: string[]): void => void (hanging = new Set(tokens.map((token) => `Bearer ${token}`))),
  connections: (): number => connections,
};

export type Members = typeof members;
serve(members);
