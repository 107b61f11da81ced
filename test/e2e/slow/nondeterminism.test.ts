import { readFileSync } from 'node:fs';
import { msToTs } from '@temporalio/common';
import { expect, test } from 'vitest';
import { within } from '../../../clients/temporal.js';
import { taskQueue } from '../../../domain/protocol/names.js';
import { newClusterState } from '../../../domain/protocol/state.js';
import { eventually } from '../../harness/member.js';
import { useWorld } from '../../harness/world.js';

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
