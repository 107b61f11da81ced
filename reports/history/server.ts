import type { Client } from '@temporalio/client';
import { codeOf, grpc, within } from '../../clients/temporal.js';
import { runningQuery } from '../../domain/protocol/names.js';
import { asRun, type Recording, type Run } from './runs.js';

const callTimeoutMs = 30_000;

async function fetchRun(client: Client, workflowId: string, runId?: string): Promise<Run | undefined> {
  try {
    const handle = client.workflow.getHandle(workflowId, runId);
    const { events } = await within(client, callTimeoutMs, () => handle.fetchHistory());
    return asRun(events ?? [], runId);
  } catch (error) {
    if (codeOf(error) === grpc.notFound) return undefined;
    throw error;
  }
}

interface Listed {
  workflowId: string;
  runId: string;
  startMs: number;
  /** The list lags, so a run that has just closed may have none yet, and counts as the latest. */
  closeMs: number;
}

async function list(client: Client, query: string): Promise<Listed[]> {
  const found = [];
  const executions = client.workflow.list({ query })[Symbol.asyncIterator]();
  for (;;) {
    const next = await within(client, callTimeoutMs, () => executions.next());
    if (next.done) return found;
    const { workflowId, runId, startTime, closeTime } = next.value;
    found.push({ workflowId, runId, startMs: startTime.getTime(), closeMs: closeTime?.getTime() ?? Infinity });
  }
}

/** The newest `mostRuns` runs that Temporal still keeps. Undefined when it keeps none. */
export async function fetchRecording(
  client: Client,
  workflowId: string,
  mostRuns: number,
): Promise<Recording | undefined> {
  const fetchedAtMs = Date.now();
  const runs: Run[] = [];
  const listRuns = (): Promise<Listed[]> => list(client, `WorkflowId = ${JSON.stringify(workflowId)}`);
  let listed: Listed[] | undefined;

  let run = await fetchRun(client, workflowId);
  // A missing namespace is NOT_FOUND too. A list fails for that, and not for a missing workflow.
  if (!run) await listRuns();
  while (run) {
    runs.unshift(run);
    if (runs.length >= mostRuns) break;
    const { continuedFrom, startedAtMs, reset } = run;
    let runId = reset ? undefined : continuedFrom;
    // A run that began afresh does not name the one before it, and a reset may have gone back several.
    if (runId === undefined) {
      listed ??= await listRuns();
      const earlier = listed.filter((each) => each.startMs < startedAtMs && !runs.some((r) => r.runId === each.runId));
      runId = earlier.sort((a, b) => b.closeMs - a.closeMs || b.startMs - a.startMs)[0]?.runId ?? reset?.baseRunId;
    }
    if (runs.some((each) => each.runId === runId)) break;
    run = runId === undefined ? undefined : await fetchRun(client, workflowId, runId);
  }
  return runs.length > 0 ? { workflowId, runs, fetchedAtMs } : undefined;
}

/** The ids of rollcall's running workflows. */
export async function runningWorkflowIds(client: Client): Promise<string[]> {
  const running = await list(client, runningQuery);
  return [...new Set(running.map(({ workflowId }) => workflowId))].sort();
}
