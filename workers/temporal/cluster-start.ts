import type { Client, WorkflowStartOptions } from '@temporalio/client';
import type { Logger } from '../../clients/log.js';
import { within } from '../../clients/temporal.js';
import { describeError } from '../../clients/waiting.js';
import { newActor } from '../../domain/liveness/actor.js';
import { clusterOfWorkflow, clusterWorkflowId, taskQueue } from '../../domain/protocol/names.js';
import { searchAttributes } from '../../domain/protocol/search.js';

export const clusterStart = (cluster: string, platform: string): WorkflowStartOptions => ({
  workflowId: clusterWorkflowId(cluster),
  taskQueue,
  args: [newActor(cluster)],
  typedSearchAttributes: [{ key: searchAttributes.platform, value: platform }],
});

/** Starts a cluster's workflow if it is not running, and adds nothing to the history of one that is. */
export async function reviveCluster(
  temporal: Client,
  workflowId: string,
  platform: string,
  log: Logger,
): Promise<void> {
  const cluster = clusterOfWorkflow(workflowId);
  if (cluster === undefined) return;
  const options = { ...clusterStart(cluster, platform), workflowIdConflictPolicy: 'USE_EXISTING' } as const;
  await within(temporal, 2_000, () => temporal.workflow.start('cluster', options)).catch((error: unknown) =>
    log.warn({ cluster, why: describeError(error) }, 'cannot tell whether the workflow that gets a permit is running'),
  );
}
