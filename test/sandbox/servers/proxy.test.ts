import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startProxy } from '../../../sandbox/proxy.js';

async function echoThroughProxy() {
  const accepted: Socket[] = [];
  const echo = createServer((socket) => accepted.push(socket.on('error', () => {}).pipe(socket)));
  await once(echo.listen(0, '127.0.0.1'), 'listening');
  const proxy = await startProxy((echo.address() as AddressInfo).port);
  onTestFinished(() => proxy.stop().then(() => void echo.close()));

  const send = (text: string) => {
    const client = { socket: connect(proxy.port, '127.0.0.1'), heard: '' };
    client.socket.on('data', (chunk) => (client.heard += chunk)).on('error', () => {});
    client.socket.write(text);
    return client;
  };
  const connected = async () => {
    const client = send('hello');
    await expect.poll(() => client.heard).toBe('hello');
    client.heard = '';
    return client;
  };
  return { proxy, accepted, send, connected };
}

test('a cut closes open and new connections until it heals', async () => {
  const { proxy, accepted, send, connected } = await echoThroughProxy();
  const before = await connected();
  proxy.cut();
  const during = send('x');
  await expect.poll(() => [before.socket, during.socket, accepted[0]!].every((socket) => socket.closed)).toBe(true);
  expect(accepted).toHaveLength(1);
  proxy.heal();
  await connected();
});

test('a swallowed connection stays silent for good, while new ones work', async () => {
  const { proxy, accepted, connected } = await echoThroughProxy();
  const before = await connected();
  proxy.swallow();
  before.socket.write('lost');
  accepted[0]!.end('lost too');
  await connected();
  proxy.heal();
  await connected();
  expect([before.heard, before.socket.readableEnded, accepted[0]!.bytesRead]).toEqual(['', false, 'hello'.length]);
});

test('a stall delivers everything late and in order, the close included', async () => {
  const { proxy, send, connected } = await echoThroughProxy();
  const before = await connected();
  proxy.stall();
  const long = Array.from({ length: 200_000 }, (_, index) => index).join();
  before.socket.end(long);
  const during = send('new');
  await sleep(200);
  expect([before.heard, during.heard, before.socket.closed]).toEqual(['', '', false]);
  proxy.heal();
  await expect.poll(() => before.socket.closed && during.heard).toBe('new');
  expect(before.heard === long).toBe(true);
});
