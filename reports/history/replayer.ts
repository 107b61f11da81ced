import { PassThrough } from 'node:stream';
import { DefaultLogger, Runtime, Worker, type WorkflowBundleOption } from '@temporalio/worker';
import { cleanText } from '../../domain/text/text.js';
import { attributesKey, eventIdOf, type HistoryEvent, type Run, timeOf, typeOf } from './runs.js';

/** Where the present code parts from a history. */
export interface Mismatch {
  eventId: number;
  eventType: string;
  /** The activity's name, where the event is about one. */
  activity?: string;
  time: string;
  message: string;
}

export type Replay = (workflowId: string, run: Run) => Promise<Mismatch | undefined>;

let silenced = false;

/** A mismatch is this command's result, not a fault to be logged. */
function silenceSdk(): void {
  if (silenced) return;
  silenced = true;
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('ERROR', () => undefined),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
}

/** Lends `work` one of Temporal's replayers, for one run at a time. It needs no server. */
export async function withReplayer<T>(
  workflowBundle: WorkflowBundleOption,
  work: (replay: Replay) => Promise<T>,
): Promise<T> {
  silenceSdk();
  const histories = new PassThrough({ objectMode: true });
  const results = Worker.runReplayHistories({ workflowBundle }, histories);
  const attempt = async (workflowId: string, events: HistoryEvent[]): Promise<Error | undefined> => {
    histories.write({ workflowId, history: { events } });
    const next = await results.next();
    if (next.done) throw new Error("Temporal's replayer stopped early");
    return next.value.error;
  };

  try {
    return await work(async (workflowId, { events }) => {
      // A run that no hub has worked on yet has nothing to disagree with.
      if (!events.some((event) => event.workflowTaskCompletedEventAttributes)) return undefined;
      const error = await attempt(workflowId, events);
      return error && locate(error, events, (prefix) => attempt(workflowId, prefix));
    });
  } finally {
    histories.end();
    await results.return?.();
  }
}

const isCommand = (event: HistoryEvent | undefined): boolean => {
  const attributes = event && (event as Record<string, object | undefined>)[attributesKey(event) ?? ''];
  return attributes !== undefined && 'workflowTaskCompletedEventId' in attributes;
};

/** The replayer seldom says which event it stopped at, so this finds the shortest part of the run that fails. */
async function locate(
  whole: Error,
  events: HistoryEvent[],
  attempt: (prefix: HistoryEvent[]) => Promise<Error | undefined>,
): Promise<Mismatch> {
  const tasks = events.flatMap((event, at) => {
    if (!event.workflowTaskCompletedEventAttributes) return [];
    let end = at + 1;
    while (isCommand(events[end])) end++;
    return [{ at, end }];
  });

  let error = whole;
  let [low, high] = [0, tasks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const failure = await attempt(events.slice(0, tasks[middle]?.end));
    if (failure) [high, error] = [middle, failure];
    else low = middle + 1;
  }

  const task = tasks[low];
  const named = /HistoryEvent\(id: (\d+)/.exec(error.message)?.[1];
  const commands = task ? events.slice(task.at + 1, task.end) : [];
  const aboutActivity =
    /activity/i.test(error.message) && commands.find((each) => each.activityTaskScheduledEventAttributes);
  const event = events[Number(named) - 1] ?? (aboutActivity || commands[0]) ?? events.at(task?.at ?? -1) ?? {};
  return {
    eventId: eventIdOf(event),
    eventType: typeOf(event),
    activity: event.activityTaskScheduledEventAttributes?.activityType?.name ?? undefined,
    time: new Date(timeOf(event)).toISOString(),
    message: gist(error.message),
  };
}

/** The replayer wraps its one useful sentence in a dump of its own data. */
function gist(message: string): string {
  const quoted = /message: "((?:[^"\\]|\\.)*)"/.exec(message)?.[1]?.replace(/\\(["'\\])/g, '$1');
  const sentence = quoted ?? message.replace(/^.*?Details: /s, '');
  return cleanText(sentence.replace(/^.*\[TMPRL\d+\] (Nondeterminism error: )?/s, ''), 400);
}
