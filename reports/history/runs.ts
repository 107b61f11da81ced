import type { WorkflowHandle } from '@temporalio/client';

export type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;
export type HistoryEvent = NonNullable<History['events']>[number];

/** The runs of one workflow id, the oldest first. */
export interface Recording {
  workflowId: string;
  runs: Run[];
  /** When it was read from a server. */
  fetchedAtMs?: number;
}

export interface Run {
  runId: string;
  workflowType: string;
  /** It tells which format's workflows made the run. */
  taskQueue?: string;
  /** For a run that a reset made, the time of the reset. */
  startedAtMs: number;
  continuedFrom?: string;
  /** The events before `eventId` are copies of the base run's. */
  reset?: { eventId: number; baseRunId: string };
  events: HistoryEvent[];
}

export const eventIdOf = (event: HistoryEvent): number => Number(event.eventId);

export const timeOf = ({ eventTime }: HistoryEvent): number =>
  Number(eventTime?.seconds ?? 0) * 1000 + Math.floor((eventTime?.nanos ?? 0) / 1e6);

/** The field that holds what is particular to the event's type. */
export const attributesKey = (event: object): string | undefined =>
  Object.entries(event).find(([key, value]) => key.endsWith('EventAttributes') && value)?.[0];

/** As the Temporal CLI writes it: `ActivityTaskScheduled`. */
export const typeOf = (event: HistoryEvent): string =>
  (attributesKey(event) ?? 'unknown').replace('EventAttributes', '').replace(/^./, (first) => first.toUpperCase());

export function asRun(events: HistoryEvent[], runId?: string): Run {
  const started = events[0]?.workflowExecutionStartedEventAttributes;
  // A reset copies the first event too, so only this one has the run's own id.
  const reset = events.findLast((event) => event.workflowTaskFailedEventAttributes?.newRunId);
  const { newRunId, baseRunId } = reset?.workflowTaskFailedEventAttributes ?? {};
  return {
    runId: runId ?? newRunId ?? started?.originalExecutionRunId ?? '',
    workflowType: started?.workflowType?.name ?? '',
    taskQueue: started?.taskQueue?.name ?? undefined,
    startedAtMs: timeOf(reset ?? events[0] ?? {}),
    continuedFrom: started?.continuedExecutionRunId || undefined,
    reset: reset && { eventId: eventIdOf(reset), baseRunId: baseRunId ?? '' },
    events,
  };
}

/** Joins recordings of the same workflow id. Of two copies of a run, the longer is kept. */
export function joinRecordings(recordings: Recording[]): Recording[] {
  const byId = new Map<string, Recording>();
  for (const recording of recordings) {
    const before = byId.get(recording.workflowId);
    const all = [...(before?.runs ?? []), ...recording.runs].sort((a, b) => a.events.length - b.events.length);
    const runs = [...new Map(all.map((run) => [run.runId, run])).values()];
    runs.sort((a, b) => a.startedAtMs - b.startedAtMs);
    byId.set(recording.workflowId, { ...before, ...recording, runs });
  }
  return [...byId.values()];
}
