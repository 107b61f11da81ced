import pMap from 'p-map';
import type { z } from 'zod';
import { type Census, isBraked } from '../domain/orphans/census.js';
import { describeWait, dueMsOf, isReleased, type Release } from '../domain/orphans/gate.js';
import { orphanLimits, orphanSubjects } from '../domain/orphans/names.js';
import { censusSchema, listingSchema, pendingSchema, releaseSchema } from '../domain/orphans/wire.js';
import { streamName } from '../domain/protocol/names.js';
import { parseWith } from '../domain/protocol/wire.js';
import type { Store } from './store.js';

export interface ClusterOrphans {
  cluster: string;
  uid: string;
  count: number;
  waiting?: string;
  /** The longest-due first; fewer than `count` when their names do not all fit in the store. `dueMs` is store time. */
  orphans: { name: string; why: string; dueMs?: number }[];
  /** When the last of them was found. A release covers none found later. */
  throughMs: number;
  released: boolean;
}

export interface PendingOrphans {
  /** The brake has tripped, or cannot tell yet. */
  braked: boolean;
  census?: Census;
  clusters: ClusterOrphans[];
  /** Records with no agent id, which are kept. */
  unowned: { cluster: string; count: number; names: string[] }[];
}

export async function readStored<T>(store: Store, schema: z.ZodType<T>, subject: string): Promise<T | undefined> {
  const stored = await store.last(subject);
  return stored && parseWith(schema, stored.data);
}

export async function subjectsUnder(store: Store, prefix: string): Promise<string[]> {
  const { state } = await store.manager.streams.info(streamName, { subjects_filter: `${prefix}>` });
  return Object.keys(state.subjects ?? {}).sort();
}

/** Reads only the store, so it works while Temporal, the hub or the agents are down. */
export async function readPendingOrphans(store: Store): Promise<PendingOrphans> {
  const subjects = await subjectsUnder(store, orphanSubjects.pending);
  const found = await pMap(
    subjects,
    async (subject) => {
      const cluster = subject.slice(orphanSubjects.pending.length);
      // The listing is written first and read last, so it never lacks an orphan that a release would cover.
      const pending = await readStored(store, pendingSchema, subject);
      const [listing, release] = await Promise.all([
        readStored(store, listingSchema, orphanSubjects.listing + cluster),
        readStored(store, releaseSchema, orphanSubjects.release + cluster),
      ]);
      return pending ? [{ cluster, pending, listing, release }] : [];
    },
    { concurrency: orphanLimits.callsAtOnce },
  );

  const clusters: PendingOrphans['clusters'] = [];
  const unowned: PendingOrphans['unowned'] = [];
  for (const { cluster, pending, listing, release } of found.flat()) {
    const { uid, count, starts, delayMs } = pending;
    if (pending.unowned > 0) unowned.push({ cluster, count: pending.unowned, names: listing?.unowned ?? [] });
    if (count === 0) continue;
    const orphans = (listing?.groups ?? []).flatMap((group) => {
      const dueMs = delayMs === 'never' ? undefined : dueMsOf(group, delayMs);
      return group.names.map((name) => ({ name: group.prefix + name, why: group.why, dueMs }));
    });
    const throughMs = Math.max(...starts.map(({ foundMs }) => foundMs));
    const released = starts.every((start) => isReleased(start, uid, release));
    clusters.push({ cluster, uid, count, waiting: describeWait(pending), orphans, throughMs, released });
  }
  const census = clusters.length > 0 ? await readStored(store, censusSchema, orphanSubjects.census) : undefined;
  return { braked: isBraked(census) || census?.unsure === true, census, clusters, unowned };
}

/** Lets these orphans, and none found later, pass the brake. Their delay, holds, the pause and permits still apply. */
export async function releaseOrphans(store: Store, clusters: ClusterOrphans[]): Promise<void> {
  await pMap(
    clusters,
    ({ cluster, uid, throughMs }) =>
      store.put(orphanSubjects.release + cluster, JSON.stringify({ version: 1, uid, throughMs } satisfies Release)),
    { concurrency: orphanLimits.callsAtOnce },
  );
}
