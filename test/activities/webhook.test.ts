import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { deliveryActivities } from '../../activities/deliveries.js';
import { sendWebhook } from '../../activities/webhook.js';
import { Metrics } from '../../clients/metrics.js';
import type { Transition } from '../../domain/liveness/transition.js';
import { proxyVariables, startHttpProxy } from '../harness/http-proxy.js';
import { recordingLog, useFolder } from '../security/folder.js';
import { save } from '../security/pki.js';

const folder = await useFolder();
const transition = { id: 'one', kind: 'silent', atMs: 0, cluster: 'edge' } as Transition;

async function receiver(status = 204, headers: OutgoingHttpHeaders = {}) {
  const calls: { headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (incoming, response) => {
    calls.push({ headers: incoming.headers, body: await text(incoming) });
    response.writeHead(status, headers).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { calls, port, url: `http://127.0.0.1:${port}` };
}

function call(url: string, secret: string | Buffer = 'plain-key') {
  const webhook = { url, secretFile: save(folder.fresh(), 'secret', secret), platform: 'native' };
  const senders = { webhook: (each: Transition) => sendWebhook(webhook, each) };
  return deliveryActivities(senders, new Metrics(), recordingLog().log).callWebhook(transition);
}

test.each<[string | Buffer, string[]]>([
  ['whsec_a2V5IQ==', ['key!']],
  ['a2V5IQ==\n', ['a2V5IQ==', 'key!']],
  ['plain-key\nwhsec_a2V5IQ==', ['plain-key', 'key!']],
  [Buffer.from('\ufeffplain-key\r\n', 'utf16le'), ['plain-key']],
])('secret file %# signs with each key that it may mean', async (secret, keys) => {
  const { url, calls } = await receiver();
  await call(url, secret);
  const { headers, body } = calls[0]!;
  const sign = (key: string) =>
    createHmac('sha256', key).update(`one.${headers['webhook-timestamp']}.${body}`).digest('base64');
  expect(headers['webhook-signature']).toBe(keys.map((key) => `v1,${sign(key)}`).join(' '));
});

test.each([
  [410, undefined, true, undefined],
  [429, '120', false, 120_000],
  [503, 'Fri, 01 Jan 2999 00:00:00 GMT', false, 3_600_000],
  [503, 'soon', false, undefined],
  [302, undefined, false, undefined],
])('an answer of %i with Retry-After %j tells Temporal when to try again', async (status, after, final, delayMs) => {
  const { url, calls } = await receiver(status, { location: '/moved', ...(after && { 'retry-after': after }) });
  const failure = await call(url).catch((error) => error);
  expect(failure.message).toBe(`the webhook answered ${status}`);
  expect([Boolean(failure.nonRetryable), failure.nextRetryDelay ?? undefined]).toEqual([final, delayMs]);
  expect(calls).toHaveLength(1);
});

test('it goes through the proxy', async () => {
  const { port, calls } = await receiver();
  const proxy = await startHttpProxy({ 'hooks.test': port });
  onTestFinished(proxy.stop);
  for (const [name, value] of Object.entries(proxyVariables(proxy.url))) vi.stubEnv(name, value);
  await call('http://hooks.test/hook');
  expect(JSON.parse(calls[0]!.body)).toMatchObject({ id: 'one' });
  await expect(call('https://dead.test/hook')).rejects.toThrow('502');
});
