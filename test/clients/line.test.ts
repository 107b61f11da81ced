import { once } from 'node:events';
import { createServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { describe, expect, test } from 'vitest';
import { type ApiServer, Line } from '../../clients/witness.js';
import { startHttpProxy } from '../harness/http-proxy.js';
import { certify } from '../security/pki.js';

const authority = certify('member-ca');
const patientlyMs = 30_000;

async function serve(onTestFinished: (stop: () => void) => void, host = '127.0.0.1', more: ServerOptions = {}) {
  const { cert, key } = certify('member', authority, { host });
  const seen = { connections: 0, authorization: '', body: 'ok', hangUps: 0 };
  const server = createServer({ cert, key, keepAliveTimeout: 60_000, ...more }, (request, response) => {
    seen.authorization = request.headers.authorization ?? '';
    if (seen.hangUps-- > 0) request.socket.destroy();
    else response.end(seen.body);
  }).on('secureConnection', () => (seen.connections += 1));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  onTestFinished(() => server.close().closeAllConnections());

  function lineWith(given: Partial<ApiServer> = {}) {
    const line = new Line({ url: `https://127.0.0.1:${port}`, ca: authority.cert, ...given });
    onTestFinished(() => line.close());
    // The connection is free again only once the body has been read.
    return () => line.ask(patientlyMs).finally(() => new Promise((resolve) => setTimeout(resolve, 50)));
  }
  return { seen, port, lineWith };
}

describe.concurrent('a line to an API server', () => {
  test('keeps its connection, and replaces one that was closed or brought a long body', async ({ onTestFinished }) => {
    const { seen, lineWith } = await serve(onTestFinished);
    const ask = lineWith({ basic: 'user:word' });
    for (let times = 0; times < 3; times++) await ask();
    expect(seen).toMatchObject({ connections: 1, authorization: `Basic ${btoa('user:word')}` });

    Object.assign(seen, { hangUps: 1, body: 'x'.repeat(1e6) });
    expect([await ask(), await ask()]).toMatchObject([{ says: 'alive' }, { says: 'alive' }]);
    expect(seen.connections).toBe(3);
  });

  test('checks the certificate against the server name that it is given', async ({ onTestFinished }) => {
    const { lineWith } = await serve(onTestFinished, 'inner.test');
    expect(await lineWith({ serverName: 'inner.test' })()).toMatchObject({ says: 'alive' });
    expect(await lineWith()()).toMatchObject({ says: 'none', failure: 'trust' });
  });

  test('shows a client certificate, and does not take its refusal for silence', async ({ onTestFinished }) => {
    const { lineWith } = await serve(onTestFinished, undefined, { requestCert: true, ca: authority.cert });
    const { cert, key } = certify('client', authority);
    expect(await lineWith({ cert, key })()).toMatchObject({ says: 'alive' });
    expect(await lineWith()()).toMatchObject({ says: 'none', failure: 'trust' });
  });

  test("goes through a proxy, and never takes the proxy's answer for the server's", async ({ onTestFinished }) => {
    const { port, lineWith } = await serve(onTestFinished, 'member.test');
    const proxy = await startHttpProxy({ 'member.test:443': port });
    onTestFinished(proxy.stop);
    const through = (url: string, via = proxy.url) => lineWith({ url, proxy: via })();
    expect(await through('https://member.test')).toMatchObject({ says: 'alive' });
    expect(await through('https://gone.test')).toMatchObject({ says: 'none', failure: 'server' });
    expect(await through('https://member.test', proxy.url.replace('user', 'other'))).toEqual({
      says: 'unasked',
      detail: 'its proxy answered 407',
    });
  });
});
