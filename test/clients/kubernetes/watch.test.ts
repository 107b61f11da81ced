import { cpSync, renameSync, rmSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import pino from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import type { Kube } from '../../../clients/kubernetes/client.js';
import { watchResource, type WatchOptions } from '../../../clients/kubernetes/watch.js';
import { configMaps, notInstalled, useApiServer } from './fixture.js';

const api = useApiServer();
const isWatch = ({ url }: IncomingMessage) => url!.includes('watch=true');

/** A namespace of ConfigMaps, and a record of what a watch on it reports. */
async function scene(...names: string[]) {
  const namespace = await api.namespace();
  const ref = (name: string) => ({ resource: configMaps, namespace, name });
  const seen: string[] = [];
  const logs: string[] = [];
  const it = {
    seen,
    logs,
    lists: 0,
    add: (name: string) => api.admin.create(configMaps, { metadata: { name, namespace } }),
    label: (name: string, value: string) => api.admin.patch(ref(name), { metadata: { labels: { value } } }),
    remove: (name: string) => api.admin.delete(ref(name)),
    watch(kube: Kube, options: Partial<WatchOptions> = {}) {
      const watch = watchResource(kube, {
        resource: configMaps,
        namespace,
        log: pino({}, { write: (line) => void logs.push(JSON.parse(line).msg) }),
        onUpsert: ({ metadata }, origin) => seen.push(`${origin} ${metadata.name}`),
        onDelete: ({ name }) => seen.push(`delete ${name}`),
        onSynced: () => it.lists++,
        ...options,
      });
      onTestFinished(() => watch.stop());
      return watch;
    },
  };
  for (const name of names) await it.add(name);
  return it;
}

test('lists, then reports changes until it is stopped', async () => {
  const it = await scene('a');
  const deleted: unknown[] = [];
  const watch = it.watch(api.admin, { labelSelector: 'value!=out', onDelete: (identity) => deleted.push(identity) });
  expect(watch.isFresh()).toBe(false);
  await watch.synced;
  expect(it.seen).toEqual(['list a']);

  const { name, namespace, uid } = (await it.add('b')).metadata;
  await it.label('b', 'out');
  const { resourceVersion } = (await it.label('a', 'in')).metadata;
  await expect.poll(() => it.seen).toEqual(['list a', 'watch b', 'watch a']);
  expect(deleted).toEqual([{ name, namespace, uid }]);
  expect(Number(watch.resourceVersion())).toBeGreaterThanOrEqual(Number(resourceVersion));
  expect(watch.isFresh()).toBe(true);
  await watch.stop();
  expect(watch.isFresh()).toBe(false);
  expect(it.logs).toEqual([]);
});

test('with a quick start, reports what the cache has and what it had yet to learn, each once', async () => {
  const it = await scene('a', 'b');
  await it.watch(api.admin, { quickStart: true }).synced;
  await it.add('c');
  await expect.poll(() => it.seen.map((line) => line.split(' ')[1])).toEqual(['a', 'b', 'c']);
  expect(it.lists).toBe(1);
});

test('after an outage, reports only what changed', async () => {
  const it = await scene('changed', 'gone', 'replaced', 'same');
  const { kube, proxy } = await api.throughProxy();
  const watch = it.watch(kube);
  await expect.poll(() => watch.isFresh()).toBe(true);
  proxy.cut();
  await expect.poll(() => watch.lastError()?.name).toBe('KubeUnreachable');
  expect(watch.isFresh()).toBe(false);

  await Promise.all([it.label('changed', 'x'), it.remove('gone'), it.remove('replaced'), it.add('new')]);
  await it.add('replaced');
  proxy.heal();
  await expect.poll(() => watch.isFresh()).toBe(true);
  expect(it.seen.slice(4)).toEqual(['delete gone', 'list changed', 'list new', 'delete replaced', 'list replaced']);
  expect(watch.lastError()).toBeUndefined();
  await expect.poll(() => it.logs).toEqual([expect.stringContaining('failed'), 'The watch works again']);
});

test('notices a connection that went silent', async () => {
  const it = await scene();
  const { kube, proxy } = await api.throughProxy();
  const watch = it.watch(kube, { stallMs: 1500 });
  await expect.poll(() => watch.isFresh()).toBe(true);
  proxy.swallow();
  await it.add('a');
  await expect.poll(() => it.seen).toHaveLength(1);
  expect(it.logs[0]).toContain('failed');
});

test('renews the watch on a quiet resource without listing again', async () => {
  const it = await scene('a');
  const { kube, requests } = await api.throughGateway();
  it.watch(kube, { stallMs: 5900 });
  await expect.poll(() => requests.filter(isWatch).length).toBeGreaterThan(2);
  expect(requests.filter((request) => !isWatch(request))).toHaveLength(1);
});

test.each([
  ['an expired version', '{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}\n', 2],
  ['any other ERROR event', '{"type":"ERROR","object":{"kind":"Status","code":500}}\n', 2],
  ['half an event', '{"type":"ADD', 2],
  ['an early end', '', 1],
])('carries on after %s', async (_, body, lists) => {
  const it = await scene('a');
  const { kube, requests } = await api.throughGateway((_, response) => requests.length === 2 && response.end(body));
  it.watch(kube);
  await expect.poll(() => requests.filter(isWatch)).toHaveLength(2);
  await it.add('b');
  await expect.poll(() => it.seen).toEqual(['list a', 'watch b']);
  expect(it.lists).toBe(lists);
});

test('logs a repeating failure once', async () => {
  const it = await scene();
  const { kube, requests } = await api.throughGateway();
  const watch = it.watch(kube, { resource: notInstalled });
  await expect.poll(() => requests.length).toBeGreaterThan(2);
  expect(watch.lastError()?.message).toContain('not installed');
  expect(it.logs).toHaveLength(1);
});

test('a failing handler harms no other object', async () => {
  const it = await scene('rejects', 'throws', 'works');
  await it.watch(api.admin, {
    onUpsert({ metadata: { name } }) {
      if (name === 'throws') throw new Error(name);
      return name === 'rejects' ? Promise.reject(new Error(name)) : it.seen.push(name);
    },
  }).synced;
  await it.add('later');
  await expect.poll(() => it.seen).toEqual(['works', 'later']);
  expect(it.logs).toEqual(['A watch handler failed', 'A watch handler failed']);
});

test('follows a server that is restored from a backup', async () => {
  const { etcd, apiServer } = api.server;
  const [data, backup] = [api.serverPath('etcd'), api.serverPath('etcd-backup')];
  const it = await scene('kept', 'revived');
  await etcd.kill();
  cpSync(data, backup, { recursive: true });
  await etcd.start();
  await expect.poll(() => api.admin.list(configMaps)).toBeDefined();

  await it.remove('revived');
  await it.add('lost');
  const watch = it.watch(api.admin);
  await watch.synced;

  await Promise.all([apiServer.kill(), etcd.kill()]);
  rmSync(data, { recursive: true });
  renameSync(backup, data);
  await etcd.start();
  await apiServer.start();
  await expect.poll(() => watch.isFresh()).toBe(true);
  await it.add('after');
  await expect.poll(() => it.seen).toEqual(['list kept', 'list lost', 'delete lost', 'list revived', 'watch after']);
});
