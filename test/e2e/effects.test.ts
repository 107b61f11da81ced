import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually } from '../harness/member.js';
import { useWorld } from '../harness/world.js';

const world = useWorld({ hub: false });
const secrets = { group: '', version: 'v1', plural: 'secrets', kind: 'Secret' };

const calls: { headers: any; body: string; event: any; status: number }[] = [];
const receiver = createServer(async (request, response) => {
  const body = await text(request);
  const event = JSON.parse(body);
  if (event.subject === 'unanswered') return;
  const status =
    event.subject === 'hooked' && calls.filter((call) => call.event.id === event.id).length === 0 ? 503 : 204;
  calls.push({ headers: request.headers, body, event, status });
  response.writeHead(status).end();
});

beforeAll(async () => {
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const webhookSecretFile = join(world.stack.dir, 'webhook-secret');
  writeFileSync(webhookSecretFile, '\ufeffs3cret-key\r\n');
  const webhookUrl = `http://caller:passw0rd%@127.0.0.1:${(receiver.address() as AddressInfo).port}/hook?token=t0ken`;
  world.hub = await world.startHub({ webhookUrl, webhookSecretFile, argocdNamespace: 'default' });
});
afterAll(() => receiver.close().closeAllConnections());

describe.concurrent('the webhook', () => {
  test('gets each transition as a signed CloudEvent, in order, with the same id on a retry', async () => {
    const cluster = await world.ready('hooked');
    cluster.stopBeating();
    const mine = () => calls.filter(({ event }) => event.subject === 'hooked');
    await eventually(() => expect(mine()).toHaveLength(6));

    const types = ['ready', 'silent', 'evicted'].map((kind) => `dev.rollcall.cluster.${kind}`);
    expect(mine().map(({ event, status }) => [event.type, status])).toEqual(
      types.flatMap((type) => [
        [type, 503],
        [type, 204],
      ]),
    );
    expect(new Set(mine().map(({ event }) => event.id)).size).toBe(3);
    expect(mine()[5]!.event).toMatchObject({
      specversion: '1.0',
      source: '/rollcall/native',
      data: { from: 'silent', to: 'evicted', mode: 'enforce' },
    });
    for (const { headers, body, event } of mine()) {
      const signature = createHmac('sha256', 's3cret-key')
        .update(`${event.id}.${headers['webhook-timestamp']}.${body}`)
        .digest('base64');
      expect(headers).toMatchObject({
        'webhook-id': event.id,
        'webhook-signature': `v1,${signature}`,
        authorization: `Basic ${btoa('caller:passw0rd%')}`,
      });
    }
  });

  test('that never answers holds up no verdict, and its secrets stay out of logs and histories', async () => {
    const cluster = await world.ready('unanswered');
    cluster.stopBeating();
    await cluster.reaches('evicted');
    await eventually(async () =>
      expect((await cluster.workflow.describe()).raw.pendingActivities![0]!.attempt).toBeGreaterThan(1),
    );
    const seen =
      readFileSync(world.hub.process.logPath, 'utf8') +
      JSON.stringify([await cluster.workflow.describe(), await cluster.runs()]);
    expect(seen).not.toMatch(/passw0rd|t0ken|s3cret/);
  });
});

test.concurrent(
  "Argo CD's cluster Secret gets the state label, by its own name or the cluster's name in it",
  async () => {
    const labels = { 'argocd.argoproj.io/secret-type': 'cluster', env: 'prod' };
    const make = (name: string, more: object) =>
      world.kube.create(secrets, { metadata: { name, namespace: 'default', labels }, ...more });
    const labelsOf = async (name: string) =>
      (await world.kube.get({ resource: secrets, namespace: 'default', name }))!.metadata.labels;
    await make('argo', {});
    await make('unrelated', {});
    const cluster = await world.ready('argo');
    await eventually(async () => expect(await labelsOf('argo')).toEqual({ ...labels, 'rollcall.dev/state': 'ready' }));

    cluster.stopBeating();
    await cluster.reaches('evicted');
    await make('cluster-10.0.0.1-123', { stringData: { name: 'argo' } });
    for (const name of ['argo', 'cluster-10.0.0.1-123']) {
      await eventually(async () =>
        expect(await labelsOf(name)).toEqual({ ...labels, 'rollcall.dev/state': 'evicted' }),
      );
    }
    expect(await labelsOf('unrelated')).toEqual(labels);
  },
);
