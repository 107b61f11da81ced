import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { ephemeralRange, freePort, releasePorts, withFreePorts } from '../../../sandbox/ports.js';
import { startProcess } from '../../../sandbox/process.js';
import { findPrograms } from '../../../sandbox/programs/find.js';
import { scratchDir } from '../programs/fixtures.js';

async function occupy(port: number) {
  const server = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
}

test('ports are distinct, and outside the ephemeral range', async () => {
  const ports = await Promise.all(Array.from({ length: 50 }, () => freePort()));
  releasePorts(ports);
  const [low, high] = ephemeralRange();
  expect(new Set(ports).size).toBe(50);
  expect(ports.filter((port) => port >= low && port <= high)).toEqual([]);
});

test('a preferred port is given only if it is neither reserved nor in use', async () => {
  const port = await freePort();
  expect(await freePort(port)).not.toBe(port);
  releasePorts([port]);
  expect(await freePort(port)).toBe(port);
  await occupy(port);
  releasePorts([port]);
  expect(await freePort(port)).not.toBe(port);
});

test('a server whose port is taken at the last moment gets another', async () => {
  const { 'nats-server': command } = await findPrograms(['nats-server']);
  const tried: number[] = [];
  const server = await withFreePorts(async (ports) => {
    const port = await ports.take();
    if (tried.push(port) === 1) await occupy(port);
    return startProcess({
      name: 'nats',
      command,
      args: ['--addr=127.0.0.1', `--port=${port}`],
      dir: scratchDir(),
      ready: async (self) => (await self.logTail()).includes('Listening for client connections'),
    });
  });
  await server.kill();
  expect(tried).toHaveLength(2);
});
