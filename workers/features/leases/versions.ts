import { leaseSpec } from '../../../clients/kubernetes/leases.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import type { BeatStore } from '../../../clients/store.js';
import { baselinePrefix, type LeaseVersion, mirroredKey, parseLeaseVersion } from '../../../domain/leases/bridge.js';
import { prefixes } from '../../../domain/protocol/names.js';

export function versionOf(lease: KubeObject): LeaseVersion {
  const { uid, resourceVersion: version, annotations } = lease.metadata;
  const { renewTime } = leaseSpec(lease);
  return { uid, version, renewTime, mirrored: renewTime !== undefined && annotations?.[mirroredKey] === renewTime };
}

/** The cluster's Lease as the store last knew it, from a bridged beat or a baseline. */
export async function storedVersion(store: BeatStore, name: string): Promise<LeaseVersion | undefined> {
  const stored = await Promise.all([store.last(prefixes.lease + name), store.last(baselinePrefix + name)]);
  return stored
    .filter((message) => message !== undefined)
    .sort((a, b) => b.seq - a.seq)
    .map(({ data }) => parseLeaseVersion(data))
    .find((version) => version !== undefined);
}

export const storeBaseline = (store: BeatStore, name: string, lease: LeaseVersion): Promise<void> =>
  store.put(baselinePrefix + name, JSON.stringify({ lease }));

export async function removeBaseline(store: BeatStore, name: string): Promise<void> {
  const stored = await store.last(baselinePrefix + name);
  if (stored) await store.remove(stored.seq);
}
