import type { Chronicle, Entry, Happening } from '../../domain/history/entries.js';
import { clusterOfWorkflow } from '../../domain/protocol/names.js';
import { happeningOf, purposeOf } from './happenings.js';
import { eventIdOf, type HistoryEvent, type Recording, type Run, timeOf } from './runs.js';

class UnreadableHistory extends Error {
  override readonly name = 'UnreadableHistory';
}

export const isClusterRecording = ({ runs }: Recording): boolean => runs.every((run) => run.workflowType === 'cluster');

/** What a cluster's workflow was told and what it saw, each thing once, and where a part of that is missing. */
export function chronicleOf(recording: Recording): Chronicle {
  const { workflowId, runs, fetchedAtMs } = recording;
  const other = runs.find((run) => run.workflowType !== 'cluster');
  if (other) {
    const type = JSON.stringify(other.workflowType);
    throw new UnreadableHistory(`${workflowId} is not a cluster's workflow: its type is ${type}, not "cluster"`);
  }
  const entries = runs.flatMap((run, at) => entriesOfRun(run, runs[at - 1], runs[at + 1]));
  const unreadable = entries.some((entry) => entry.kind === 'missing' && entry.why === 'unreadable');
  if (unreadable && !entries.some(({ kind }) => kind === 'started' || kind === 'looked'))
    throw new UnreadableHistory(`the payloads of ${workflowId} are not plain JSON that rollcall wrote`);
  return {
    name: clusterOfWorkflow(workflowId) ?? workflowId,
    entries,
    untilMs: Math.max(fetchedAtMs ?? 0, timeOf(runs.at(-1)?.events.at(-1) ?? {})),
  };
}

const entryAt = ({ runId }: Run, event: HistoryEvent, happening: Happening): Entry => ({
  ...happening,
  runId,
  eventId: eventIdOf(event),
  atMs: timeOf(event),
});

function entriesOfRun(run: Run, before: Run | undefined, after: Run | undefined): Entry[] {
  const { events, reset, continuedFrom } = run;
  const [first = {}, last = {}] = [events[0], events.at(-1)];
  const missing = (event: HistoryEvent, why: 'earlier' | 'between' | 'later', isMissing: unknown): Entry[] =>
    isMissing ? [entryAt(run, event, { kind: 'missing', why })] : [];
  const goesOnAs = last.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
  const end = missing(last, after ? 'between' : 'later', goesOnAs && goesOnAs !== after?.runId);
  // A run that continued as new has said so itself, if what follows it is not its next.
  const told = before?.events.at(-1)?.workflowExecutionContinuedAsNewEventAttributes;
  const start = missing(first, before ? 'between' : 'earlier', continuedFrom && !told);
  if (!reset) return [...start, ...entriesOf(run, events), ...end];

  // A reset copies the base run up to a point, fails what was under way then, and sends every later signal again.
  const event = events[reset.eventId - 1] ?? {};
  const resumed = events.findIndex((each, at) => at >= reset.eventId && each.workflowTaskScheduledEventAttributes);
  const firstReset = events.findIndex((each) => each.workflowTaskFailedEventAttributes?.newRunId);
  const copied = before ? [] : [...start, ...entriesOf(run, events.slice(0, firstReset))];
  return [
    ...copied,
    ...missing(event, 'between', !before),
    entryAt(run, event, { kind: 'reset', toMs: timeOf(events[reset.eventId - 2] ?? event) }),
    ...entriesOf(run, resumed < 0 ? [] : events.slice(resumed)),
    ...end,
  ];
}

function entriesOf(run: Run, events: HistoryEvent[]): Entry[] {
  const entries: Entry[] = [];
  // As in the workflow, signals and answers that come during a look are taken in after its result.
  let waiting: Entry[] | undefined;
  for (const event of events) {
    if (purposeOf(event)) waiting ??= [];
    const happening = happeningOf(event, run.events);
    if (!happening) continue;
    const { kind } = happening;
    ((kind === 'signal' || kind === 'asked') && waiting ? waiting : entries).push(entryAt(run, event, happening));
    if (kind === 'looked' || kind === 'failed' || kind === 'missing') {
      entries.push(...(waiting ?? []));
      waiting = undefined;
    }
  }
  return [...entries, ...(waiting ?? [])];
}
