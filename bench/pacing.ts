import { sleep } from '../clients/waiting.js';

/** Works through the items, at most `width` at a time. */
export async function inParallel<T>(
  items: Iterable<T>,
  width: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const queue = [...items].values();
  const lane = async (): Promise<void> => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: width }, lane));
}

/** Works through the items one by one, evenly over a span of time. */
export async function spreadOver<T>(items: T[], spanMs: number, work: (item: T) => Promise<unknown>): Promise<void> {
  const startMs = performance.now();
  for (const [index, item] of items.entries()) {
    await sleep(Math.max(0, startMs + (spanMs * index) / items.length - performance.now()));
    await work(item);
  }
}

/** Small enough that a child process answers for each in good time. */
export const batches = <T>(items: T[], size = 500): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));
