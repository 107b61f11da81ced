import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { afterAll, beforeAll, expect } from 'vitest';
import type { CommandResult } from '../../harness/world.js';

/** A port of the test's own that resets every connection, so that "down" is never somebody else's server. */
export function closedPort() {
  const port = { number: 0 };
  const server = createServer((socket) => socket.resetAndDestroy());
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    port.number = (server.address() as AddressInfo).port;
  });
  afterAll(() => void server.close());
  return port;
}

export function json({ code, stdout, stderr }: CommandResult) {
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

export function oneLine({ code, stdout, stderr }: CommandResult, expectedCode: number, message: RegExp | string) {
  expect(stderr).toMatch(/^error: .*\n$/);
  expect(stderr).toMatch(message);
  expect({ code, stdout }).toEqual({ code: expectedCode, stdout: '' });
}

/** The findings of `doctor -o json` that have this result, each as one line. */
export function checksOf({ stdout }: CommandResult, wanted: string): string[] {
  return JSON.parse(stdout)
    .checks.filter(({ result }) => result === wanted)
    .map(({ check, message, names }) => `${check}: ${message}${names ? `: ${names.join(', ')}` : ''}`);
}
