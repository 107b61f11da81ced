import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { checkHealth } from '../../agent/health.js';
import { connectKubernetes } from '../../clients/kubernetes/client.js';
import { useFolder } from '../security/folder.js';
import { certify, save } from '../security/pki.js';

const folder = await useFolder();
const root = certify('root');
const intermediate = certify('intermediate', root, { authority: true });
const { cert, key } = certify('server', intermediate);

const answering = (status: number): RequestListener => {
  return (_, response) => response.writeHead(status, { 'retry-after': '0' }).end();
};
const plugin = (script: string) => ({
  exec: { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args: ['-e', script] },
});

async function reasonFor({ serve = answering(200), ca = root.cert, user = {}, timeoutMs = 30_000, closed = false }) {
  const server = createServer({ cert: cert + intermediate.cert, key }, serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cluster = {
    server: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    'certificate-authority-data': btoa(ca),
  };
  const config = {
    'current-context': 'x',
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster }],
    users: [{ name: 'u', user }],
  };
  const kube = await connectKubernetes({ kubeconfig: save(folder.fresh(), 'config', JSON.stringify(config)) });
  onTestFinished(() => void (kube.close(), server.close().closeAllConnections()));
  if (closed) server.close();
  const health = await checkHealth(kube, timeoutMs);
  return health.healthy ? 'healthy' : health.reason;
}

test.each<[string, string, Parameters<typeof reasonFor>[0]]>([
  ['200', 'healthy', {}],
  ['a CA file with only an intermediate', 'healthy', { ca: intermediate.cert }],
  ['/healthz alone', 'healthy', { serve: (ask, answer) => answering(ask.url === '/healthz' ? 200 : 403)(ask, answer) }],
  ['500', 'APIServerUnhealthy', { serve: answering(500) }],
  ['502', 'APIServerUnhealthy', { serve: answering(502) }],
  ['a closed port', 'APIServerUnreachable', { closed: true }],
  ['a dropped connection', 'APIServerUnreachable', { serve: ({ socket }) => socket.destroy() }],
  ['no answer', 'APIServerUnreachable', { serve: () => undefined, timeoutMs: 1_000 }],
  ...[302, 400, 401, 403, 404, 407, 429].map((status): [string, string, object] => [
    String(status),
    'AgentCannotCheck',
    { serve: answering(status) },
  ]),
  ['an answer that is not HTTP', 'AgentCannotCheck', { serve: ({ socket }) => socket.end('hello\r\n\r\n') }],
  ['an untrusted certificate', 'AgentCannotCheck', { ca: certify('another').cert }],
  ['a missing token file', 'AgentCannotCheck', { user: { tokenFile: 'missing' } }],
  ['a login plugin that fails', 'AgentCannotCheck', { user: plugin('process.exit(1)') }],
  ['a login plugin that hangs', 'AgentCannotCheck', { user: plugin('setTimeout(() => {}, 2000)'), timeoutMs: 100 }],
])('a check that meets %s gives %s', async (_, reason, scene) => expect(await reasonFor(scene)).toBe(reason));
