import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { FetchError } from './source.js';

export interface DownloadOptions {
  /** A slow download goes on for as long as it takes. A silent one fails after this. */
  stallTimeoutMs: number;
  onBytes?: (received: number, total: number | undefined) => void;
}

/** `fetch` says only "fetch failed", and keeps the reason in a cause. */
function reasonOf(error: Error): string {
  const inner: unknown = error instanceof AggregateError ? error.errors[0] : error.cause;
  return inner instanceof Error ? reasonOf(inner) : error.message;
}

export async function download(url: string, path: string, { stallTimeoutMs, onBytes }: DownloadOptions): Promise<void> {
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(new Error(`silent for ${stallTimeoutMs} ms`)), stallTimeoutMs);
  let received = 0;
  try {
    const response = await fetch(url, { signal: stalled.signal });
    if (!response.ok || response.body === null) {
      await response.body?.cancel();
      throw new Error(`HTTP ${response.status}`);
    }
    const total = Number(response.headers.get('content-length')) || undefined;
    async function* count(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
      for await (const chunk of chunks) {
        timer.refresh();
        received += chunk.length;
        onBytes?.(received, total);
        yield chunk;
      }
    }
    await pipeline(count(response.body), createWriteStream(path));
  } catch (cause) {
    const outcome = received > 0 ? `broke off after ${received} bytes` : 'failed';
    throw new FetchError(`the download of ${url} ${outcome} (${reasonOf(cause as Error)})`, { cause });
  } finally {
    clearTimeout(timer);
  }
}
