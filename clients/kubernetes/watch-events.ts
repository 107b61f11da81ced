import { formatDuration } from '../../domain/text/duration.js';
import type { Kube, Selection } from './client.js';
import { describeAction, errorFromResponse, KubeError, KubeUnreachable, parseJson, type Action } from './errors.js';
import type { KubeObject, Resource } from './objects.js';

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: KubeObject;
}

export interface WatchRequest extends Selection {
  resource: Resource;
  resourceVersion: string;
  stallMs: number;
  signal: AbortSignal;
  onOpen(): void;
  onEvent(event: WatchEvent): void;
}

/**
 * Follows one watch request to its end. The server is asked to end it well within `stallMs`, so even a quiet resource
 * makes a sound in time, and silence can only mean a dead connection.
 */
export async function followWatch(kube: Kube, request: WatchRequest): Promise<'expired' | 'endedEarly'> {
  const { resource, namespace, stallMs, signal } = request;
  const action: Action = { verb: 'watch', resource, namespace };
  const lost = (why: string, cause?: unknown): KubeUnreachable =>
    new KubeUnreachable(`Cannot ${describeAction(action)} at ${kube.server}: ${why}`, { cause });
  const timeoutSeconds = Math.max(1, Math.floor((stallMs / 1000) * (0.5 + Math.random() / 6)));
  const silenceMs = Math.max(stallMs, timeoutSeconds * 1500);

  signal.throwIfAborted();
  const connection = new AbortController();
  const cancel = (): void => connection.abort(signal.reason);
  signal.addEventListener('abort', cancel);
  const watchdog = setTimeout(() => connection.abort(lost(`silent for ${formatDuration(silenceMs)}`)), silenceMs);
  const startedAtMs = performance.now();
  try {
    const stream = await kube.openWatch(resource, { ...request, timeoutSeconds, signal: connection.signal });
    watchdog.refresh();
    request.onOpen();
    let partial = '';
    for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = (partial + chunk).split('\n');
      partial = lines.pop() ?? '';
      for (const line of lines) {
        connection.signal.throwIfAborted();
        if (line.trim()) request.onEvent(parseEvent(action, line));
      }
      watchdog.refresh();
    }
    if (partial.trim()) request.onEvent(parseEvent(action, partial));
    return performance.now() - startedAtMs < timeoutSeconds * 900 ? 'endedEarly' : 'expired';
  } catch (error) {
    if (connection.signal.aborted) throw connection.signal.reason;
    throw (error as NodeJS.ErrnoException).code ? lost('the connection broke', error) : error;
  } finally {
    clearTimeout(watchdog);
    signal.removeEventListener('abort', cancel);
  }
}

function parseEvent(action: Action, line: string): WatchEvent {
  const event = parseJson(line) as { type?: string; object?: Partial<KubeObject> } | null | undefined;
  if (event?.type === 'ERROR') {
    throw errorFromResponse(action, Number(event.object?.code ?? 500), JSON.stringify(event.object ?? {}));
  }
  if (!['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK'].includes(event?.type ?? '') || !event?.object?.metadata) {
    throw new KubeError(200, 'Unknown', `Cannot ${describeAction(action)}: the answer is not a watch event`);
  }
  return event as WatchEvent;
}
