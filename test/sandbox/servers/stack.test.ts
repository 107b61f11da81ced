import { existsSync, readFileSync } from 'node:fs';
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { Client, Connection } from '@temporalio/client';
import { connect } from 'nats';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { SupervisedProcess } from '../../../sandbox/process.js';
import { findPrograms } from '../../../sandbox/programs/find.js';
import { startProxy } from '../../../sandbox/proxy.js';
import { startKubernetes, WITHOUT_CONTROLLER_MANAGER } from '../../../sandbox/servers/kubernetes.js';
import { startStack, type Stack } from '../../../sandbox/servers/stack.js';
import { bareMachine, scratchDir } from '../programs/fixtures.js';

function coreApi(kubeconfig: string) {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  return config.makeApiClient(CoreV1Api);
}

async function restart(...processes: SupervisedProcess[]) {
  for (const process of processes) await process.kill();
  for (const process of processes) await process.start();
}

describe('a stack', () => {
  let stack: Stack;
  beforeAll(async () => {
    const dynamicConfig = { 'limit.maxIDLength': 255 };
    stack = await startStack({ temporal: { ui: true, uiPort: 0, dynamicConfig }, kubernetes: { auditLog: true } });
  });
  afterAll(async () => {
    const { nats, temporal, kubernetes } = stack;
    await stack.stop();
    const all = [nats.process, temporal.process, kubernetes.etcd, kubernetes.apiServer, kubernetes.controllerManager];
    expect(
      all.filter((process) => process?.running),
      'stop() ends every server',
    ).toEqual([]);
    expect(existsSync(stack.dir), 'stop() removes the folder').toBe(false);
  });

  test('gives the hub every right and other users none, and audits writes alone', async () => {
    const { kubernetes } = stack;
    const proxy = await startProxy(kubernetes.port);
    onTestFinished(() => proxy.stop());
    const hub = coreApi(kubernetes.kubeconfigFor('hub', `https://127.0.0.1:${proxy.port}`));
    await hub.listNamespace();
    await hub.createNamespace({ body: { metadata: { name: 'audited' } } });
    await expect(coreApi(kubernetes.kubeconfigFor('user-9')).listNamespace()).rejects.toMatchObject({ code: 403 });
    expect(() => kubernetes.kubeconfigFor('nobody')).toThrow('There is no user "nobody"');

    const hubVerbs = () => {
      const events = readFileSync(kubernetes.auditLogPath, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      return events.filter((event) => event.user.username === 'hub').map((event) => event.verb);
    };
    await expect.poll(hubVerbs).toEqual(['create']);
  });

  test('finishes the deletion of a namespace', async ({ skip }) => {
    if (stack.kubernetes.controllerManager === undefined) skip('this system has no kube-controller-manager');
    const api = coreApi(stack.env.KUBECONFIG);
    await api.createNamespace({ body: { metadata: { name: 'doomed' } } });
    await api.deleteNamespace({ name: 'doomed' });
    await expect.poll(() => api.readNamespace({ name: 'doomed' }).catch((error) => error.code)).toBe(404);
  });

  test('NATS keeps its port and its streams over a kill', async () => {
    const before = await connect({ servers: stack.env.NATS_URL });
    await (await before.jetstreamManager({ timeout: 60_000 })).streams.add({ name: 'kept' });
    await before.close();
    await restart(stack.nats.process);
    const after = await connect({ servers: stack.env.NATS_URL });
    expect(await (await after.jetstreamManager({ timeout: 60_000 })).streams.names().next()).toEqual(['kept']);
    await after.close();
  });

  test('Temporal keeps its ports and its workflows over a kill, and takes dynamic configuration', async () => {
    const connection = await Connection.connect({ address: stack.env.TEMPORAL_ADDRESS });
    onTestFinished(() => connection.close());
    const { workflow } = new Client({ connection, namespace: stack.env.TEMPORAL_NAMESPACE });
    await workflow.start('any', { workflowId: 'kept', taskQueue: 'none' });
    await expect(workflow.start('any', { workflowId: 'x'.repeat(256), taskQueue: 'none' })).rejects.toMatchObject({
      cause: { details: expect.stringMatching(/length exceeds limit/) },
    });
    await restart(stack.temporal.process);
    expect((await workflow.getHandle('kept').describe()).status.name).toBe('RUNNING');
    expect(await (await fetch(stack.temporal.uiUrl!)).text()).toContain('<html');
  });

  test('Kubernetes keeps its port, its certificate and its objects over a kill', async () => {
    const api = coreApi(stack.env.KUBECONFIG);
    await api.createNamespacedConfigMap({
      namespace: 'default',
      body: { metadata: { name: 'kept' }, data: { a: 'b' } },
    });
    await restart(stack.kubernetes.etcd, stack.kubernetes.apiServer);
    expect((await api.readNamespacedConfigMap({ namespace: 'default', name: 'kept' })).data).toEqual({ a: 'b' });
  });
});

test('Kubernetes runs without kube-controller-manager where it has no build, and says what that leaves out', async () => {
  const programs = await findPrograms(['etcd', 'kube-apiserver']);
  const { env, options, progress } = await bareMachine();
  Object.assign(env, { ROLLCALL_BIN_ETCD: programs.etcd, ROLLCALL_BIN_KUBE_APISERVER: programs['kube-apiserver'] });
  const kubernetes = await startKubernetes({ ...options, dir: scratchDir(), system: { os: 'darwin', arch: 'arm64' } });
  onTestFinished(() => kubernetes.stop());
  expect(kubernetes.controllerManager).toBeUndefined();
  expect(progress).toEqual([WITHOUT_CONTROLLER_MANAGER]);
  expect((await coreApi(kubernetes.kubeconfigPath).readNamespace({ name: 'default' })).status?.phase).toBe('Active');
});
