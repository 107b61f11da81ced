import { defaultPayloadConverter, type Payload } from '@temporalio/common';
import { z } from 'zod';
import type { Happening } from '../../domain/history/entries.js';
import type { Answer } from '../../domain/liveness/evidence.js';
import { replies } from '../../domain/liveness/standing.js';
import type { Sink, Transition } from '../../domain/liveness/transition.js';
import { type LookResult, type Purpose, purposes } from '../../domain/protocol/looks.js';
import { fleetWorkflowId } from '../../domain/protocol/names.js';
import { isWellFormed, signalKinds } from '../../domain/protocol/signals.js';
import type { ClusterState } from '../../domain/protocol/state.js';
import { parseStanding } from '../../domain/protocol/wire.js';
import { cleanText } from '../../domain/text/text.js';
import { type HistoryEvent, timeOf, typeOf } from './runs.js';

/** What single events of a cluster's workflow say. */

type Failure = NonNullable<HistoryEvent['activityTaskFailedEventAttributes']>['failure'];
type Payloads = { payloads?: Payload[] | null } | null | undefined;

const sinks = new Map<string, Sink>([
  ['postEvent', 'event'],
  ['callWebhook', 'webhook'],
]);
const endings = /^WorkflowExecution(Completed|Failed|TimedOut|Terminated|Canceled)$/;

const time = z.number().min(0).max(1e14);
const observation = z.object({
  cluster: z.object({ uid: z.string(), policy: z.object({ gracePeriodMs: time, heartbeatIntervalMs: time }) }),
  standing: z.custom((standing) => parseStanding(standing) !== undefined),
  evidence: z.object({ nowMs: time }),
});
/** Enough to tell what rollcall wrote from what someone typed into Temporal's UI. */
const shapes = {
  state: z.object({ known: observation.optional() }),
  result: z.union([z.object({ outcome: z.literal('gone') }), observation]),
  answer: z.object({ says: z.enum(replies), detail: z.string(), atMs: time }).nullish(),
};

/** It throws for a payload that cannot be decoded, or that has another shape. */
function first<T>(holder: Payloads, shape: z.ZodType = z.unknown()): T {
  const value = defaultPayloadConverter.fromPayload<T>(holder?.payloads?.[0] ?? {});
  shape.parse(value);
  return value;
}

const rootMessage = (failure: Failure): string =>
  failure?.cause ? rootMessage(failure.cause) : (failure?.message ?? 'unknown failure');

const activityOf = (event: HistoryEvent | undefined): string =>
  event?.activityTaskScheduledEventAttributes?.activityType?.name ?? '';
const purposeNamed = (activity: string): Purpose | undefined => purposes.find((purpose) => purpose === activity);
export const purposeOf = (event: HistoryEvent): Purpose | undefined => purposeNamed(activityOf(event));

/** It never throws: a payload that cannot be read is a happening too. */
export function happeningOf(event: HistoryEvent, events: HistoryEvent[]): Happening | undefined {
  try {
    return read(event, events);
  } catch {
    const name = event.workflowExecutionSignaledEventAttributes?.signalName;
    if (name) return { kind: 'ignored', what: `a signal "${cleanText(name, 64)}" whose payload cannot be decoded` };
    return { kind: 'missing', why: 'unreadable' };
  }
}

function read(event: HistoryEvent, events: HistoryEvent[]): Happening | undefined {
  const started = event.workflowExecutionStartedEventAttributes;
  if (started)
    return {
      kind: 'started',
      state: first<ClusterState>(started.input, shapes.state),
      continued: !!started.continuedExecutionRunId,
    };

  if (event.workflowExecutionSignaledEventAttributes) return readSignal(event);
  if (event.markerRecordedEventAttributes) return readLocalLook(event, events);

  const stuck = event.workflowTaskFailedEventAttributes?.failure;
  // The server fails a task of its own accord when a signal crosses a close, and the next one goes through.
  if (stuck && !stuck.serverFailureInfo) return { kind: 'stuck', message: rootMessage(stuck) };

  const how = endings.exec(typeOf(event))?.[1];
  if (!how) return readActivity(event, events);
  const reason = cleanText(event.workflowExecutionTerminatedEventAttributes?.reason ?? '', 200);
  return { kind: 'closed', how: how.replace('TimedOut', 'timed out').toLowerCase() + (reason && `: ${reason}`) };
}

function readSignal({ workflowExecutionSignaledEventAttributes: signalled }: HistoryEvent): Happening | undefined {
  const name = signalKinds.get(signalled?.signalName ?? '');
  if (!name || !signalled?.input?.payloads?.length) return undefined;
  const signal = { name, payload: first<unknown>(signalled.input) };
  if (!isWellFormed(signal)) return undefined;
  const byHand = name === 'permit' && signalled.externalWorkflowExecution?.workflowId !== fleetWorkflowId;
  return { kind: 'signal', signal, byHand: byHand || undefined };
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
  return { kind: 'looked', purpose, startedAtMs, result: first<LookResult>(marker.details?.result, shapes.result) };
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
      ? {
          kind: 'looked',
          purpose,
          startedAtMs: timeOf(scheduled),
          result: first<LookResult>(completed.result, shapes.result),
        }
      : { kind: 'failed', purpose, message: rootMessage(failed?.failure) };
  }

  if (activityOf(scheduled) === 'askWitness') {
    return completed
      ? { kind: 'asked', answer: first<Answer | null>(completed.result, shapes.answer) ?? undefined }
      : { kind: 'asked', failure: rootMessage(failed?.failure) };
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
