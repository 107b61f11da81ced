import pMap from 'p-map';
import { describeError } from '../../clients/waiting.js';
import { startProgress } from '../output/progress.js';

const atOnce = 16;

/** Does the work for every item, a few at a time. One failure stops no other: they are all returned, as text. */
export async function forEach<T>(what: string, items: T[], work: (item: T) => Promise<unknown>): Promise<string[]> {
  const progress = startProgress(what, items.length);
  const failures: string[] = [];
  async function attempt(item: T): Promise<void> {
    await work(item).catch((error: unknown) => failures.push(describeError(error)));
    progress.advance();
  }
  await pMap(items, attempt, { concurrency: atOnce });
  progress.end();
  return failures;
}

/** Ends the command with the first failure, if there is one. */
export function throwFailures([first, ...rest]: string[]): void {
  if (first !== undefined) throw new Error(rest.length > 0 ? `${first} (and ${rest.length} more failures)` : first);
}
