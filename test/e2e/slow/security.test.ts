import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, it } from 'vitest';
import { connectTemporal } from '../../../clients/temporal.js';
import { describeError } from '../../../clients/waiting.js';
import type { Service } from '../../../sandbox/rollcall.js';
import { eventually } from '../../harness/member.js';
import { rollcall, useWorld } from '../../harness/world.js';
import { useFolder } from '../../security/folder.js';
import { certify, natsTls, save } from '../../security/pki.js';
import { startTerminator } from '../../security/terminator.js';

const folder = await useFolder();
const world = useWorld({ hub: false });
const dir = folder.fresh();
const authority = certify('authority');
const ca = save(dir, 'ca', authority.cert);
const natsClient = certify('nats-client', authority);
const secrets = [natsClient.key.split('\n')[2]!];
let terminator: Awaited<ReturnType<typeof startTerminator>>;
let confined: Service;
let natsEnv: NodeJS.ProcessEnv;

/** Writes the hub's next certificate and API key, and cuts off the last. */
function rotate(name: string) {
  const [client, apiKey] = [certify(name, authority), `api-key-of-${name}`];
  secrets.push(client.key.split('\n')[2]!, apiKey);
  terminator.admit(name, apiKey);
  return {
    temporalCert: save(dir, 'temporal.crt', client.cert),
    temporalKey: save(dir, 'temporal.key', client.key),
    temporalApiKeyFile: save(dir, 'api-key', `${apiKey}\n`),
  };
}

const startAgent = (cluster: string, user = cluster) =>
  world.start('agent', { cluster, natsNkey: join(dir, `${user}.nk`) }, { env: natsEnv, until: '/healthz' });

beforeAll(async () => {
  const { stdout: accounts } = await rollcall(['creds', 'before', 'after', '--keys', dir]);
  secrets.push(...['_hub', 'before', 'after'].map((name) => readFileSync(join(dir, `${name}.nk`), 'utf8')));
  const nats = await folder.nats({ config: `${accounts}\n${natsTls(dir, certify('nats', authority), authority)}` });
  natsEnv = {
    NATS_URL: nats.url,
    NATS_CA: ca,
    NATS_CERT: save(dir, 'client.crt', natsClient.cert),
    NATS_KEY: save(dir, 'client.key', natsClient.key),
  };
  const server = certify('temporal', authority, { host: 'temporal.test' });
  terminator = await startTerminator(world.stack.temporal.address, server, authority);
  folder.atEnd(terminator.stop);
  const temporal = { temporalAddress: terminator.address, temporalCa: ca, temporalServerName: 'temporal.test' };
  const flags = { ...temporal, ...rotate('first'), natsNkey: join(dir, '_hub.nk'), logLevel: 'debug' };
  world.hub = await world.startHub(flags, { env: natsEnv });

  const member = await world.create('before');
  confined = await startAgent('before');
  await member.reaches('ready');
  await eventually(async () => expect((await world.temporal.workflow.count("RollcallState = 'ready'")).count).toBe(1));
});

// Whatever a test has done, no secret shows in logs, metrics or workflow histories.
afterEach(async () => {
  const shown = world.services.map(({ process }) => readFileSync(process.logPath, 'utf8'));
  for (const { url } of world.services) shown.push(await (await fetch(`${url}/metrics`)).text());
  for await (const { workflowId, runId } of world.temporal.workflow.list()) {
    const { events } = await world.temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    // The wire form holds every payload and failure as plain bytes.
    for (const event of events as any[]) shown.push(Buffer.from(event.constructor.encode(event).finish()).toString());
  }
  expect(shown.join()).toContain('HeartbeatReceived');
  for (const secret of secrets) expect(shown.join()).not.toContain(secret);
});

it('runs a hub and a confined agent over mutual TLS', async () => {
  expect(world.member('before').states).toContain('ready');
  await expect.poll(() => confined.process.logTail()).toContain('the hub has accepted this cluster');
});

it("takes up a rotated certificate and API key in both the hub's client and its worker", async () => {
  const { pid } = world.hub.process;
  rotate('second');
  // Only the client can start this workflow, and only the worker can run it.
  const member = await world.create('after');
  await startAgent('after');
  await member.reaches('ready');
  expect(world.hub.process.pid).toBe(pid);
});

it("says why an agent with another cluster's key is refused", async () => {
  const agent = await startAgent('stranger', 'before');
  await expect.poll(() => agent.process.logTail()).toMatch(/rollcall\.v1\.\w+\.stranger.*may not use the subject/);
  await expect.poll(async () => (await fetch(`${agent.url}/readyz`)).text()).toMatch(/Permissions Violation/i);
});

it('says why Temporal cannot be reached', async () => {
  const settings = {
    temporalAddress: terminator.address,
    temporalNamespace: world.stack.temporal.namespace,
    temporalCa: ca,
  };
  const client = { temporalCert: join(dir, 'temporal.crt'), temporalKey: join(dir, 'temporal.key') };
  const why = (more: object) => connectTemporal({ ...settings, ...client, ...more }).then(() => '', describeError);
  await expect.poll(() => why({ temporalServerName: 'other.test' })).toMatch(/altnames|does not match/i);
  await expect.poll(() => why({ temporalServerName: 'temporal.test', temporalApiKey: 'x' })).toMatch(/UNAUTHENTICATED/);
});
