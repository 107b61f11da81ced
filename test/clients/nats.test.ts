import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { nkeys } from 'nats';
import { describe, it, vi } from 'vitest';
import { connectionSettings } from '../../cli/settings/connections.js';
import { connectNats, natsServers, type NatsSettings } from '../../clients/nats.js';
import { Store } from '../../clients/store.js';
import { describeError } from '../../clients/waiting.js';
import { freePort } from '../../sandbox/ports.js';
import { proxyVariables, startHttpProxy } from '../harness/http-proxy.js';
import { isAtLeast, recordingLog, useFolder } from '../security/folder.js';
import { makeOperator } from '../security/operator.js';
import { certify, type Identity, inDays, natsTls, save } from '../security/pki.js';

const folder = await useFolder();
const authority = certify('authority');

async function open(settings: NatsSettings, timeout = 20_000) {
  const { log, text } = recordingLog();
  const nats = await connectNats(settings, log, { timeout });
  folder.atEnd(() => nats.close());
  return { nats, text };
}
const refusal = (settings: NatsSettings, timeoutMs?: number) =>
  open(settings, timeoutMs).then(() => 'connected', describeError);
const tlsFiles = (dir: string, client: Identity, trusted = authority) => ({
  natsCa: save(dir, 'ca', trusted.cert),
  natsCert: save(dir, 'cert', client.cert),
  natsKey: save(dir, 'key', client.key),
});

describe.concurrent('TLS', () => {
  it('needs a client certificate that is valid, and a server that is trusted', async ({ expect }) => {
    const { url: natsUrl } = await folder.nats({ config: natsTls(folder.fresh(), certify('s', authority), authority) });
    const client = certify('client', authority);
    const expired = certify('client', authority, { endMs: inDays(-1) });
    expect(await refusal({ natsUrl, ...tlsFiles(folder.fresh(), client) })).toBe('connected');
    expect(await refusal({ natsUrl, natsCa: save(folder.fresh(), 'ca', authority.cert) }, 2_000)).not.toBe('connected');
    expect(await refusal({ natsUrl, ...tlsFiles(folder.fresh(), client, certify('other')) })).toMatch(/verify/);
    expect(await refusal({ natsUrl, ...tlsFiles(folder.fresh(), expired) }, 2_000)).toMatch(
      /client certificate expired at/,
    );
  });

  it("checks a server's address against its certificate", async ({ expect }) => {
    const { url } = await folder.nats({
      config: natsTls(folder.fresh(), certify('s', authority, { host: 'localhost' })),
    });
    const natsCa = save(folder.fresh(), 'ca', authority.cert);
    expect(await refusal({ natsUrl: url, natsCa })).toMatch(/does not match certificate/);
    expect(await refusal({ natsUrl: url.replace('127.0.0.1', 'localhost'), natsCa })).toBe('connected');
  });

  it('never falls back to plain text for a tls:// URL', async ({ expect }) => {
    const { url } = await folder.nats({});
    expect(await refusal({ natsUrl: url.replace('nats:', 'tls:') })).toMatch(/the server does not offer it/);
  });

  it('reconnects with rotated certificates', async ({ expect }) => {
    const [serverDir, dir, next] = [folder.fresh(), folder.fresh(), certify('next')];
    const server = await folder.nats({ config: natsTls(serverDir, certify('s', authority), authority) });
    const { text } = await open({ natsUrl: server.url, ...tlsFiles(dir, certify('client', authority)) });
    await server.process.kill();
    natsTls(serverDir, certify('s', next), next);
    tlsFiles(dir, certify('client', next), next);
    await server.process.start();
    await expect.poll(text).toContain('reconnected to NATS');
  });

  it('goes first behind a proxy that ends TLS, unasked too, and keeps to that', async ({ expect }) => {
    const server = await folder.nats({});
    const { cert, key } = certify('front', authority);
    const front = createServer({ cert, key }, (client) =>
      pipeline(client, connect(server.port, '127.0.0.1'), client, () => undefined),
    );
    await once(front.listen(0, '127.0.0.1'), 'listening');
    folder.atEnd(() => void front.close());
    const natsUrl = `tls://127.0.0.1:${(front.address() as AddressInfo).port}`;
    const natsCa = save(folder.fresh(), 'ca', authority.cert);

    expect(await refusal({ natsUrl, natsCa, natsTlsFirst: true })).toBe('connected');
    expect(await refusal({ natsUrl, natsTlsFirst: true })).toMatch(/verify/);
    expect(await refusal({ natsUrl: natsUrl.replace('tls:', 'nats:') }, 500)).toMatch(/may expect a tls:/);
    expect(await refusal({ natsUrl: server.url, natsTlsFirst: true })).toMatch(/turn natsTlsFirst off/);
    const { text } = await vi.waitFor(() => open({ natsUrl, natsCa }, 1_500), { timeout: 45_000 });
    await server.process.kill();
    await server.process.start();
    await expect.poll(text).toContain('reconnected to NATS');
  });

  it('goes first with a server that has handshake_first', async ({ expect, skip }) => {
    if (!isAtLeast((await open({ natsUrl: (await folder.nats({})).url })).nats, '2.10.4')) skip();
    const config = natsTls(folder.fresh(), certify('s', authority)).replace('{', '{ handshake_first: true,');
    const settings = {
      natsUrl: (await folder.nats({ config })).url,
      natsCa: save(folder.fresh(), 'ca', authority.cert),
    };
    await expect.poll(() => refusal(settings, 1_500)).toBe('connected');
  });
});

describe('WebSocket', () => {
  async function startServer(host: string) {
    const port = await freePort();
    const tls = natsTls(folder.fresh(), certify('s', authority, { host }));
    const config = `authorization: { token: sesame }\nwebsocket: { listen: "127.0.0.1:${port}", ${tls} }`;
    return { server: await folder.nats({ config }), port, natsCa: save(folder.fresh(), 'ca', authority.cert) };
  }

  it('carries the store, checks the server, and comes back', async ({ expect }) => {
    const { server, port, natsCa } = await startServer('localhost');
    const natsUrl = `wss://sesame@localhost:${port}/behind/an/ingress`;
    expect(await refusal({ natsUrl })).toMatch(/verify/);
    expect(await refusal({ natsUrl: natsUrl.replace('localhost', '127.0.0.1'), natsCa })).toMatch(/does not match/);
    expect(await refusal({ natsUrl: natsUrl.replace('sesame', 'barley'), natsCa })).toMatch(/credentials are missing/);

    const { nats, text } = await open({ natsUrl, natsCa });
    const store = await Store.open(nats);
    await store.ensure('auto');
    expect(await store.lastPulse()).toBeUndefined();
    await server.process.kill();
    await server.process.start();
    await expect.poll(text).toContain('reconnected to NATS');
    await expect.poll(() => store.readStoreTime()).toHaveProperty('atMs');
  });

  it('goes through HTTPS_PROXY', async ({ expect }) => {
    const { port, natsCa } = await startServer('nats.test');
    const proxy = await startHttpProxy({ 'nats.test:443': port });
    folder.atEnd(proxy.stop);
    for (const [name, value] of Object.entries(proxyVariables(proxy.url))) vi.stubEnv(name, value);
    expect(await refusal({ natsUrl: 'wss://sesame@nats.test', natsCa })).toBe('connected');
  });
});

describe('natsUrl', () => {
  const isTaken = (natsUrl: string) => connectionSettings.natsUrl.type.parse(natsUrl) !== undefined;

  it.for([
    ['a:4222, [::1]:4222,tls://c/', ['a:4222', '[::1]:4222', 'tls://c/']],
    ['nats://me:se/cr,et@a:1,nats://me:se/cr,et@b:2', ['nats://a:1', 'nats://b:2']],
    ['me:12,secret@a,me:secret@b', ['a', 'b']],
    ['wss://me:se@cret@a/nats,ws://b:8080', ['wss://a/nats', 'ws://b:8080']],
  ] as const)('%s is shown without its secrets', ([natsUrl, servers], { expect }) => {
    expect(isTaken(natsUrl)).toBe(true);
    expect(natsServers({ natsUrl })).toEqual(servers);
  });

  it.for(['http://a', 'nats://a/path', 'nats://a,wss://b', 'a,', 'a:70000', 'nats://me:secret'])(
    '%s is refused',
    (natsUrl, { expect }) => expect(isTaken(natsUrl)).toBe(false),
  );
});

// In turn, since signing blocks the process, and the server allows a client 2 s.
describe('credentials', () => {
  const operator = makeOperator();
  const startServer = () => folder.nats({ config: operator.config, jetstream: false });

  it('reads a credentials file however it was saved', async ({ expect }) => {
    const { url: natsUrl } = await startServer();
    const clean = operator.creds();
    const windows = `\ufeff${clean.replaceAll('\n', '\r\n')}`;
    for (const content of [clean, clean.trim(), windows, Buffer.from(windows, 'utf16le')])
      expect(await refusal({ natsUrl, natsCreds: save(folder.fresh(), 'creds', content) })).toBe('connected');
    expect(await refusal({ natsUrl })).toMatch(/credentials are missing/);
  });

  it('says that a JWT has expired, outlasts a missing file, and comes back with the next', async ({ expect }) => {
    const [{ url: natsUrl }, dir] = [await startServer(), folder.fresh()];
    const natsCreds = save(dir, 'creds', operator.creds(Date.now() + 6_000));
    const { nats, text } = await open({ natsUrl, natsCreds });
    await expect.poll(text).toMatch(/AUTHORIZATION_VIOLATION.*the NATS user JWT expired at/);
    rmSync(natsCreds);
    await expect.poll(text).toContain('keeping the NATS credentials');
    save(dir, 'creds', operator.creds());
    await expect.poll(() => nats.rtt()).toBeGreaterThanOrEqual(0);
    expect(text()).not.toMatch(/eyJ|SU[A-Z2-7]{56}/);
  });

  it('takes a password or a token from the URL', async ({ expect }) => {
    const withUser = await folder.nats({ config: 'authorization: { user: me, password: "50%:o/f,f@" }' });
    const withToken = await folder.nats({ config: 'authorization: { token: sesame }' });
    expect(await refusal({ natsUrl: withUser.url.replace('//', '//me:50%:o%2Ff%2Cf%40@') })).toBe('connected');
    expect(await refusal({ natsUrl: withUser.url.replace('//', '//me:50%:o/f,f@@') })).toBe('connected');
    expect(await refusal({ natsUrl: withToken.url.replace('//', '//sesame@') })).toBe('connected');
    expect(await refusal({ natsUrl: withToken.url.replace('//', '//barley@') })).toMatch(/^(?!.*barley).*unknown/);
  });

  it('names a bad file without quoting it', async ({ expect }) => {
    const { url: natsUrl } = await folder.nats({});
    const seed = Buffer.from(nkeys.createUser().getSeed()).toString();
    const file = (content: string) => save(folder.fresh(), 'file', content);
    const damaged = seed.slice(0, 9) + (seed[9] === 'A' ? 'B' : 'A') + seed.slice(10);
    const [one, other] = [certify('one', authority), certify('other', authority)];
    const cases: [Partial<NatsSettings>, RegExp][] = [
      [{ natsCreds: file(seed) }, /natsCreds .* must hold a user's JWT/],
      [{ natsNkey: file('hunter2') }, /natsNkey .* must hold a user's seed/],
      [{ natsNkey: file(damaged) }, /damaged/],
      [{ natsNkey: file(seed), natsCreds: file(seed) }, /both set/],
      [{ natsCa: file(one.key) }, /natsCa .* must hold certificates/],
      [{ natsCert: file(one.cert) }, /natsCert and natsKey go together/],
      [{ natsCert: file(one.cert), natsKey: file(other.key) }, /natsKey .* must be the unencrypted PEM key/],
    ];
    for (const [settings, message] of cases) {
      const said = await refusal({ natsUrl, ...settings });
      expect(said).toMatch(message);
      expect(said).not.toMatch(/hunter2|[A-Za-z0-9+]{40}/);
    }
  });
});
