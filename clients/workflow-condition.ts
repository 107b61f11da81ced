import type { Client } from '@temporalio/client';
import { releasedTaskQueue, taskQueue } from '../domain/protocol/names.js';
import { cleanText } from '../domain/text/text.js';
import type { WorkflowCondition } from '../domain/upkeep/watchdog.js';
import { unlessNotFound, within } from './temporal.js';

const startToClose = 1;
/** Causes that are Temporal's own doing: a signal that crossed a closing command, a reset, a failover. */
const blameless = new Set([1, 9, 13, 17, 18, 20]);
const eventsToRead = 100;

/** Asks the server alone, so it works whatever is wrong with the workers. A healthy workflow costs one call. */
export function examineWorkflow(client: Client, workflowId: string): Promise<WorkflowCondition> {
  return within(client, 5_000, async () => {
    const described = await client.workflow.getHandle(workflowId).describe().catch(unlessNotFound);
    if (!described) return { is: 'missing' };
    const { status, runId, raw } = described;
    if (status.name === 'COMPLETED') return { is: 'completed' };
    if (status.name === 'PAUSED') return { is: 'paused' };
    if (status.name !== 'RUNNING' && status.name !== 'CONTINUED_AS_NEW') return { is: 'closed' };
    if (![taskQueue, releasedTaskQueue].includes(described.taskQueue)) return { is: 'foreign' };
    const attempt = raw.pendingWorkflowTask?.attempt ?? 1;
    return attempt > 1 ? readFailures(client, workflowId, runId, attempt) : { is: 'running' };
  });
}

/** Each signal sets a task's attempts back to one, and the history has only the first of each series. So both are counted. */
async function readFailures(
  client: Client,
  workflowId: string,
  runId: string,
  attempt: number,
): Promise<WorkflowCondition> {
  const { history } = await client.workflowService.getWorkflowExecutionHistoryReverse({
    namespace: client.options.namespace,
    execution: { workflowId, runId },
    maximumPageSize: eventsToRead,
  });
  const events = history?.events ?? [];
  const lastGood = events.findIndex((event) => event.workflowTaskCompletedEventAttributes);
  const failed = events
    .slice(0, lastGood === -1 ? undefined : lastGood)
    .filter(({ workflowTaskFailedEventAttributes: failure, workflowTaskTimedOutEventAttributes: timeout }) =>
      failure ? !blameless.has(Number(failure.cause)) : Number(timeout?.timeoutType) === startToClose,
    );
  if (failed.length === 0) return { is: 'running' };
  const error = failed.map((event) => event.workflowTaskFailedEventAttributes).find(Boolean);
  return {
    is: 'failing',
    runId,
    failures: failed.length + attempt - 2,
    error: error ? cleanText(error.failure?.message || `cause ${error.cause}`, 300) : undefined,
  };
}
