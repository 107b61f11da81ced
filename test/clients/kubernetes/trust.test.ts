import { once } from 'node:events';
import { createServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { connectKubernetes } from '../../../clients/kubernetes/client.js';
import { BadKubeconfig, KubeUnreachable } from '../../../clients/kubernetes/errors.js';
import { useFolder } from '../../security/folder.js';
import { certify, inDays, save } from '../../security/pki.js';

const folder = await useFolder();
const root = certify('root');
const intermediate = certify('intermediate', root, { authority: true });
const serving = certify('server', intermediate);

async function serve(options: ServerOptions = {}) {
  const tls = { cert: serving.cert + intermediate.cert, key: serving.key, ...options };
  const server = createServer(tls, (_, response) => response.end('ok'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`, stop };
}

async function client(server: string, ca: string, user = {}) {
  const dir = folder.fresh();
  const config = {
    'current-context': 'x',
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server, 'certificate-authority': save(dir, 'ca.crt', ca) } }],
    users: [{ name: 'u', user }],
  };
  const kube = await connectKubernetes({ kubeconfig: save(dir, 'config', stringify(config)) });
  onTestFinished(() => kube.close());
  return { dir, ask: async (timeoutMs = 30_000) => (await kube.request('GET', '/livez', { timeoutMs })).text };
}

test.each([root, intermediate])('a CA file with only the $name is enough', async ({ cert }) => {
  expect(await (await client((await serve()).url, cert)).ask()).toBe('ok');
});

test('another intermediate of the same root is not, and a mended CA file is read at once', async () => {
  const { ask, dir } = await client((await serve()).url, certify('sibling', root, { authority: true }).cert);
  await expect(ask()).rejects.toThrow(BadKubeconfig);
  save(dir, 'ca.crt', intermediate.cert);
  expect(await ask()).toBe('ok');
});

test.each([
  ['has expired', { endMs: inDays(-1) }],
  ['altnames', { host: 'other.example' }],
])("a server's certificate that fails with %j is not taken for silence", async (why, options) => {
  const { cert, key } = certify('server', root, options);
  const { ask } = await client((await serve({ cert, key })).url, root.cert);
  await expect(ask()).rejects.toMatchObject({ name: 'BadKubeconfig', message: expect.stringContaining(why) });
});

test('nor is a server that demands a client certificate', async () => {
  const { ask } = await client((await serve({ requestCert: true, ca: root.cert })).url, root.cert);
  await expect(ask()).rejects.toThrow(BadKubeconfig);
});

test.each([
  ['fails', 'process.exit(1)', 30_000],
  ['is slow', 'setTimeout(() => {}, 3000)', 100],
])('nor is a login plugin that %s', async (_, script, timeoutMs) => {
  const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args: ['-e', script] };
  const { ask } = await client((await serve()).url, root.cert, { exec });
  await expect(ask(timeoutMs)).rejects.toThrow(BadKubeconfig);
});

test('a closed port is', async () => {
  const { url, stop } = await serve();
  stop();
  await expect((await client(url, root.cert)).ask()).rejects.toThrow(KubeUnreachable);
});
