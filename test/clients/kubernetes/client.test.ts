import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline, type Duplex } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { inspect, promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BadKubeconfig, isNotFound, KubeUnreachable } from '../../../clients/kubernetes/errors.js';
import { microTime } from '../../../clients/kubernetes/objects.js';
import { configMaps, namespaces, notInstalled, useApiServer } from './fixture.js';

const api = useApiServer();
const system = { resource: namespaces, name: 'kube-system' };
const patient = { timeoutMs: 60_000 };
const failure = (call: Promise<unknown>) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  );

async function created() {
  const name = 'a';
  const ref = { resource: configMaps, name, namespace: await api.namespace() };
  return {
    ref,
    object: await api.admin.create(configMaps, { metadata: { name, namespace: ref.namespace }, data: { a: '0' } }),
  };
}

describe('objects', () => {
  test('are created, read, updated, patched and deleted', async () => {
    const { ref, object } = await created();
    await api.admin.update(ref, { ...object, data: { a: 'é' } });
    await api.admin.patch(ref, { data: { b: '2' } }, { fieldManager: 'tester' });
    expect(await api.admin.get(ref)).toMatchObject({
      data: { a: 'é', b: '2' },
      metadata: { managedFields: expect.arrayContaining([expect.objectContaining({ manager: 'tester' })]) },
    });
    await expect(api.admin.update(ref, object)).rejects.toMatchObject({ status: 409, reason: 'Conflict' });
    expect(await api.admin.delete(ref)).toBe('deleted');
    expect(await api.admin.delete(ref)).toBe('absent');
    expect(await api.admin.get(ref)).toBeUndefined();
    expect(isNotFound(await failure(api.admin.patch(ref, {})))).toBe(true);
  });

  test('have their status patched through the subresource', async () => {
    const ref = { resource: namespaces, name: await api.namespace() };
    const status = { conditions: [{ type: 'Tested', status: 'True' }] };
    expect(await api.admin.patch(ref, { status }, { subresource: 'status' })).toMatchObject({ status });
  });

  test('are left alone by a dry run', async () => {
    const { ref, object } = await created();
    await api.admin.create(configMaps, { metadata: { name: 'b', namespace: ref.namespace } }, { dryRun: true });
    await api.admin.patch(ref, { data: { a: '1' } }, { dryRun: true });
    await api.admin.delete(ref, { dryRun: true });
    expect((await api.admin.list(configMaps, { namespace: ref.namespace })).items).toEqual([object]);
  });

  test('are deleted only if the preconditions hold', async () => {
    const { ref, object } = await created();
    const { uid, resourceVersion } = object.metadata;
    await api.admin.patch(ref, { data: { a: '1' } });
    await expect(api.admin.delete(ref, { uid, resourceVersion })).rejects.toMatchObject({ status: 409 });
    expect(await api.admin.delete(ref, { uid })).toBe('deleted');
    await api.admin.create(configMaps, { metadata: { name: ref.name, namespace: ref.namespace } });
    expect(await api.admin.delete(ref, { uid })).toBe('replaced');
    expect(await api.admin.delete(ref, { uid, resourceVersion })).toBe('replaced');
    expect(await api.admin.get(ref)).toBeDefined();
  });

  test('cannot have a name that addresses something else', async () => {
    const { ref } = await created();
    for (const name of ['', '.', '..', 'a/status'])
      await expect(api.admin.delete({ ...ref, name })).rejects.toThrow(RangeError);
    expect(await api.admin.get({ ...ref, name: 'a?b' })).toBeUndefined();
  });

  test('take a microTime', async () => {
    const leases = { group: 'coordination.k8s.io', version: 'v1', plural: 'leases', kind: 'Lease' };
    const lease = { metadata: { name: 'a', namespace: await api.namespace() }, spec: { renewTime: microTime(1001) } };
    expect((await api.admin.create(leases, lease)).spec).toEqual({ renewTime: '1970-01-01T00:00:01.001000Z' });
  });

  test('are listed in pages, from the start again when a page expires', async () => {
    const namespace = await api.namespace();
    for (const name of 'abcde') await api.admin.create(configMaps, { metadata: { name, namespace, labels: { name } } });
    const { kube, requests } = await api.throughGateway(
      (_, response) => requests.length === 2 && response.writeHead(410).end(),
    );
    const { items } = await kube.list(configMaps, { namespace, limit: 2, labelSelector: 'name notin (c)' });
    expect(items.map((item) => `${item.kind} ${item.metadata.name}`)).toEqual(
      [...'abde'].map((name) => `ConfigMap ${name}`),
    );
    expect(requests.filter(({ url }) => !url!.includes('continue='))).toHaveLength(2);
  });
});

describe('errors', () => {
  test('name an API that is not installed, which is never an absent object', async () => {
    for (const resource of [notInstalled, { ...notInstalled, group: '' }, { ...notInstalled, group: 'apps' }]) {
      const ref = { resource, name: 'a' };
      for (const error of await Promise.all(
        [api.admin.get(ref), api.admin.delete(ref), api.admin.list(resource)].map(failure),
      )) {
        expect(error).toMatchObject({
          status: 404,
          reason: 'ApiNotInstalled',
          message: expect.stringContaining('not installed'),
        });
      }
    }
  });

  test('name a missing right', async () => {
    const kube = await api.connect({ user: { token: api.tokenOf('agent') } });
    await expect(kube.patch(system, {}, { subresource: 'status' })).rejects.toThrow(
      'missing the right to patch namespaces/status',
    );
  });

  test.each([404, 200, 503])("tell a gateway's %i from the API server's, and do not quote it", async (code) => {
    const { kube } = await api.throughGateway((incoming, response) =>
      response.writeHead(code).end(JSON.stringify(incoming.headers)),
    );
    for (const error of await Promise.all(
      [kube.get(system), kube.list(namespaces), kube.delete(system)].map(failure),
    )) {
      expect(error).toMatchObject({ status: code, reason: 'Unknown' });
      expect(inspect(error)).not.toContain(api.tokenOf('admin'));
    }
  });

  test('are not thrown by a raw request', async () => {
    expect(await api.admin.request('GET', '/livez/ping')).toMatchObject({ status: 200, text: 'ok' });
    expect(await api.admin.request('GET', '/none')).toMatchObject({ status: 404 });
  });
});

describe('the transport', () => {
  test('shares a connection, and tells the server the deadline of a write', async () => {
    const { kube, requests } = await api.throughGateway();
    await kube.get(system);
    await kube.patch(system, {}, { timeoutMs: 30_000 });
    expect(requests[1].socket).toBe(requests[0].socket);
    expect(Number(/timeout=(\d+)ms/.exec(requests[1].url!)?.[1])).toBeLessThanOrEqual(30_000);
  });

  test('waits as a 429 asks, a bounded number of times, and not past the deadline', async () => {
    let retryAfter = (): string | undefined => (requests.length === 1 ? '1' : undefined);
    const { kube, requests } = await api.throughGateway(
      (_, response) => retryAfter() && response.writeHead(429, { 'Retry-After': retryAfter() }).end(),
    );
    const startedAtMs = performance.now();
    expect(await kube.get(system, patient)).toBeDefined();
    expect(performance.now() - startedAtMs).toBeGreaterThan(990);

    for (const [seconds, attempts] of [
      ['0', 5],
      ['3600', 1],
    ] as const) {
      requests.length = 0;
      retryAfter = () => seconds;
      await expect(kube.get(system, patient)).rejects.toMatchObject({ status: 429 });
      expect(requests).toHaveLength(attempts);
    }
  });

  test('repeats a read on a stale connection, but not a create', async () => {
    const { kube, requests } = await api.throughGateway(({ socket }) => requests.length % 2 === 0 && socket.destroy());
    await kube.get(system);
    expect(await kube.get(system)).toBeDefined();
    await expect(kube.create(namespaces, { metadata: { name: 'once' } })).rejects.toThrow(KubeUnreachable);
    expect(requests.map(({ method }) => method)).toEqual(['GET', 'GET', 'GET', 'POST']);
  });

  test('gives up on swallowed connections, all at once', async () => {
    const { kube, proxy } = await api.throughProxy();
    await Promise.all([kube.get(system), kube.get(system), kube.get(system)]);
    proxy.swallow();
    await expect(kube.get(system, { timeoutMs: 200 })).rejects.toThrow('no answer within 200ms');
    expect(await kube.get(system)).toBeDefined();
    proxy.cut();
    const error = await failure(kube.get(system));
    expect(error).toMatchObject({ name: 'KubeUnreachable', cause: { code: expect.stringMatching(/^E/) } });
    expect(inspect(error, { depth: 9 })).not.toContain(api.tokenOf('admin'));
  });

  test('times out on a body that never ends', async () => {
    const { kube } = await api.throughGateway((_, response) => response.write('{'));
    await expect(kube.get(system, { timeoutMs: 300 })).rejects.toThrow(KubeUnreachable);
  });

  test('ends a call when it is aborted or the client is closed', async () => {
    const { kube } = await api.throughGateway(() => true);
    const stop = new AbortController();
    const calls = [kube.get(system, { ...patient, signal: stop.signal }), kube.get(system, patient)].map(failure);
    stop.abort(new Error('stopped'));
    kube.close();
    expect((await Promise.all(calls)).map(({ message }) => message)).toEqual([
      'stopped',
      expect.stringContaining('closed'),
    ]);
  });
});

describe('credentials', () => {
  test('are not sent to a server that the authority does not vouch for', async () => {
    const cluster = { 'certificate-authority-data': undefined };
    await expect((await api.connect({ cluster })).get(system)).rejects.toThrow(/self.signed/);
    expect(
      await (await api.connect({ cluster: { ...cluster, 'insecure-skip-tls-verify': true } })).get(system),
    ).toBeDefined();
    await expect((await api.connect({ cluster: { 'tls-server-name': 'other' } })).get(system)).rejects.toThrow(
      'altnames',
    );
  });

  test('follow a rotated token file', async () => {
    writeFileSync(join(api.dir, 'token'), 'expired\n');
    const kube = await api.connect({ user: { tokenFile: 'token' } });
    await expect(kube.get(system)).rejects.toThrow('rejected the credentials');
    writeFileSync(join(api.dir, 'token'), `${api.tokenOf('admin')}\n`);
    expect(await kube.get(system)).toBeDefined();
  });

  test('impersonate', async () => {
    const kube = await api.connect({ user: { token: api.tokenOf('admin'), as: 'nobody' } });
    await expect(kube.get(system)).rejects.toThrow('User "nobody"');
  });

  test('present a client certificate, and name a broken one', async () => {
    const user = { 'client-certificate': api.certFile, 'client-key-data': readFileSync(api.keyFile, 'base64') };
    const { kube } = await api.throughGateway(
      ({ socket }, response) => response.end((socket as TLSSocket).getPeerCertificate().subjectaltname),
      user,
    );
    expect((await kube.request('GET', '/who')).text).toContain('127.0.0.1');
    const broken = await api.connect({ user: { ...user, 'client-key-data': 'bm8=' } });
    await expect(broken.get(system)).rejects.toThrow(BadKubeconfig);
  });

  const plugin = (script: string) => ({
    exec: { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args: ['-e', script] },
  });

  test('come from a plugin, which runs again only when they are refused', async () => {
    const runs = join(api.dir, 'runs');
    const kube = await api.connect({
      user: plugin(`
        fs.appendFileSync(${JSON.stringify(runs)}, '.');
        const token = fs.statSync(${JSON.stringify(runs)}).size === 1 ? 'revoked' : '${api.tokenOf('admin')}';
        const status = { token, expirationTimestamp: '2999-01-01T00:00:00Z' };
        console.log(JSON.stringify({ ...JSON.parse(process.env.KUBERNETES_EXEC_INFO), status }));`),
    });
    await Promise.all([1, 2, 3].map(() => kube.get(system, patient)));
    expect(await kube.get(system)).toBeDefined();
    expect(readFileSync(runs, 'utf8')).toBe('..');
  });

  test("are not quoted from a plugin's bad output", async () => {
    const error = await failure((await api.connect({ user: plugin(`console.log('s3cret')`) })).get(system, patient));
    expect(error.message).toContain('its output is not JSON');
    expect(inspect(error)).not.toContain('s3cret');
  });

  const connectProxy = (tunnel: (client: Duplex, greeting: Buffer) => void) =>
    createServer().on('connect', (_, client) => tunnel(client, Buffer.from('HTTP/1.1 200 OK\r\n\r\n')));
  const socksProxy = (tunnel: (client: Duplex, greeting: Buffer) => void) =>
    createTcpServer((client) =>
      client.once('data', () => {
        client.write(Buffer.from('0500', 'hex'));
        client.once('data', () => tunnel(client, Buffer.from('05000001000000000000', 'hex')));
      }),
    );

  test.each([
    ['http', connectProxy],
    ['socks5', socksProxy],
  ])('pass through a %s proxy-url, on one tunnel', async (scheme, createProxy) => {
    let tunnels = 0;
    const proxy = createProxy((client, greeting) => {
      tunnels++;
      client.write(greeting);
      pipeline(client, connect(api.server.port, '127.0.0.1'), client, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const cluster = { 'proxy-url': `${scheme}://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
    const kube = await api.connect({ cluster });
    expect(await kube.get(system)).toEqual(await kube.get(system));
    expect(tunnels).toBe(1);
    await expect(
      (await api.connect({ cluster: { ...cluster, 'tls-server-name': 'other' } })).get(system),
    ).rejects.toThrow('altnames');
  });

  test('from a plain kubeconfig do not load the library, and idle connections let the process end', async () => {
    const script = `
      import { createRequire } from 'node:module';
      import { connectKubernetes } from '${new URL('../../../dist/clients/kubernetes/client.js', import.meta.url)}';
      const { status } = await (await connectKubernetes({ kubeconfig: process.argv[1] })).request('GET', '/api');
      console.log(status, Object.keys(createRequire(import.meta.url).cache).some((file) => file.includes('node-fetch')));`;
    const args = ['--input-type=module', '-e', script, api.server.kubeconfigPath];
    expect((await promisify(execFile)(process.execPath, args, { env: {}, timeout: 25_000 })).stdout).toBe(
      '200 false\n',
    );
  });
});
