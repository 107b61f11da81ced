import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { historyFromJSON, historyToJSON } from '@temporalio/common/proto-utils';
import { parseJson } from '../../clients/kubernetes/errors.js';
import { describeError } from '../../clients/waiting.js';
import { orphansWorkflowId } from '../../domain/orphans/names.js';
import { clusterWorkflowId, fleetWorkflowId } from '../../domain/protocol/names.js';
import { decodeText } from '../../domain/text/decode.js';
import { cleanText } from '../../domain/text/text.js';
import { withEncodedPayloads } from './payloads.js';
import { asRun, attributesKey, eventIdOf, type Recording, type Run } from './runs.js';

export class NotAHistory extends Error {
  override readonly name = 'NotAHistory';
}

const howToGetOne = 'Save one with "rollcall replay NAME --save FILE", or download it from the Temporal UI';

/** Reads a history as the Temporal CLI, the UI's download, the HTTP API or `--save` writes it. */
export async function readRecording(path: string): Promise<Recording> {
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    throw new NotAHistory(`cannot read ${path}: ${error.code === 'ENOENT' ? 'there is no such file' : error.message}`);
  });
  try {
    return parseRecording(decodeText(bytes));
  } catch (error) {
    throw new NotAHistory(`${path} is not a workflow history: ${cleanText(describeError(error), 300)}`);
  }
}

function parseRecording(text: string): Recording {
  if (text.trim() === '') throw new Error('it is empty');
  let parsed: { earlierRuns?: unknown } | null;
  try {
    parsed = JSON.parse(text) as typeof parsed;
  } catch (cause) {
    throw new Error('it is not JSON, or is cut short', { cause });
  }
  const earlier: unknown[] = Array.isArray(parsed?.earlierRuns) ? parsed.earlierRuns : [];
  const runs = [...earlier, parsed].map(parseRun);
  return { workflowId: workflowIdOf(runs[0] as Run), runs };
}

/** Older servers leave the id out of the first event, but it follows from the workflow's type and input. */
function workflowIdOf({ events, workflowType }: Run): string {
  const { workflowId, input } = events[0]?.workflowExecutionStartedEventAttributes ?? {};
  if (workflowId) return workflowId;
  if (workflowType === 'fleet') return fleetWorkflowId;
  const { name } = (parseJson(Buffer.from(input?.payloads?.[0]?.data ?? []).toString()) ?? {}) as { name?: unknown };
  if (typeof name === 'string' && workflowType === 'cluster') return clusterWorkflowId(name);
  if (typeof name === 'string' && workflowType === 'orphans') return orphansWorkflowId(name);
  throw new Error(`it has no workflow id, and its type "${workflowType}" and input are not rollcall's`);
}

function parseRun(json: unknown): Run {
  const holder = json as { events?: unknown; history?: { events?: unknown } } | null;
  const listed = Array.isArray(json) ? json : (holder?.events ?? holder?.history?.events);
  if (!Array.isArray(listed) || listed.length === 0) throw new Error(`it has no list of events. ${howToGetOne}`);
  const odd = listed.findIndex((event: unknown) => !event || attributesKey(event) === undefined);
  if (odd !== -1) throw new Error(`item ${odd + 1} of its list is not a history event. ${howToGetOne}`);

  const events = historyFromJSON({ events: withEncodedPayloads(listed) }).events ?? [];
  events.sort((a, b) => eventIdOf(a) - eventIdOf(b));
  const missing = events.findIndex((event, index) => eventIdOf(event) !== index + 1);
  if (missing !== -1) throw new Error(`event ${missing + 1} is missing, or another is there twice`);
  if (!events[0]?.workflowExecutionStartedEventAttributes) throw new Error('it does not begin with a workflow start');
  return asRun(events);
}

/** Fields that name hosts, processes and paths, or only the server's own books. Replay reads none of them. */
const incidental = new Set([
  ...['identity', 'stackTrace', 'taskQueue', 'workerVersion', 'binaryChecksum', 'prevAutoResetPoints'],
  ...['taskId', 'requestId', 'meteringMetadata', 'namespaceId', 'header'],
]);

function eventLines({ events }: Run): string {
  const json = JSON.parse(historyToJSON({ events })) as { events: object[] };
  const lean = (key: string, value: unknown): unknown => (incidental.has(key) ? undefined : value);
  // The first event's task queue is the workflow's own. Later ones name a worker's host.
  const first = (key: string, value: unknown): unknown => (key === 'taskQueue' ? value : lean(key, value));
  return json.events.map((event, index) => JSON.stringify(event, index === 0 ? first : lean)).join(',\n');
}

/** One event a line. The newest run is under `events`, where any of Temporal's replayers looks for it. */
export async function saveRecording({ runs }: Recording, path: string): Promise<void> {
  const lists = runs.map((run) => `"events":[\n${eventLines(run)}\n]`);
  const earlier = lists.slice(0, -1).map((list) => `{${list}}`);
  const text = `{${earlier.length > 0 ? `"earlierRuns":[${earlier.join(',')}],` : ''}${lists.at(-1)}}\n`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.part`, text);
    await rename(`${path}.part`, path);
  } catch (cause) {
    throw new Error(`cannot write ${path}`, { cause });
  }
}
