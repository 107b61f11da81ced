import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startInterceptor } from '../../harness/interceptor.js';
import { eventually } from '../../harness/member.js';
import { G, useWorld } from '../../harness/world.js';

const world = useWorld({ hub: false });

test("an agent that stopped while its object was away beats again, though the hub's watch has yet to show the restore", async () => {
  const api = await startInterceptor(world);
  onTestFinished(api.stop);
  world.hub = await world.startHub({}, { env: api.env });
  const cluster = await world.create('restored');
  const agent = await world.start('agent', { cluster: cluster.name, heartbeatInterval: '400ms' });
  await cluster.reaches('ready');
  const ref = { resource: world.resource, name: cluster.name };
  const { process: temporal } = world.stack.temporal;

  // The workflow's look at the deletion comes only after the restore, as in an outage.
  temporal.freeze();
  onTestFinished(() => temporal.thaw());
  const { metadata, spec } = await world.kube.patch(ref, { metadata: { finalizers: null } });
  await world.kube.delete(ref, metadata);
  await eventually(() => expect(readFileSync(agent.process.logPath, 'utf8')).toContain('no cluster of this name'));

  // An API server that is filling its cache again serves single objects, and refuses lists and watches.
  api.hook(({ url }) => (url!.split('?')[0]!.endsWith('/clusters') ? 429 : undefined));
  api.dropConnections();
  const { name, labels, annotations } = metadata;
  const restored = await world.kube.create(world.resource, { metadata: { name, labels, annotations }, spec });
  temporal.thaw();

  await eventually(() => expect(cluster.object.status?.standing?.uid).toBe(restored.metadata.uid));
  await eventually(() => expect(cluster.object.status.standing.verdict).not.toBe('waiting'));
  await world.hearsFor(G);
  expect(cluster.states).not.toContain('silent');
  expect(cluster.state).toBe('ready');
});
