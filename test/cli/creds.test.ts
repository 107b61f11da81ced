import { execFileSync } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { headers, type Msg, type NatsConnection } from 'nats';
import { describe, expect, it } from 'vitest';
import { connectNats } from '../../clients/nats.js';
import { Store } from '../../clients/store.js';
import { inboxPrefix, prefixes, pulseSubject } from '../../domain/protocol/names.js';
import { accountLimits, accountOf, agentPermissions } from '../../domain/protocol/permissions.js';
import { withFreePorts } from '../../sandbox/ports.js';
import { recordingLog, useFolder } from '../security/folder.js';
import { certify, natsTls, save } from '../security/pki.js';
import { command } from './command.js';

const folder = await useFolder();
const keys = folder.fresh();
const creds = async (...args: string[]) => (await command(['creds', ...args])).stdout;
const accounts = await creds('a', 'a.b', '--keys', keys);

async function connectAs(name: string, natsUrl: string) {
  const { log, text } = recordingLog();
  const options = name === '_hub' ? {} : { inboxPrefix: inboxPrefix(name) };
  const nats = await connectNats({ natsUrl, natsNkey: join(keys, `${name}.nk`) }, log, { ...options, timeout: 20_000 });
  folder.atEnd(() => nats.close());
  return Object.assign(nats, { logged: text });
}

async function heardOn(nats: NatsConnection, subject: string, answer?: string) {
  const heard: Msg[] = [];
  nats.subscribe(subject, {
    callback(error, message) {
      if (error) return;
      heard.push(message);
      if (answer) message.respond(answer);
    },
  });
  await nats.flush();
  return heard;
}

const ask = async (nats: NatsConnection, subject: string, options = {}) =>
  (await nats.request(subject, '', { timeout: 20_000, ...options })).string();

async function startFleet(config = accounts) {
  // A reload turns JetStream off if only a flag turned it on.
  const jetstream = `jetstream: { store_dir: "${folder.fresh()}" }`;
  // Signing with an NKey is slow, and on a busy machine can outlast the 2 s that the server allows.
  const patience = 'authorization: { timeout: 20 }';
  const server = await folder.nats({ config: [jetstream, patience, config].join('\n'), jetstream: false });
  const [hub, a, other] = await Promise.all([
    connectAs('_hub', server.url),
    connectAs('a', server.url),
    connectAs('a.b', server.url),
  ]);
  const store = await Store.open(hub);
  await store.ensure(1);
  await store.put(pulseSubject, 'pulse');
  await ask(other, `${prefixes.beat}a.b`);
  const stored = () => Promise.all([store.last(pulseSubject), store.last(`${prefixes.beat}a.b`)]);
  return { server, hub, a, other, store, stored };
}

const notItsOwn = [
  ...Object.values(prefixes).map((prefix) => `${prefix}a.b`),
  `${inboxPrefix('a.b')}.x`,
  pulseSubject,
  '$JS.API.STREAM.PURGE.ROLLCALL',
  '$JS.API.STREAM.DELETE.ROLLCALL',
];

describe('an agent under the printed configuration', () => {
  it('beats, asks, reports, is told its assignment and answers commands', async () => {
    const { hub, a, store } = await startFleet();
    expect(JSON.parse(await ask(a, `${prefixes.beat}a`)).seq).toBe((await store.last(`${prefixes.beat}a`))?.seq);
    for (const prefix of [prefixes.ask, prefixes.nodes, prefixes.inventory]) {
      await heardOn(hub, `${prefix}>`, 'noted');
      expect(await ask(a, `${prefix}a`)).toBe('noted');
    }
    await heardOn(a, `${prefixes.command}a`, 'done');
    expect(await ask(hub, `${prefixes.command}a`)).toBe('done');
    const told = await heardOn(a, `${prefixes.assignment}a`);
    hub.publish(`${prefixes.assignment}a`);
    await expect.poll(() => told.length).toBe(1);
  });

  it("is refused another cluster's subjects, the pulse and the stream, and says so", async () => {
    const { a } = await startFleet();
    for (const subject of notItsOwn) a.publish(subject);
    const foreign = [...notItsOwn, '>', '_INBOX.>', 'rollcall.v1.inbox.a.>'];
    for (const subject of foreign) await heardOn(a, subject);
    const refused = (operation: string, subjects: string[]) =>
      subjects.every((subject) => a.logged().includes(`"operation":"${operation}","subject":"${subject}"`));
    await expect.poll(() => refused('publish', notItsOwn) && refused('subscription', foreign)).toBe(true);
    expect(a.logged()).toContain('rollcall creds prints what an agent needs');
  });

  it('reaches none of them through a reply subject or a JetStream header either', async () => {
    const { hub, a, other, stored } = await startFleet();
    const before = await stored();
    const atHub = await heardOn(hub, 'rollcall.v1.>');
    await heardOn(hub, `${prefixes.ask}>`, 'noted');
    const atOther = await Promise.all(
      agentPermissions('a.b', { commands: true }).subscribe.allow.map((each) => heardOn(other, each)),
    );
    await other.flush();

    for (const reply of notItsOwn)
      for (const prefix of [prefixes.beat, prefixes.ask]) a.publish(`${prefix}a`, '', { reply });
    for (const scope of ['all', 'sub']) {
      const rollup = headers();
      rollup.set('Nats-Rollup', scope);
      expect(await ask(a, `${prefixes.beat}a`, { headers: rollup })).toContain('rollup not permitted');
    }
    // Answers go out in order, so these two come after all the others.
    await Promise.all([ask(a, `${prefixes.beat}a`), ask(a, `${prefixes.ask}a`)]);
    await Promise.all([hub.flush(), other.flush()]);

    expect(await stored()).toEqual(before);
    expect(new Set(atHub.map(({ subject }) => subject))).toEqual(new Set([`${prefixes.beat}a`, `${prefixes.ask}a`]));
    expect(atOther.flat()).toEqual([]);
  });

  it('is cut off by a reload without its name, while the others go on', async () => {
    const { server, a, other } = await startFleet();
    const rest = await creds('a.b', '--keys', keys);
    writeFileSync(server.configPath, readFileSync(server.configPath, 'utf8').replace(accounts, rest));
    process.kill(server.process.pid!, 'SIGHUP');
    await expect.poll(a.logged).toContain('revoked');
    await expect.poll(() => ask(other, `${prefixes.beat}a.b`, { timeout: 2_000 })).toContain('"seq"');
  });

  it('is heard after it is added and the server is reloaded twice, as the output says', async () => {
    const { server, other } = await startFleet();
    const more = await creds('a', 'a.b', 'new', '--keys', keys);
    expect(more).toMatch(/^# .*reload nats-server twice/);
    writeFileSync(server.configPath, readFileSync(server.configPath, 'utf8').replace(accounts, more));
    for (const reloads of [1, 2]) {
      process.kill(server.process.pid!, 'SIGHUP');
      const logged = () => readFileSync(server.process.logPath, 'utf8').match(/Reloaded server configuration/g);
      await expect.poll(logged).toHaveLength(reloads);
    }
    expect(await ask(await connectAs('new', server.url), `${prefixes.beat}new`)).toContain('"seq"');
    await expect.poll(() => ask(other, `${prefixes.beat}a.b`, { timeout: 2_000 })).toContain('"seq"');
  });

  it('with --no-commands does all else, and the hub imports nothing', async () => {
    const config = await creds('a', 'a.b', '--no-commands', '--keys', keys);
    expect(config).not.toContain(prefixes.command);
    const { hub, a } = await startFleet(config);
    expect(await ask(a, `${prefixes.beat}a`)).toContain('"seq"');
    for (const prefix of [prefixes.ask, prefixes.nodes]) {
      await heardOn(hub, `${prefix}>`, 'noted');
      expect(await ask(a, `${prefix}a`)).toBe('noted');
    }
    await heardOn(a, `${prefixes.command}a`);
    await expect.poll(a.logged).toContain(`"subject":"${prefixes.command}a"`);
  });

  it('is bounded by the server in size and in subscriptions', async () => {
    const { a } = await startFleet();
    const { max_payload: bytes, max_subscriptions: subscriptions } = accountLimits({ commands: true });
    await expect.poll(() => a.info?.max_payload).toBe(bytes);
    for (let index = 0; index <= subscriptions; index++) a.subscribe(`${inboxPrefix('a')}.${index}`);
    await expect.poll(a.logged).toContain('NATS refused this client');
  });

  it('works through a leaf node that dials a WebSocket over TLS', async () => {
    const [dir, authority] = [folder.fresh(), certify('authority')];
    const { hub, store, port } = await withFreePorts(async (ports) => {
      const [port, leafPort] = [await ports.take(), await ports.take()];
      const users = `[{ user: a, password: sesame, account: "${accountOf('a')}" }]`;
      const fleet = await startFleet(`${accounts}
        websocket: { listen: "127.0.0.1:${port}", ${natsTls(dir, certify('hub', authority))} }
        leafnodes: { listen: "127.0.0.1:${leafPort}", no_advertise: true, authorization: { users: ${users} } }`);
      folder.atEnd(ports.release);
      return { ...fleet, port };
    });
    const remote = `{ url: "wss://a:sesame@127.0.0.1:${port}", tls: { ca_file: "${save(dir, 'ca', authority.cert)}" } }`;
    const leaf = await folder.nats({ jetstream: false, config: `leafnodes: { remotes: [${remote}] }` });
    const edge = await connectNats({ natsUrl: leaf.url }, recordingLog().log, { inboxPrefix: inboxPrefix('a') });
    folder.atEnd(() => edge.close());

    const before = await store.last(`${prefixes.beat}a.b`);
    await heardOn(edge, `${prefixes.command}a`, 'done');
    await expect.poll(() => ask(hub, `${prefixes.command}a`, { timeout: 2_000 })).toBe('done');
    edge.publish(`${prefixes.beat}a.b`);
    await expect.poll(() => ask(edge, `${prefixes.beat}a`, { timeout: 2_000 })).toContain('"seq"');
    expect(await store.last(`${prefixes.beat}a.b`)).toEqual(before);
  });
});

describe('rollcall creds', () => {
  it('keeps keys private, and never prints or replaces a seed', async () => {
    expect(await creds('\ufeffa\r', 'a.b\r', 'a', '--keys', keys)).toBe(accounts);
    expect(accounts).not.toMatch(/SU[A-Z2-7]{56}/);
    expect(statSync(join(keys, 'a.nk')).mode & 0o777).toBe(0o600);
  });

  it('without keys, prints variables that the server fills in or refuses to start without', async () => {
    const config = await creds('a', 'a.b');
    const [hub, a, other] = accounts.match(/\bU[A-Z2-7]{55}\b/g)!;
    await startFleet(`NKEY__hub: ${hub}\nNKEY_a: ${a}\nNKEY_a.b: ${other}\n${config}`);
    await expect(folder.nats({ config })).rejects.toThrow(/NKEY__hub/);
  });

  it('prints the same permissions for nsc, as a script that a shell can read, and as JSON', async () => {
    const script = await creds('a.b', '-o', 'nsc');
    const { publish, subscribe } = agentPermissions('a.b', { commands: true });
    expect(script).toContain(`--allow-pub '${publish.allow}' --allow-sub '${subscribe.allow}' --allow-pub-response`);
    execFileSync('sh', ['-n'], { input: script });
    expect(JSON.parse(await creds('a.b', '-o', 'json'))[0].permissions).toEqual(
      agentPermissions('a.b', { commands: true }),
    );
  });

  it('leaves the hub out of the nsc script for a cluster without commands, and advises that for many', async () => {
    const script = await creds('a', '-o', 'nsc', '--no-commands');
    expect(script.slice(script.indexOf('\nfi\n'))).not.toMatch(/command|add \w+ --account rollcall /);
    const names = Array.from({ length: 1_000 }, (_, index) => `c${index}`);
    expect((await command(['creds', ...names])).stderr).toContain('add --no-commands');
    expect((await command(['creds', '--no-commands', ...names])).stderr).toBe('');
  });

  it.each(['a.>', '../a'])('refuses the name %j', async (name) => {
    const { code, stdout, stderr } = await command(['creds', name]);
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toContain("is not a cluster's name");
  });
});
