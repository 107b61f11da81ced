import type { Scrape } from './scrape.js';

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
