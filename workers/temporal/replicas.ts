import { hostname } from 'node:os';
import type { Client } from '@temporalio/client';
import { within } from '../../clients/temporal.js';
import { taskQueue } from '../../domain/protocol/names.js';

/** An older release cannot replay a look that ran as a local activity, and its workers' names lack this. */
const mark = ' (local looks)';
/** The pollers for workflow tasks. The plain form of the call asks only the queue's first partition. */
const onEveryPartition = { apiMode: 1, taskQueueTypes: [1], reportPollers: true, versions: { unversioned: true } };

export const workerIdentity = `${process.pid}@${hostname()}${mark}`;

/** Temporal remembers a worker for five minutes, so this turns true that long after an upgrade has ended. */
export async function allReplayLocalLooks(client: Client): Promise<boolean> {
  const request = { namespace: client.options.namespace, taskQueue: { name: taskQueue }, ...onEveryPartition };
  const { pollers, versionsInfo } = await within(client, 3_000, () =>
    client.workflowService.describeTaskQueue(request),
  );
  const types = Object.values(versionsInfo).flatMap(({ typesInfo }) => Object.values(typesInfo ?? {}));
  return [...pollers, ...types.flatMap((type) => type.pollers ?? [])].every(({ identity }) => identity?.endsWith(mark));
}
