import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { ensureSearchAttributes, missingSearchAttributes, within } from '../../../clients/temporal.js';
import { waitFor } from '../../../clients/waiting.js';
import { taskQueue } from '../../../domain/protocol/names.js';
import { newClusterState } from '../../../domain/protocol/state.js';
import { startProxy } from '../../../sandbox/proxy.js';
import { installCrds } from '../../../sandbox/rollcall.js';
import { startNats } from '../../../sandbox/servers/nats.js';
import { proxyVariables, startHttpProxy } from '../../harness/http-proxy.js';
import { eventually } from '../../harness/member.js';
import { rollcall, silentLog, useWorld } from '../../harness/world.js';

const configMaps = { group: '', version: 'v1', plural: 'configmaps', kind: 'ConfigMap' };
describe.concurrent('a hub that cannot work says why', () => {
  const world = useWorld({ hub: false, crds: [], resource: configMaps });

  const hubFails = async (env: object, ...args: string[]) => {
    const { code, stderr } = await rollcall(['hub', ...args], { ...world.stack.env, ...env });
    expect(code).toBe(1);
    const last = JSON.parse(stderr.trim().split('\n').at(-1)!);
    expect(last.level).toBe('fatal');
    return last.msg;
  };

  test('no CRD', async () =>
    expect(await hubFails({})).toMatch(/clusters\.rollcall\.dev.*not installed.*rollcall crds/));

  test('no rights', async () => {
    expect(await hubFails({ KUBECONFIG: world.stack.kubernetes.kubeconfigFor('user-1') })).toMatch(
      /missing the right to list clusters/,
    );
  });

  test('no JetStream', async () => {
    const nats = await startNats({ dir: join(world.stack.dir, 'plain'), jetstream: false });
    expect(await hubFails({ NATS_URL: nats.url }).finally(nats.stop)).toMatch(/JetStream is not enabled/);
  });

  test('a port in use', async () =>
    expect(await hubFails({}, '--listen', `127.0.0.1:${world.stack.nats.port}`)).toMatch(/Cannot listen.*--listen/));
});

describe('with the CRD that the command prints', () => {
  const world = useWorld({ hub: false, crds: [], resource: configMaps });

  test('a hub waits for servers that are not up yet, and stops cleanly whether they are or not', async () => {
    await installCrds(world.kube, [parse((await rollcall(['crds'])).stdout)]);
    const { nats, temporal, kubernetes } = world.stack;
    const proxies = await Promise.all([nats, temporal, kubernetes].map(({ port }) => startProxy(port)));
    for (const proxy of proxies) proxy.cut();
    const [natsAt, temporalAt, kubernetesAt] = proxies.map(({ port }) => `127.0.0.1:${port}`);
    const env = {
      NATS_URL: natsAt,
      TEMPORAL_ADDRESS: temporalAt,
      KUBECONFIG: kubernetes.kubeconfigFor('hub', `https://${kubernetesAt}`),
    };

    const hub = await world.startHub({}, { env, until: '/healthz' });
    const log = () => readFileSync(hub.process.logPath, 'utf8');
    for (const server of ['NATS', 'Temporal', 'the API server'])
      await eventually(() => expect(log()).toContain(`waiting for ${server}`));
    expect((await fetch(`${hub.url}/readyz`)).status).toBe(503);
    expect(await hub.process.stop()).toBe(0);

    await hub.process.start();
    for (const proxy of proxies) proxy.heal();
    await eventually(async () => expect((await fetch(`${hub.url}/readyz`)).status).toBe(200));
    expect(await hub.process.stop()).toBe(0);
    const lines = log()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines.at(-1).msg).toBe('stopped');
    expect((await world.store.lastPulse())!.tenure).toBe('released');
    await Promise.all(proxies.map((proxy) => proxy.stop()));
  });
});

describe('in a new Temporal namespace', () => {
  const world = useWorld({ hub: false });

  test('one replica adds the search attributes, in one request', async () => {
    const { temporal } = world;
    const adding = vi.spyOn((temporal.connection as Connection).operatorService, 'addSearchAttributes');
    const replica = () =>
      waitFor('them', () => ensureSearchAttributes(temporal), silentLog, AbortSignal.timeout(60_000));
    await Promise.all([replica(), replica()]);
    expect(adding).toHaveBeenCalledOnce();
    expect(await missingSearchAttributes(temporal)).toEqual([]);
  });
});

describe('behind a proxy', () => {
  const world = useWorld({ hub: false });

  test("the hub's client and its workers go through it, and loopback does not", async () => {
    const proxy = await startHttpProxy({ 'temporal.test:7233': world.stack.temporal.port });
    onTestFinished(proxy.stop);
    const env = { ...proxyVariables(proxy.url), https_proxy: proxy.url };
    await world.startHub({}, { env: { ...env, TEMPORAL_ADDRESS: 'temporal.test' } });
    await world.ready('proxied');
    expect(await rollcall(['explain', 'proxied'], { ...world.stack.env, ...env })).toMatchObject({ code: 0 });
  });
});

describe('with a history that other code wrote', () => {
  const world = useWorld({ hub: false });

  test('a hub logs a workflow whose history it cannot replay', async () => {
    const { workflow, workflowService: service } = world.temporal;
    const handle = await workflow.start('cluster', {
      workflowId: 'cluster:odd',
      taskQueue,
      args: [newClusterState('odd')],
    });
    const { taskToken } = await within(world.temporal, 60_000, () =>
      service.pollWorkflowTaskQueue({ namespace: world.stack.temporal.namespace, taskQueue: { name: taskQueue } }),
    );
    const startTimerCommandAttributes = { timerId: '1', startToFireTimeout: msToTs('1h') };
    await service.respondWorkflowTaskCompleted({
      namespace: world.stack.temporal.namespace,
      taskToken,
      commands: [{ commandType: 3, startTimerCommandAttributes }],
    });
    await handle.signal('roster', { version: 1, why: 'drift' });

    const { logPath } = (await world.startHub()).process;
    await eventually(() => expect(readFileSync(logPath, 'utf8')).toMatch(/"level":"warn".*Nondeterminism/));
  });
});
