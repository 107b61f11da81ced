import { Readable } from 'node:stream';

/** Like `Promise.all` over a map, with only a few under way at once. */
export function mapLimited<T, R>(items: readonly T[], work: (item: T) => Promise<R>, concurrency = 8): Promise<R[]> {
  // Streams drop or end on null, so items and results travel in boxes.
  return Readable.from(items.map((item) => ({ item })))
    .map(async ({ item }: { item: T }) => ({ result: await work(item) }), { concurrency })
    .toArray()
    .then((boxes: { result: R }[]) => boxes.map(({ result }) => result));
}
