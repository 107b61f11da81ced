import type { Client } from '@temporalio/client';
import { within } from '../../clients/temporal.js';
import { runningQuery } from '../../domain/protocol/names.js';
import { asRun, type Recording, type Run } from './runs.js';

const callTimeoutMs = 30_000;
const grpcNotFound = 5;

async function fetchRun(client: Client, workflowId: string, runId?: string): Promise<Run | undefined> {
  try {
    const handle = client.workflow.getHandle(workflowId, runId);
    const { events } = await within(client, callTimeoutMs, () => handle.fetchHistory());
    return asRun(events ?? [], runId);
  } catch (error) {
    if ((error as { code?: unknown }).code === grpcNotFound) return undefined;
    throw error;
  }
}

interface Listed {
  workflowId: string;
  runId: string;
  startMs: number;
}

async function list(client: Client, query: string): Promise<Listed[]> {
  const found = [];
  const executions = client.workflow.list({ query })[Symbol.asyncIterator]();
  for (;;) {
    const next = await within(client, callTimeoutMs, () => executions.next());
    if (next.done) return found;
    const { workflowId, runId, startTime } = next.value;
    found.push({ workflowId, runId, startMs: startTime.getTime() });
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
    const { continuedFrom, startedAtMs } = run;
    // A run that began afresh, after a deletion or a termination, does not name the one before it.
    if (!continuedFrom) listed ??= await listRuns();
    const earlier = listed?.filter((each) => each.startMs < startedAtMs && !runs.some((r) => r.runId === each.runId));
    const runId = continuedFrom ?? earlier?.sort((a, b) => b.startMs - a.startMs)[0]?.runId;
    run = runId === undefined ? undefined : await fetchRun(client, workflowId, runId);
  }
  return runs.length > 0 ? { workflowId, runs, fetchedAtMs } : undefined;
}

/** The ids of rollcall's running workflows. */
export async function runningWorkflowIds(client: Client): Promise<string[]> {
  const running = await list(client, runningQuery);
  return [...new Set(running.map(({ workflowId }) => workflowId))].sort();
}
