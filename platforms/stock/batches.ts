import { isStatus } from '../../clients/kubernetes/errors.js';

const batchSize = 10;
/** A cluster's workflow runs one look at a time, so a long job must make way for news. */
const budgetMs = 3_000;

/**
 * Writes to as many items as one look has time for, and says whether that was all of them. One that conflicts is left
 * for the next look. One that fails does not keep the rest from their turn; its error is thrown at the end.
 */
export async function inBatches<T>(
  items: T[],
  write: (item: T) => Promise<unknown>,
  stillWanted?: () => Promise<boolean>,
): Promise<boolean> {
  const endMs = performance.now() + budgetMs;
  const errors: unknown[] = [];
  let done = 0;
  while (done < items.length && performance.now() < endMs && ((await stillWanted?.()) ?? true)) {
    const batch = items.slice(done, (done += batchSize));
    await Promise.all(batch.map((item) => write(item).catch((error: unknown) => errors.push(error))));
  }
  for (const error of errors) if (!isStatus(error, 409)) throw error;
  return done >= items.length && errors.length === 0;
}
