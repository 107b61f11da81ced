import type { Client, WorkflowStartOptions } from '@temporalio/client';
import type { Logger } from '../../clients/log.js';
import { unlessNotFound, within } from '../../clients/temporal.js';
import { describeError } from '../../clients/waiting.js';
import { newFleet } from '../../domain/eviction/permits.js';
import { clusterOfWorkflow, clusterWorkflowId, fleetWorkflowId } from '../../domain/protocol/names.js';
import { searchAttributes } from '../../domain/protocol/search.js';
import { signalName } from '../../domain/protocol/signals.js';
import { newClusterState } from '../../domain/protocol/state.js';
import type { Outgoing } from '../../domain/relay/relay.js';
import type { Signals } from '../ports.js';
import type { CrossOver } from './cross-over.js';
import type { TemporalHealth } from './health.js';

const signalTimeoutMs = 5_000;

export const clusterStart = (cluster: string, taskQueue: string, platform: string): WorkflowStartOptions => ({
  workflowId: clusterWorkflowId(cluster),
  taskQueue,
  args: [newClusterState(cluster)],
  typedSearchAttributes: [{ key: searchAttributes.platform, value: platform }],
});

export function temporalSignals(
  temporal: Client,
  health: TemporalHealth,
  crossOver: Pick<CrossOver, 'taskQueue' | 'isUnderWay'>,
  platform: string,
  log: Logger,
): Signals {
  const startOf = (cluster: string): WorkflowStartOptions => clusterStart(cluster, crossOver.taskQueue(), platform);

  async function send({ cluster, signal, start }: Outgoing): Promise<void> {
    const options = startOf(cluster);
    const name = crossOver.isUnderWay() ? signal.name : signalName(signal);
    if (!start) return await temporal.workflow.getHandle(options.workflowId).signal(name, signal.payload);
    await temporal.workflow.signalWithStart('cluster', {
      ...options,
      signal: name,
      signalArgs: [signal.payload],
    });
  }

  return {
    signalCluster: (outgoing) => within(temporal, signalTimeoutMs, () => send(outgoing)).catch(unlessNotFound),

    async wakeFleet() {
      const options = {
        workflowId: fleetWorkflowId,
        taskQueue: crossOver.taskQueue(),
        args: [newFleet],
        signal: 'due',
        signalArgs: [] as [],
      };
      await within(temporal, signalTimeoutMs, () => temporal.workflow.signalWithStart('fleet', options));
    },

    // It adds nothing to the history of a workflow that is running.
    async revive(workflowId) {
      const cluster = clusterOfWorkflow(workflowId);
      if (cluster === undefined) return;
      const options = { ...startOf(cluster), workflowIdConflictPolicy: 'USE_EXISTING' } as const;
      await within(temporal, 2_000, () => temporal.workflow.start('cluster', options)).catch((error: unknown) =>
        log.warn(
          { cluster, why: describeError(error) },
          'cannot tell whether the workflow that gets a permit is running',
        ),
      );
    },

    isReachable: () => health.reachable,
  };
}
