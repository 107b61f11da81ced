import { condition } from '@temporalio/workflow';

/** Does nothing. Its memo says which installation owns the namespace, and an answer to any query that it still runs. */
export async function owner(): Promise<void> {
  await condition(() => false);
}
