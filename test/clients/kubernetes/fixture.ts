import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { connectKubernetes, type Kube } from '../../../clients/kubernetes/client.js';
import { startProxy } from '../../../sandbox/proxy.js';
import type { KubernetesServer } from '../../../sandbox/servers/kubernetes.js';
import { borrowKubernetes } from '../../harness/servers.js';

export const configMaps = { group: '', version: 'v1', plural: 'configmaps', kind: 'ConfigMap' };
export const namespaces = { group: '', version: 'v1', plural: 'namespaces', kind: 'Namespace' };
export const notInstalled = { group: 'none.rollcall.dev', version: 'v1', plural: 'things', kind: 'Thing' };

/** Answers a request itself and returns true, or lets it through to the API server. */
type Intercept = (incoming: IncomingMessage, response: ServerResponse) => unknown;

/** A real API server for one test file, and ways to reach it. */
export function useApiServer() {
  const dir = mkdtempSync(join(tmpdir(), 'rollcall-kube-'));
  let count = 0;

  const api = {
    dir,
    server: undefined as unknown as KubernetesServer,
    admin: undefined as unknown as Kube,
    /** A path in the server's own folder. */
    serverPath: (...parts: string[]): string => join(dirname(api.server.kubeconfigPath), ...parts),
    get certFile(): string {
      return api.serverPath('certs', 'apiserver.crt');
    },
    get keyFile(): string {
      return api.serverPath('certs', 'apiserver.key');
    },

    tokenOf: (user: string): string => parse(readFileSync(api.server.kubeconfigFor(user), 'utf8')).users[0].user.token,

    async namespace() {
      return (await api.admin.create(namespaces, { metadata: { name: `test-${count++}` } })).metadata.name;
    },

    /** A client with the admin's kubeconfig, changed as given. */
    async connect({ cluster = {}, user = undefined as object | undefined } = {}) {
      const config = parse(readFileSync(api.server.kubeconfigPath, 'utf8'));
      Object.assign(config.clusters[0].cluster, cluster);
      if (user) config.users[0].user = user;
      const kubeconfig = join(dir, `changed-${count++}`);
      writeFileSync(kubeconfig, stringify(config));
      const kube = await connectKubernetes({ kubeconfig });
      onTestFinished(() => kube.close());
      return kube;
    },

    async throughProxy() {
      const proxy = await startProxy(api.server.port);
      onTestFinished(() => proxy.stop());
      return { proxy, kube: await api.connect({ cluster: { server: `https://127.0.0.1:${proxy.port}` } }) };
    },

    /** A gateway that serves the API server under a path prefix, and records what it is asked. */
    async throughGateway(intercept: Intercept = () => false, user?: object) {
      const requests: IncomingMessage[] = [];
      const cert = readFileSync(api.certFile);
      const tls = { cert, key: readFileSync(api.keyFile), requestCert: true, rejectUnauthorized: false };
      const gateway = createServer(tls, (incoming, response) => {
        requests.push(incoming);
        if (!incoming.url!.startsWith('/k8s/hub/')) return void response.writeHead(502).end();
        if (intercept(incoming, response)) return;
        const { method, headers } = incoming;
        const onward = request(
          api.server.url + incoming.url!.slice('/k8s/hub'.length),
          { method, headers, ca: cert },
          (answer) => {
            response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
            answer.pipe(response);
          },
        );
        incoming.pipe(onward).on('error', () => response.destroy());
        response.on('close', () => onward.destroy());
      });
      await once(gateway.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => void gateway.close().closeAllConnections());
      const server = `https://127.0.0.1:${(gateway.address() as AddressInfo).port}/k8s/hub/`;
      return { requests, kube: await api.connect({ cluster: { server }, user }) };
    },
  };

  beforeAll(async () => {
    api.server = await borrowKubernetes();
    api.admin = await connectKubernetes({ kubeconfig: api.server.kubeconfigPath });
  });
  afterAll(async () => {
    api.admin?.close();
    await api.server?.stop();
    rmSync(dir, { recursive: true });
  });
  return api;
}
