import { condition, defineQuery, defineSignal, setHandler, sleep, workflowInfo } from '@temporalio/workflow';
import { runAgeMs } from '../domain/protocol/state.js';

/** What a workflow's loop needs of Temporal. The simulation runs the same loops on a host of its own. */
export interface Host {
  nowMs(): number;
  /** Until the test holds or a durable timer fires. No timer outlasts the run. */
  wait(until: () => boolean, timeoutMs?: number, summary?: string): Promise<void>;
  sleep(ms: number, summary: string): Promise<void>;
  onSignal(name: string, handler: (payload: unknown) => void): void;
  onQuery(name: string, answer: () => unknown): void;
  /** Whether to continue as new. */
  runIsOver(): boolean;
  /** Whether that is because of its age. */
  runIsOld(): boolean;
}

/** Short histories are quick to replay, which every miss of the worker's cache does. */
const mostEvents = 600;

export function temporalHost(): Host {
  // Even a quiet run ends after a day, so that code kept only to replay it can go. Runs that began together end apart.
  const endsAtMs = workflowInfo().runStartTime.getTime() + Math.floor(runAgeMs * (0.95 + Math.random() / 10));
  const runIsOld = (): boolean => Date.now() >= endsAtMs;
  return {
    nowMs: () => Date.now(),
    async wait(until, timeoutMs, summary) {
      if (timeoutMs === undefined) await condition(until);
      else await condition(until, Math.max(1, Math.min(timeoutMs, endsAtMs - Date.now())), { summary });
    },
    sleep: (ms, summary) => sleep(ms, { summary }),
    onSignal: (name, handler) => setHandler(defineSignal<[unknown]>(name), handler),
    onQuery: (name, answer) => setHandler(defineQuery(name), answer),
    runIsOver: () => workflowInfo().continueAsNewSuggested || workflowInfo().historyLength >= mostEvents || runIsOld(),
    runIsOld,
  };
}
