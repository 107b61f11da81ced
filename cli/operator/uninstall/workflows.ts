import type { Client } from '@temporalio/client';
import { unlessNotFound, within } from '../../../clients/temporal.js';
import { describeError } from '../../../clients/waiting.js';
import { runningWorkflowIds } from '../../../reports/history/server.js';
import { Unreachable } from '../../connect.js';
import type { Step } from './step.js';

export function workflowsToEnd(client: Client): Promise<string[]> {
  return runningWorkflowIds(client).catch((cause: unknown) => {
    const message = `Cannot list the workflows in Temporal namespace ${client.options.namespace}: ${describeError(cause)}`;
    throw new Unreachable(message, { cause });
  });
}

export const terminateStep = (client: Client, workflowId: string): Step => ({
  subject: `Workflow ${workflowId}`,
  done: 'terminated',
  run: () =>
    within(client, 30_000, () => client.workflow.getHandle(workflowId).terminate('rollcall uninstall')).catch(
      unlessNotFound,
    ),
});
