import { leaseSpec } from '../../../clients/kubernetes/leases.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import type { Store } from '../../../clients/store.js';
import { baselinePrefix, type Mark, mirroredKey, parseMark } from '../../../domain/leases/bridge.js';
import { prefixes } from '../../../domain/protocol/names.js';

export function markOf(lease: KubeObject): Mark {
  const { uid, resourceVersion: version, annotations } = lease.metadata;
  const { renewTime } = leaseSpec(lease);
  return { uid, version, renewTime, mirrored: renewTime !== undefined && annotations?.[mirroredKey] === renewTime };
}

/** The cluster's Lease as the store last knew it, from a bridged beat or a baseline. */
export async function storedMark(store: Store, name: string): Promise<Mark | undefined> {
  const stored = await Promise.all([store.last(prefixes.lease + name), store.last(baselinePrefix + name)]);
  return stored
    .filter((message) => message !== undefined)
    .sort((a, b) => b.seq - a.seq)
    .map(({ data }) => parseMark(data))
    .find((mark) => mark !== undefined);
}

export const storeBaseline = (store: Store, name: string, lease: Mark): Promise<void> =>
  store.put(baselinePrefix + name, JSON.stringify({ lease }));

export async function removeBaseline(store: Store, name: string): Promise<void> {
  const stored = await store.last(baselinePrefix + name);
  if (stored) await store.remove(stored.seq);
}
