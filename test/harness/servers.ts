import { randomUUID } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import type { SupervisedProcess } from '../../sandbox/process.js';
import { startKubernetes } from '../../sandbox/servers/kubernetes.js';
import { startNats } from '../../sandbox/servers/nats.js';
import { allOrNone, stopAll, type Server } from '../../sandbox/servers/server.js';
import type { StackOptions } from '../../sandbox/servers/stack.js';
import { startTemporal } from '../../sandbox/servers/temporal.js';
import { makeTemporaryDir } from '../../sandbox/servers/temporary-dir.js';
import { rememberContents } from './wipe.js';

/**
 * Each of vitest's workers keeps the servers that it has booted, and lends them to one borrower at a time. They end
 * with the worker. A borrower may kill or freeze one: a server that comes back dead is not lent again.
 */
function pool<T extends Server>(boot: (dir: string) => Promise<T>, processesOf: (server: T) => SupervisedProcess[]) {
  const idle: { server: T; remove: () => Promise<void> }[] = [];
  async function bootAnother() {
    const { path, remove } = await makeTemporaryDir();
    return { server: await boot(path), remove };
  }
  return async (): Promise<T> => {
    const kept = idle.pop() ?? (await bootAnother());
    const { server, remove } = kept;
    let returned: Promise<unknown> | undefined;
    async function giveBack() {
      for (const process of processesOf(server)) process.thaw();
      if (processesOf(server).every(({ running }) => running)) idle.push(kept);
      else await server.stop().then(remove);
    }
    return { ...server, stop: async () => void (await (returned ??= giveBack())) };
  };
}

/** Spares the CPU what Temporal does for a large installation: workers of its own in each namespace, split queues. */
const frugal = {
  'worker.perNamespaceWorkerCount': 0,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};
const bootTemporal = (dir: string, options: StackOptions['temporal'] = {}) =>
  startTemporal({ ...options, dir, dynamicConfig: { ...frugal, ...options.dynamicConfig } });

const temporals = pool(bootTemporal, ({ process }) => [process]);

/** A Temporal server with a new, empty namespace. `stop()` gives it back. */
export async function borrowTemporal() {
  const server = await temporals();
  const namespace = `test-${randomUUID()}`;
  const connection = await Connection.connect({
    address: server.address,
    connectTimeout: 60_000,
    channelArgs: { 'grpc.enable_http_proxy': 0 },
  });
  await connection.workflowService
    .registerNamespace({ namespace, workflowExecutionRetentionPeriod: msToTs('1d') })
    .finally(() => connection.close());
  return { ...server, namespace };
}

const apiServers = pool(
  async (dir) => {
    const server = await startKubernetes({ dir, controllers: [], auditLog: true });
    return { ...server, wipe: await rememberContents(server) };
  },
  ({ etcd, apiServer }) => [etcd, apiServer],
);

/** An API server that holds only what it booted with, and these controllers. `stop()` gives it back. */
export async function borrowKubernetes({ controllers = [] }: { controllers?: readonly string[] } = {}) {
  const { wipe, ...server } = await apiServers();
  await wipe();
  const manager = controllers.length > 0 ? await server.startControllers(controllers) : undefined;
  const auditedBytes = statSync(server.auditLogPath).size;
  return {
    ...server,
    controllerManager: manager?.process,
    /** The audit log's entry for each write since it was borrowed. */
    writes(): any[] {
      const lines = readFileSync(server.auditLogPath).subarray(auditedBytes).toString().split('\n');
      return lines.slice(0, -1).map((line) => JSON.parse(line));
    },
    async stop() {
      await manager?.stop();
      await server.stop();
    },
  };
}

export interface StackWishes {
  nats?: StackOptions['nats'];
  /** With any options, even none, Temporal is booted for this stack alone, and its namespace is `default`. */
  temporal?: StackOptions['temporal'];
  kubernetes?: Parameters<typeof borrowKubernetes>[0];
}

/** Like the sandbox's stack. NATS is always new, since it boots in a moment. */
export async function borrowStack(wishes: StackWishes = {}) {
  const { path: dir, remove } = await makeTemporaryDir();
  const servers = await allOrNone([
    startNats({ ...wishes.nats, dir }),
    wishes.temporal ? bootTemporal(dir, wishes.temporal) : borrowTemporal(),
    borrowKubernetes(wishes.kubernetes),
  ]);
  const [nats, temporal, kubernetes] = servers;
  const env = {
    NATS_URL: nats.url,
    TEMPORAL_ADDRESS: temporal.address,
    TEMPORAL_NAMESPACE: temporal.namespace,
    KUBECONFIG: kubernetes.kubeconfigPath,
  };
  return { dir, nats, temporal, kubernetes, env, stop: () => stopAll(servers).then(remove) };
}
