import { once } from 'node:events';
import { DefaultLogger, type LogLevel, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Logger } from '../../clients/log.js';
import { workerIdentity } from '../../clients/released.js';
import {
  followRotation,
  temporalConnectionOptions,
  type TemporalSettings,
} from '../../clients/temporal-credentials.js';
import { describeError, waitFor } from '../../clients/waiting.js';
import { limits } from '../../domain/protocol/limits.js';
import { deliveryTaskQueue, releasedTaskQueue, taskQueue, witnessTaskQueue } from '../../domain/protocol/names.js';
import { bundles } from './bundles.js';

/** Sends the SDK's logs, its native core's included, through pino. It must come before any worker. */
export function installRuntime(log: Logger): void {
  const sdk = log.child({ component: 'temporal' });
  const verbose = sdk.isLevelEnabled('debug');
  Runtime.install({
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } },
    logger: new DefaultLogger(verbose ? 'DEBUG' : 'INFO', ({ level, message, meta }) => {
      // Activities log their own failures, in one line that names the cluster. Deliveries have no workflows.
      const routine = /^(Activity failed|No workflows registered)/.test(message);
      // The core warns of each retry. But it alone tells of a history that this code cannot replay.
      const chatter = level === 'WARN' && meta?.sdkComponent === 'core' && message !== 'Failing workflow task';
      const quiet = level === 'INFO' || chatter || (meta?.sdkComponent === 'worker' && routine);
      sdk[quiet ? 'debug' : (level.toLowerCase() as Lowercase<LogLevel>)]({ ...meta, taskToken: undefined }, message);
    }),
  });
}

/** By task queue. */
export type Activities = Record<'main' | 'deliveries' | 'witnesses', object>;

export interface TemporalWorkers {
  /** Until `signal` aborts, with a worker for format 1 once `releasedNeeded` resolves. It rejects if one fails for good. */
  run(releasedNeeded: Promise<unknown>, signal: AbortSignal): Promise<void>;
  /** The worker for format 1 is needed, and has not started yet. */
  isStarting(): boolean;
}

export async function createWorkers(
  settings: TemporalSettings,
  activities: Activities,
  log: Logger,
  starting: AbortSignal,
): Promise<TemporalWorkers> {
  let options = temporalConnectionOptions(settings);
  let connection = await waitFor(
    'Temporal',
    () => NativeConnection.connect((options = temporalConnectionOptions(settings))),
    log,
    starting,
  );
  const common = { connection, namespace: settings.temporalNamespace, shutdownGraceTime: '2s' } as const;
  const main = {
    ...common,
    identity: workerIdentity,
    taskQueue,
    workflowBundle: { codePath: bundles.current },
    activities: activities.main,
    maxCachedWorkflows: 1_000,
    maxConcurrentActivityTaskExecutions: 32,
    // More polls than verdicts under way, since Temporal writes a task that finds no poll to its database.
    maxConcurrentWorkflowTaskExecutions: 2 * limits.verdictsInFlight,
    maxConcurrentWorkflowTaskPolls: 2 * limits.verdictsInFlight,
    // In a large fleet most tasks are for workflows that are not in the cache.
    nonStickyToStickyPollRatio: 0.5,
    // How long a workflow waits for the replica that last ran it, before another may.
    stickyQueueScheduleToStartTimeout: '1s',
  } as const;
  const deliveries = {
    ...common,
    taskQueue: deliveryTaskQueue,
    activities: activities.deliveries,
    maxConcurrentActivityTaskExecutions: 16,
    maxConcurrentActivityTaskPolls: 2,
  };
  const witnesses = {
    ...deliveries,
    taskQueue: witnessTaskQueue,
    activities: activities.witnesses,
    maxConcurrentActivityTaskExecutions: limits.questionsAtOnce,
    maxTaskQueueActivitiesPerSecond: limits.questionsPerSecond,
  };
  const workers = [
    await waitFor('Temporal', () => Worker.create(main), log, starting),
    await waitFor('Temporal', () => Worker.create(deliveries), log, starting),
    await waitFor('Temporal', () => Worker.create(witnesses), log, starting),
  ];

  async function reopen(rotated: typeof options): Promise<void> {
    const previous = connection;
    const next = await NativeConnection.connect(rotated);
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.connection = next;
    connection = next;
    log.info('reconnected to Temporal with rotated credentials');
    await previous.close();
  }

  const runUntil = (signal: AbortSignal, worker: Worker): Promise<void> =>
    worker.runUntil(() => (signal.aborted ? Promise.resolve([]) : once(signal, 'abort'))).then(() => undefined);

  let startingReleased = false;
  /** It costs a thread and its memory, so it is made only when it is needed. */
  async function serveReleased(needed: Promise<unknown>, signal: AbortSignal): Promise<void> {
    await Promise.race([needed, signal.aborted || once(signal, 'abort')]);
    startingReleased = true;
    const released = { ...main, taskQueue: releasedTaskQueue, workflowBundle: { codePath: bundles.released } };
    const create = (): Promise<Worker> => Worker.create({ ...released, connection });
    const worker = await waitFor('Temporal', create, log, signal).catch(() => undefined);
    startingReleased = false;
    if (!worker) return;
    workers.push(worker);
    log.info({ taskQueue: releasedTaskQueue }, 'serving the released workflows');
    await runUntil(signal, worker);
  }

  return {
    isStarting: () => startingReleased,
    async run(releasedNeeded, signal) {
      const running = [...workers.map((worker) => runUntil(signal, worker)), serveReleased(releasedNeeded, signal)];
      const stopFollowing = followRotation(settings, options, reopen, (error) =>
        log.warn({ why: describeError(error) }, 'keeping the Temporal credentials that were read before'),
      );
      await Promise.all(running).finally(stopFollowing);
      await connection.close();
    },
  };
}
