import { probe } from '../../sandbox/servers/server.js';
import type { TemporalServer } from '../../sandbox/servers/temporal.js';
import { until } from '../progress.js';
import { Scrape } from './scrape.js';

/** What Temporal did in a window, by its own metrics. Its dev server cannot serve pprof. */
export interface TemporalWork {
  /** By type. These are what Temporal Cloud bills. */
  actions: Record<string, number>;
  /** Calls to the database, and the seconds spent in them or waiting for its one connection. */
  databaseCalls: Record<string, number>;
  databaseSeconds: Record<string, number>;
  /** The mean wait of a workflow task or an activity for a worker. */
  taskWaitMs: number;
  throttled: number;
}

export function temporalWork(change: Scrape): TemporalWork {
  const tasks = change.total('task_schedule_to_start_latency_count');
  return {
    actions: change.by('action', 'action_type'),
    databaseCalls: change.by('persistence_requests', 'operation', 10),
    databaseSeconds: change.by('persistence_latency_sum', 'operation', 10),
    taskWaitMs: tasks && (1000 * change.total('task_schedule_to_start_latency_sum')) / tasks,
    throttled: change.total('service_errors_resource_exhausted'),
  };
}

/**
 * Temporal publishes its counters once a second, one by one. This waits until they hold all that it has done so far.
 * It makes a call that nothing else makes and waits to see it counted, twice, so that one whole round lies between.
 */
export async function countersCaughtUp({ httpUrl, metricsUrl }: TemporalServer): Promise<void> {
  const counted = async (): Promise<number> =>
    (await Scrape.of(metricsUrl)).by('service_requests', 'operation').GetClusterInfo ?? 0;
  const state = (): string => "waiting for Temporal's counters";
  for (let round = 0; round < 2; round++) {
    const before = await counted();
    await probe(`${httpUrl}/api/v1/cluster-info`);
    if (!(await until(async () => (await counted()) > before, 60_000, state, 250)))
      throw new Error('Temporal did not publish its counters within a minute');
  }
}
