import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { consoleApp } from '../../console/app.js';
import { serveConsole } from '../../console/server.js';
import { command } from '../cli/command.js';
import { silentLog } from '../harness/world.js';

const act = vi.fn(async () => ({ lines: ['done'], warnings: [] }));
const backend: any = { apiServer: 'hub.test', act, readFleet: () => Promise.reject(new Error('no API server')) };
const anyPort = { host: '127.0.0.1', port: 0 };
const acting = await serveConsole(consoleApp(backend, false, silentLog), anyPort);
const readOnly = await serveConsole(consoleApp(backend, true, silentLog), anyPort);
afterAll(() => [acting, readOnly].forEach((server) => server.stop()));
beforeEach(() => void act.mockClear());

/** Unlike fetch, it sends the path and the headers as they are given. */
function send(path: string, headers: object = {}, body?: unknown, server = acting) {
  return new Promise<{ status?: number; text: string; headers: any }>((resolve, reject) => {
    const options = {
      path,
      method: body ? 'POST' : 'GET',
      headers: { 'content-type': 'application/json', ...headers },
    };
    request(server.url, options, async (response) =>
      resolve({ status: response.statusCode, text: await text(response), headers: response.headers }),
    )
      .on('error', reject)
      .end(typeof body === 'string' ? body : JSON.stringify(body));
  });
}
const pause = { action: 'pause', reason: 'upgrade' };

describe('other origins and hosts', () => {
  test.each([
    { host: 'rebound.test' },
    { host: 'localhost.rebound.test:7655' },
    { host: '127.0.0.1.rebound.test' },
    { host: 'rebound.test', origin: 'http://rebound.test' },
    { origin: 'https://other.test' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
  ])('%j can neither read nor act', async (headers) => {
    expect((await send('/api/fleet', headers)).status).toBe(403);
    expect((await send('/api/actions', headers, pause)).status).toBe(403);
    expect(act).not.toHaveBeenCalled();
  });

  test('a form cannot act, whatever it says of its origin', async () => {
    expect((await send('/api/actions', { 'content-type': 'text/plain' }, pause)).status).toBe(415);
    expect(act).not.toHaveBeenCalled();
  });

  test.each(['localhost:9000', '[::1]:9000'])('its own page can act through a tunnel at %s', async (host) => {
    const headers = { host, origin: `http://${host}`, 'sec-fetch-site': 'same-origin' };
    expect((await send('/api/actions', headers, { ...pause, reason: ' two\nlines ' })).status).toBe(200);
    expect(act).toHaveBeenCalledWith({ action: 'pause', reason: 'two lines' });
  });

  test('a link from elsewhere opens the page, which cannot be framed or load from outside', async () => {
    const page = await send('/clusters/eu-2.example.com', { 'sec-fetch-site': 'cross-site' });
    expect(page).toMatchObject({ status: 200, text: expect.stringContaining('id="root"') });
    expect(page.headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  });

  test.each(['/assets/..%2Fapp.js', '/assets/%2e%2e%5capp.js', '/assets/none.js', '/api/none'])(
    '%s is not found',
    async (path) => {
      expect((await send(path)).status).toBe(404);
    },
  );

  test.each([':7655', '0.0.0.0:7655', '[::]:7655'])('it does not listen on %s', async (address) => {
    const { code, stderr } = await command(['console', '--listen', address], { KUBECONFIG: '/nowhere' });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('listens only on loopback') });
  });
});

test('read-only refuses every action, and says so to the page', async () => {
  expect(await send('/api/actions', {}, pause, readOnly)).toMatchObject({
    status: 403,
    text: 'This console is read-only.',
  });
  expect((await send('/api/actions/evict/eu-2', {}, undefined, readOnly)).status).toBe(403);
  expect(act).not.toHaveBeenCalled();
  const answer = JSON.parse((await send('/api/fleet', {}, undefined, readOnly)).text);
  expect(answer).toMatchObject({ readOnly: true, problem: 'no API server' });
});

test.each([
  [{ action: 'pause' }, 'reason'],
  [{ action: 'resume', reason: ' \n' }, 'reason is empty'],
  [{ action: 'delete', reason: 'x' }, 'action'],
  [{ action: 'hold', cluster: '../x', for: '1h', reason: 'x' }, "cluster is no cluster's name"],
  [{ action: 'evict', cluster: 'a', reason: 'x', shown: {}, confirm: 'b' }, "confirm must be the cluster's name"],
  [{ action: 'approve', incident: 'a', reason: 'x', shown: {}, confirm: 'yes' }, 'confirm must be the word approve'],
  [{ action: 'approve', incident: 'a', reason: 'x', confirm: 'approve' }, 'shown'],
  ['{', 'expected object'],
])('%j is refused', async (body, message) => {
  expect(await send('/api/actions', {}, body)).toMatchObject({ status: 400, text: expect.stringContaining(message) });
  expect(act).not.toHaveBeenCalled();
});
