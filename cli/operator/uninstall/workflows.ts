import { type Client, QueryNotRegisteredError, WorkflowNotFoundError } from '@temporalio/client';
import { within } from '../../../clients/temporal.js';
import { describeError } from '../../../clients/waiting.js';
import { taskQueue } from '../../../domain/protocol/names.js';
import { Unreachable } from '../../connect.js';
import type { Step } from './step.js';

/** By task queue, so that other workflows in the namespace are never touched. */
export async function runningWorkflowIds(client: Client): Promise<string[]> {
  const query = `TaskQueue = '${taskQueue}' AND ExecutionStatus = 'Running'`;
  const ids = new Set<string>();
  try {
    await within(client, 60_000, async () => {
      for await (const { workflowId } of client.workflow.list({ query })) ids.add(workflowId);
    });
  } catch (cause) {
    const message = `Cannot list the workflows in Temporal namespace ${client.options.namespace}: ${describeError(cause)}`;
    throw new Unreachable(message, { cause });
  }
  return [...ids].sort();
}

/** Only a worker can answer a query. Temporal's own list of pollers would name a hub for minutes after it stopped. */
export async function workerAnswers(client: Client, workflowId: string, withinMs: number): Promise<boolean> {
  return within(client, withinMs, () =>
    client.workflow.getHandle(workflowId).query('__temporal_workflow_metadata'),
  ).then(
    () => true,
    (error: unknown) => error instanceof QueryNotRegisteredError,
  );
}

export const terminateStep = (client: Client, workflowId: string): Step => ({
  subject: `Workflow ${workflowId}`,
  done: 'terminated',
  run: () =>
    within(client, 30_000, () => client.workflow.getHandle(workflowId).terminate('rollcall uninstall')).catch(
      (error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      },
    ),
});
