import { once } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { afterAll, expect, test } from 'vitest';
import { clusterLabel } from '../../../platforms/argocd/secret.js';
import { secrets } from '../../../platforms/witness.js';
import { startProxy } from '../../../sandbox/proxy.js';
import { eventually } from '../../harness/member.js';
import { E, G, useWorld } from '../../harness/world.js';
import { certify } from '../../security/pki.js';

const world = useWorld({ hub: { witnessSecretNamespaces: 'default', argocdNamespace: 'default', argocdSkip: true } });
const authority = certify('member-ca');
const running: (() => unknown)[] = [];
afterAll(() => Promise.all(running.map((stop) => stop())));

/** A `/livez` that notes who asks, and leaves hanging whoever `answers` turns down. */
async function startMember() {
  const member = {
    port: 0,
    tokens: new Set<string | undefined>(),
    answers: (() => true) as (headers: IncomingHttpHeaders) => boolean,
  };
  const server = createServer({ ...certify('member', authority), keepAliveTimeout: 60_000 }, (request, response) => {
    member.tokens.add(request.headers.authorization);
    if (member.answers(request.headers)) response.end('ok');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  running.push(() => server.close().closeAllConnections());
  return Object.assign(member, { port: (server.address() as AddressInfo).port });
}

async function agentless(name: string, port: number, apiServer: object = {}) {
  const url = `https://127.0.0.1:${port}`;
  const cluster = await world.create(name, {
    agentless: true,
    apiServer: { url, caBundle: authority.cert, ...apiServer },
  });
  await cluster.reaches('ready');
  return cluster;
}

test('a Cluster with no agent needs an address', async () => {
  await expect(world.create('nowhere', { agentless: true })).rejects.toThrow('agentless needs apiServer');
});

test("an agentless Cluster is probed with its Secret's token, and its eviction skips it in Argo CD", async () => {
  const [member, control] = await Promise.all([startMember(), startMember()]);
  const way = await startProxy(member.port);
  running.push(way.stop);
  const ref = { resource: secrets, namespace: 'default', name: 'edge' };
  const skipped = async () => (await world.kube.get(ref))!.metadata.annotations?.['argocd.argoproj.io/skip-reconcile'];
  await world.kube.create(secrets, {
    metadata: { name: 'edge', namespace: 'default', labels: clusterLabel },
    stringData: { token: 'one' },
  });
  const [cluster, steady] = await Promise.all([
    agentless('edge', way.port, { secretRef: { namespace: 'default', name: 'edge' } }),
    agentless('steady', control.port),
  ]);
  expect([...member.tokens]).toEqual(['Bearer one']);

  way.stall();
  await cluster.reaches('evicted');
  await expect.poll(skipped).toBe('true');
  await world.kube.patch(ref, { stringData: { token: 'two' } });
  member.answers = ({ authorization }) => authorization === 'Bearer two';
  way.heal();
  await cluster.reaches('ready');
  await expect.poll(skipped).toBeUndefined();
  expect([cluster.states, steady.states]).toEqual([['ready', 'silent', 'evicted', 'ready'], ['ready']]);
  await world.clear();
});

test('a cluster that only the second replica can reach stays Ready', async () => {
  const [member, control] = await Promise.all([startMember(), startMember()]);
  // Only the second replica may read this Secret, so the member can tell the two apart.
  const secretRef = { namespace: 'kube-public', name: 'far' };
  await world.kube.create(secrets, { metadata: secretRef, stringData: { token: 'second' } });
  const [cluster] = await Promise.all([agentless('far', member.port, { secretRef }), agentless('near', control.port)]);
  const second = await world.startHub({ witnessSecretNamespaces: 'kube-public' });
  const missed = () => world.metric('rollcall_probes_total{result="missed"}');
  const before = await missed();

  member.answers = ({ authorization }) => authorization === 'Bearer second';
  await world.hearsFor(G + E + 1_000);
  await eventually(async () => expect(await missed()).toBeGreaterThan(before));
  expect(await world.metric('rollcall_probes_total{result="alive"}', second)).toBeGreaterThan(0);
  expect(cluster.states).toEqual(['ready']);
});
