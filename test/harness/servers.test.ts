import { expect, test } from 'vitest';
import { namespaces } from '../../platforms/native/lifecycle.js';
import { startWorld } from './world.js';

test('a world gets the servers of the one before it, and nothing that it left on them', async () => {
  const first = await startWorld({ hub: false });
  await first.create('left', {}, { finalizers: ['example.com/never'] });
  await first.kube.create(namespaces, { metadata: { name: 'left' } });
  await first.temporal.workflow.start('cluster', { workflowId: 'cluster:left', taskQueue: 'nobody' });
  expect(first.writesBy('admin').map(({ objectRef }) => objectRef.name)).toContain('left');
  await first.stop();

  const second = await startWorld({ hub: false });
  try {
    expect([second.stack.temporal.port, second.stack.kubernetes.port]).toEqual([
      first.stack.temporal.port,
      first.stack.kubernetes.port,
    ]);
    expect((await second.kube.list(second.resource)).items).toEqual([]);
    expect(await second.kube.get({ resource: namespaces, name: 'left' })).toBeUndefined();
    expect(second.writesBy('admin').map(({ objectRef }) => objectRef.name)).not.toContain('left');
    await expect(second.member('left').workflow.describe()).rejects.toThrow(/workflow.* not found/i);
  } finally {
    await second.stop();
  }
});
