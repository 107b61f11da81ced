import { checkNats } from '../../cli/operator/doctor/nats.js';
import { connectNats } from '../../clients/nats.js';
import { Store, type StoreSettings } from '../../clients/store.js';
import { prefixes } from '../../domain/protocol/names.js';
import { recordingLog, type useFolder } from '../security/folder.js';

/** A store as a hub opens it, and what `doctor` has against it. */
export async function openStore(folder: Awaited<ReturnType<typeof useFolder>>, settings: StoreSettings) {
  const nats = await connectNats(settings, recordingLog().log, { timeout: 20_000, noRandomize: true });
  folder.atEnd(() => nats.close());
  const store = await Store.open(nats, settings);
  const complaints = async () => (await checkNats(store, settings)).filter(({ result }) => result !== 'ok');
  return Object.assign(store, { complaints });
}

/** Stores beats of this many clusters, and says how many of them the first read of a new feed brings. */
export async function storeAndRead(store: Store, clusters: number) {
  for (let index = 1; index < clusters; index++) store.connection.publish(`${prefixes.beat}c${index}`);
  await store.put(`${prefixes.beat}c0`, '');
  let read = 0;
  const feed = await store.openFeed(new AbortController().signal, ({ subject }) => {
    if (subject.startsWith(prefixes.beat)) read += 1;
  });
  await feed.readWaiting().finally(() => feed.close());
  return read;
}
