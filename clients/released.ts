import { hostname } from 'node:os';
import type { Client } from '@temporalio/client';
import { releasedTaskQueue } from '../domain/protocol/names.js';
import { within } from './temporal.js';

/** A worker of format 1 lacks this in its name. */
const suffix = ' (format 2)';
export const workerIdentity = `${process.pid}@${hostname()}${suffix}`;

/** The pollers for workflow tasks. The plain form of the call asks only the queue's first partition. */
const onEveryPartition = { apiMode: 1, taskQueueTypes: [1], reportPollers: true, versions: { unversioned: true } };

export const releasedRunsQuery = `TaskQueue = '${releasedTaskQueue}' AND ExecutionStatus = 'Running'`;

/** What is left of format 1 in a Temporal namespace. */
export interface Released {
  /** Temporal remembers a worker for five minutes after it has stopped. */
  workers: string[];
  runs: number;
}

export function findReleased(client: Client): Promise<Released> {
  const request = { namespace: client.options.namespace, taskQueue: { name: releasedTaskQueue }, ...onEveryPartition };
  return within(client, 5_000, async () => {
    const [{ pollers, versionsInfo }, { count }] = await Promise.all([
      client.workflowService.describeTaskQueue(request),
      client.workflow.count(releasedRunsQuery),
    ]);
    const types = Object.values(versionsInfo).flatMap(({ typesInfo }) => Object.values(typesInfo ?? {}));
    const names = [...pollers, ...types.flatMap((type) => type.pollers ?? [])].map(({ identity }) => identity ?? '');
    return { workers: [...new Set(names.filter((name) => !name.endsWith(suffix)))], runs: count };
  });
}
