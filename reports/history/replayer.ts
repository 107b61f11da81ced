import { PassThrough } from 'node:stream';
import { DefaultLogger, Runtime, Worker, type WorkflowBundleOption } from '@temporalio/worker';
import { taskQueue } from '../../domain/protocol/names.js';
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

export interface Bundles {
  current: WorkflowBundleOption;
  released: WorkflowBundleOption;
}

/** One of Temporal's replayers, which starts with its first history. */
function startReplayer(workflowBundle: WorkflowBundleOption): {
  attempt(workflowId: string, events: HistoryEvent[]): Promise<Error | undefined>;
  stop(): Promise<unknown>;
} {
  const histories = new PassThrough({ objectMode: true });
  const results = Worker.runReplayHistories({ workflowBundle }, histories);
  return {
    async attempt(workflowId, events) {
      histories.write({ workflowId, history: { events } });
      const next = await results.next();
      if (next.done) throw new Error("Temporal's replayer stopped early");
      return next.value.error;
    },
    async stop() {
      histories.end();
      await results.return?.();
    },
  };
}

/** Lends `work` a way to replay one run at a time, each on the workflows of its own format. It needs no server. */
export async function withReplayer<T>(bundles: Bundles, work: (replay: Replay) => Promise<T>): Promise<T> {
  silenceSdk();
  const replayers = { current: startReplayer(bundles.current), released: startReplayer(bundles.released) };
  try {
    return await work(async (workflowId, run) => {
      const { events } = run;
      // A run that no hub has worked on yet has nothing to disagree with.
      if (!events.some((event) => event.workflowTaskCompletedEventAttributes)) return undefined;
      const replayer = replayers[run.taskQueue === taskQueue ? 'current' : 'released'];
      const error = await replayer.attempt(workflowId, events);
      return error && locate(error, events, (prefix) => replayer.attempt(workflowId, prefix));
    });
  } finally {
    for (const replayer of Object.values(replayers)) await replayer.stop();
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
    message: usefulPart(error.message),
  };
}

/** The replayer wraps its one useful sentence in a dump of its own data. */
function usefulPart(message: string): string {
  const quoted = /message: "((?:[^"\\]|\\.)*)"/.exec(message)?.[1]?.replace(/\\(["'\\])/g, '$1');
  const sentence = quoted ?? message.replace(/^.*?Details: /s, '');
  return cleanText(sentence.replace(/^.*\[TMPRL\d+\] (Nondeterminism error: )?/s, ''), 400);
}
