import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import type { Chronicle, Entry, Happening } from '../../domain/history/entries.js';
import type { Sink, Transition } from '../../domain/liveness/transition.js';
import { type LookResult, type Purpose, purposes } from '../../domain/protocol/looks.js';
import { clusterOfWorkflow } from '../../domain/protocol/names.js';
import { isWellFormed } from '../../domain/protocol/signals.js';
import type { ClusterState } from '../../domain/protocol/state.js';
import { eventIdOf, type HistoryEvent, type Recording, type Run, timeOf, typeOf } from './runs.js';

export class UnreadableHistory extends Error {
  override readonly name = 'UnreadableHistory';
}

type Failure = NonNullable<HistoryEvent['activityTaskFailedEventAttributes']>['failure'];

const sinks = new Map<string, Sink>([
  ['postEvent', 'event'],
  ['callWebhook', 'webhook'],
]);
const endings = /^WorkflowExecution(Completed|Failed|TimedOut|Terminated|Canceled)$/;

function first<T>(holder: { payloads?: Payload[] | null } | null | undefined): T {
  return defaultPayloadConverter.fromPayload<T>(holder?.payloads?.[0] ?? {});
}

const rootMessage = (failure: Failure): string =>
  failure?.cause ? rootMessage(failure.cause) : (failure?.message ?? 'unknown failure');

export const isClusterRecording = ({ runs }: Recording): boolean => runs.every((run) => run.workflowType === 'cluster');

/** What a cluster's workflow was told and what it saw, read out of its events. */
export function chronicleOf(recording: Recording): Chronicle {
  const { workflowId, runs, fetchedAtMs } = recording;
  const other = runs.find((run) => run.workflowType !== 'cluster');
  if (other) {
    const type = JSON.stringify(other.workflowType);
    throw new UnreadableHistory(`${workflowId} is not a cluster's workflow: its type is ${type}, not "cluster"`);
  }
  return {
    name: clusterOfWorkflow(workflowId) ?? workflowId,
    entries: runs.flatMap((run) => entriesOf(run, workflowId)),
    untilMs: Math.max(fetchedAtMs ?? 0, timeOf(runs.at(-1)?.events.at(-1) ?? {})),
  };
}

function entriesOf({ runId, events }: Run, workflowId: string): Entry[] {
  const entries: Entry[] = [];
  // As in the workflow, signals that come during a look are taken in after its result.
  let waiting: Entry[] | undefined;
  for (const event of events) {
    const eventId = eventIdOf(event);
    let happening;
    try {
      happening = read(event, events);
    } catch (cause) {
      const where = `event ${eventId} of ${workflowId}`;
      throw new UnreadableHistory(`the payload of ${where} is not plain JSON that rollcall wrote`, { cause });
    }
    if (purposeOf(event)) waiting = [];
    if (!happening) continue;
    const entry = { ...happening, runId, eventId, atMs: timeOf(event) };
    (entry.kind === 'signal' && waiting ? waiting : entries).push(entry);
    if (entry.kind === 'looked' || entry.kind === 'failed') {
      entries.push(...(waiting ?? []));
      waiting = undefined;
    }
  }
  return [...entries, ...(waiting ?? [])];
}

const activityOf = (event: HistoryEvent | undefined): string =>
  event?.activityTaskScheduledEventAttributes?.activityType?.name ?? '';
const purposeNamed = (activity: string): Purpose | undefined => purposes.find((purpose) => purpose === activity);
const purposeOf = (event: HistoryEvent): Purpose | undefined => purposeNamed(activityOf(event));

function read(event: HistoryEvent, events: HistoryEvent[]): Happening | undefined {
  const started = event.workflowExecutionStartedEventAttributes;
  if (started)
    return { kind: 'started', state: first<ClusterState>(started.input), continued: !!started.continuedExecutionRunId };

  if (event.workflowExecutionSignaledEventAttributes) return readSignal(event);
  if (event.markerRecordedEventAttributes) return readLocalLook(event, events);

  const stuck = event.workflowTaskFailedEventAttributes?.failure;
  // The server fails a task of its own accord when a signal crosses a close, and the next one goes through.
  if (stuck && !stuck.serverFailureInfo) return { kind: 'stuck', message: rootMessage(stuck) };

  const how = endings.exec(typeOf(event))?.[1];
  return how
    ? { kind: 'closed', how: how.replace('TimedOut', 'timed out').toLowerCase() }
    : readActivity(event, events);
}

function readSignal({ workflowExecutionSignaledEventAttributes: signalled }: HistoryEvent): Happening | undefined {
  const name = (['heartbeat', 'roster', 'permit'] as const).find((each) => each === signalled?.signalName);
  if (!name || !signalled?.input?.payloads?.length) return undefined;
  const signal = { name, payload: first<unknown>(signalled.input) };
  return isWellFormed(signal) ? { kind: 'signal', signal } : undefined;
}

/** A local activity leaves one marker, in the workflow task that it ran in. */
function readLocalLook(
  { markerRecordedEventAttributes: marker }: HistoryEvent,
  events: HistoryEvent[],
): Happening | undefined {
  if (marker?.markerName !== 'core_local_activity') return undefined;
  const { activity_type: name } = first<{ activity_type: string }>(marker.details?.data);
  const purpose = purposeNamed(name);
  if (!purpose) return undefined;
  if (marker.failure) return { kind: 'failed', purpose, message: rootMessage(marker.failure) };

  const task = events[Number(marker.workflowTaskCompletedEventId) - 1]?.workflowTaskCompletedEventAttributes;
  const startedAtMs = timeOf(events[Number(task?.startedEventId) - 1] ?? {});
  return { kind: 'looked', purpose, startedAtMs, result: first<LookResult>(marker.details?.result) };
}

function readActivity(event: HistoryEvent, events: HistoryEvent[]): Happening | undefined {
  const completed = event.activityTaskCompletedEventAttributes;
  const failed = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
  const ended = completed ?? failed;
  const scheduled = events[Number(ended?.scheduledEventId) - 1];
  if (!ended || !scheduled) return undefined;

  const purpose = purposeOf(scheduled);
  if (purpose) {
    return completed
      ? { kind: 'looked', purpose, startedAtMs: timeOf(scheduled), result: first<LookResult>(completed.result) }
      : { kind: 'failed', purpose, message: rootMessage(failed?.failure) };
  }

  const sink = sinks.get(activityOf(scheduled));
  const attempt = events[Number(ended.startedEventId) - 1]?.activityTaskStartedEventAttributes;
  const failure = failed?.failure ?? attempt?.lastFailure;
  return (
    sink && {
      kind: 'told',
      sink,
      what: first<Transition>(scheduled.activityTaskScheduledEventAttributes?.input).kind,
      attempts: attempt?.attempt ?? 1,
      arrived: !failed,
      failure: failure ? rootMessage(failure) : undefined,
    }
  );
}
