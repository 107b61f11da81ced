import { rmSync } from 'node:fs';
import { nkeys } from 'nats';
import { describe, it } from 'vitest';
import { connectNats, type NatsSettings } from '../../clients/nats.js';
import { describeError } from '../../clients/waiting.js';
import { recordingLog, useFolder } from '../security/folder.js';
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
    const withUser = await folder.nats({ config: 'authorization: { user: me, password: "50%:off@" }' });
    const withToken = await folder.nats({ config: 'authorization: { token: sesame }' });
    expect(await refusal({ natsUrl: withUser.url.replace('//', '//me:50%:off%40@') })).toBe('connected');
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
