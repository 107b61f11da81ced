import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline, type Duplex } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { inspect, promisify } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { checkApi } from '../../../cli/operator/doctor/kubernetes.js';
import { connectKubernetes } from '../../../clients/kubernetes/client.js';
import { BadKubeconfig, isNotFound, KubeUnreachable } from '../../../clients/kubernetes/errors.js';
import { microTime } from '../../../clients/kubernetes/objects.js';
import { proxyVariables, startHttpProxy } from '../../harness/http-proxy.js';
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

  test('name an aggregated API server that is missing or down', async () => {
    const resource = {
      group: 'down.rollcall.dev',
      version: 'v1',
      plural: 'things',
      kind: 'Thing',
      aggregated: true,
    } as const;
    await expect(api.admin.list(resource)).rejects.toThrow('Is the APIService v1.down.rollcall.dev there?');

    const apiServices = { group: 'apiregistration.k8s.io', version: 'v1', plural: 'apiservices', kind: 'APIService' };
    const service = { namespace: 'default', name: 'absent' };
    const spec = { group: resource.group, version: 'v1', service, groupPriorityMinimum: 100, versionPriority: 1 };
    const { metadata } = await api.admin.create(apiServices, { metadata: { name: 'v1.down.rollcall.dev' }, spec });
    onTestFinished(async () => void (await api.admin.delete({ resource: apiServices, name: metadata.name })));
    await expect.poll(() => failure(api.admin.list(resource))).toMatchObject({ status: 503, reason: 'ApiUnavailable' });
    const reading = { platform: { resource, installHint: '' } } as never;
    expect((await checkApi(api.admin, reading)).findings).toMatchObject([
      { result: 'failed', fix: expect.stringContaining('kubectl describe apiservice v1.down.rollcall.dev') },
    ]);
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

  test('follow a token that is replaced inside the kubeconfig', async () => {
    const good = readFileSync(api.server.kubeconfigPath, 'utf8');
    const kubeconfig = join(api.dir, 'mounted');
    writeFileSync(kubeconfig, good.replace(api.tokenOf('admin'), 'expired'));
    const kube = await connectKubernetes({ kubeconfig });
    onTestFinished(() => kube.close());
    await expect(kube.get(system)).rejects.toThrow('rejected the credentials');
    writeFileSync(kubeconfig, good);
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

  test('come from a plugin that asks about the cluster, prompts, and takes longer than a call may', async () => {
    const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => stderr.mockRestore());
    const { exec } = plugin(`
      const { cluster } = JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec;
      console.error('Log in to', cluster.server, atob(cluster['certificate-authority-data']).slice(5, 22));
      setTimeout(() => console.log(JSON.stringify({ status: { token: cluster.config.token } })), 500);`);
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { token: api.tokenOf('admin') } }];
    const kube = await api.connect({ cluster: { extensions }, user: { exec: { ...exec, provideClusterInfo: true } } });
    await expect(kube.get(system, { timeoutMs: 100 })).rejects.toThrow('login plugin gave no credentials within 100ms');
    await kube.logIn();
    expect(await kube.get(system)).toBeDefined();
    expect(stderr.mock.calls).toEqual([[`Log in to ${api.server.url} BEGIN CERTIFICATE\n`]]);
  });

  test.each([
    [{ command: 'rollcall-no-such-plugin', installHint: 'Get it from IT.' }, 'it is not installed. Get it from IT.'],
    [{ interactiveMode: 'Always' }, 'it needs a terminal'],
    [plugin('console.log("{}")').exec, 'no status.token'],
    [plugin('console.error("session expired"); process.exitCode = 3').exec, 'it ended with 3. session expired'],
  ])('that a plugin cannot give are blamed on it: %#', async (exec, why) => {
    const kube = await api.connect({ user: { exec: { ...plugin('').exec, ...exec } } });
    await expect(kube.get(system, patient)).rejects.toMatchObject({
      name: 'BadKubeconfig',
      message: expect.stringContaining(why),
    });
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

  test("pass through HTTPS_PROXY, whose refusal is not the server's", async () => {
    const proxy = await startHttpProxy({ 'hub.test:443': api.server.port });
    onTestFinished(proxy.stop);
    const through = (url: string, server = 'https://hub.test') => {
      for (const [name, value] of Object.entries(proxyVariables(url))) vi.stubEnv(name, value);
      return api.connect({ cluster: { server, 'tls-server-name': 'kubernetes' } }).then((kube) => kube.get(system));
    };
    expect(await through(proxy.url)).toBeDefined();
    await expect(through(proxy.url, 'https://dead.test')).rejects.toThrow(KubeUnreachable);
    await expect(through(proxy.url.replace('user', 'other'))).rejects.toThrow(BadKubeconfig);
    proxy.stop();
    await expect(through(proxy.url)).rejects.toMatchObject({
      name: 'BadKubeconfig',
      message: expect.stringContaining('NO_PROXY'),
    });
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
