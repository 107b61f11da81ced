import { readStored } from '../../clients/orphans.js';
import type { Store } from '../../clients/store.js';
import { orphanSubjects } from '../../domain/orphans/names.js';
import type { Listing, Pending } from '../../domain/orphans/pending.js';
import { pendingSchema } from '../../domain/orphans/wire.js';

async function putIfChanged(store: Store, subject: string, value: object): Promise<void> {
  const body = JSON.stringify(value);
  const stored = await store.last(subject);
  if (!stored || new TextDecoder().decode(stored.data) !== body) await store.put(subject, body);
}

export const readPending = (store: Store, cluster: string): Promise<Pending | undefined> =>
  readStored(store, pendingSchema, orphanSubjects.pending + cluster);

export async function publishPending(
  store: Store,
  cluster: string,
  pending: Pending,
  listing?: Listing,
): Promise<void> {
  if (listing) await putIfChanged(store, orphanSubjects.listing + cluster, listing);
  await putIfChanged(store, orphanSubjects.pending + cluster, pending);
}

/** Each subject is emptied before it is removed, because a subscriber hears of no removal. */
export async function withdrawPending(store: Store, cluster: string): Promise<void> {
  for (const prefix of [orphanSubjects.release, orphanSubjects.listing, orphanSubjects.pending]) {
    if (!(await store.last(prefix + cluster))) continue;
    await store.put(prefix + cluster, '');
    const emptied = await store.last(prefix + cluster);
    if (emptied) await store.remove(emptied.seq);
  }
}
