import type { Client } from '@temporalio/client';
import { findReleased, type Released } from '../../../clients/released.js';
import { describeAttribute, missingSearchAttributes, codeOf, grpc, within } from '../../../clients/temporal.js';
import { releasedTaskQueue, taskQueue } from '../../../domain/protocol/names.js';
import { counted } from '../../output/print.js';
import { failed, type Finding, ok, warning } from './finding.js';

const workflowTasks = 1;
const timeoutMs = 5_000;

/** `hubRuns`: a hub is known to be running, so what a hub sets up should be there. */
export async function checkTemporal(client: Client, address: string, hubRuns: boolean): Promise<Finding[]> {
  const { namespace } = client.options;
  const service = client.workflowService;
  try {
    await within(client, timeoutMs, () =>
      service.countWorkflowExecutions({ namespace, query: "WorkflowId = 'fleet'" }),
    );
  } catch (error) {
    if (codeOf(error) !== grpc.notFound) throw error;
    const fix = `Set TEMPORAL_NAMESPACE to the hub's, or run temporal operator namespace create --namespace ${namespace}.`;
    return [failed(`Temporal at ${address} has no namespace ${namespace}`, fix)];
  }
  const findings = [ok(`Temporal at ${address}, namespace ${namespace}`)];

  const missing = (await missingSearchAttributes(client)).map(describeAttribute);
  const fix =
    'The hub adds them when it starts. Where it may not, as on Temporal Cloud, add them to the namespace by hand.';
  findings.push(
    missing.length > 0
      ? (hubRuns ? failed : warning)('search attributes are missing', fix, missing)
      : ok('the search attributes are there'),
  );
  if (!hubRuns) return findings;

  const released = await findReleased(client);
  findings.push(...checkCrossOver(released));
  if (released.workers.length > 0) return findings;

  const request = { namespace, taskQueue: { name: taskQueue }, taskQueueType: workflowTasks };
  const { pollers } = await within(client, timeoutMs, () => service.describeTaskQueue(request));
  return [
    ...findings,
    pollers.length > 0
      ? ok(`a hub has lately polled the task queue ${taskQueue}`)
      : failed(
          `no hub polls the task queue ${taskQueue} here`,
          'Give the hub and this command the same TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE.',
        ),
  ];
}

function checkCrossOver({ workers, runs }: Released): Finding[] {
  const left = `${counted(runs, 'workflow')} on the task queue ${releasedTaskQueue}`;
  if (workers.length > 0) {
    const fix =
      'Upgrade every replica. Temporal lists a worker for five minutes after it stops, and the workflows then cross over.';
    const what = `a replica of an earlier release has lately polled, so this release's protections do not hold yet (${left})`;
    return [warning(what, fix, workers)];
  }
  const fix =
    'Wait: the hub moves ten a second. If some stay, terminate them, and the hub rebuilds them from their objects.';
  return runs > 0 ? [warning(`still to cross over to this release: ${left}`, fix)] : [];
}
