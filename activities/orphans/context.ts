import type { NatsConnection } from 'nats';
import type { Kube } from '../../clients/kubernetes/client.js';
import type { Logger } from '../../clients/log.js';
import { readStored } from '../../clients/orphans.js';
import type { Store } from '../../clients/store.js';
import type { BrakeThreshold } from '../../domain/eviction/brake.js';
import { checkIdentity, reasons } from '../../domain/liveness/beat.js';
import { type Cluster, isInService } from '../../domain/liveness/policy.js';
import { brakeUnlessOff, type Conditions } from '../../domain/orphans/gate.js';
import { orphanSubjects } from '../../domain/orphans/names.js';
import { censusSchema, releaseSchema } from '../../domain/orphans/wire.js';
import type { Members } from '../../domain/relay/fleet.js';
import type { Member } from '../../domain/relay/member.js';
import { readCluster, type Reading } from '../../platforms/cluster.js';
import { isPaused } from '../../platforms/pause.js';
import type { OrphanEvents } from './events.js';
import type { Turns } from './turns.js';

export interface OrphanContext {
  kube: Kube;
  nats: NatsConnection;
  store: Store;
  reading: Reading;
  members: Members;
  brakeThreshold: BrakeThreshold;
  orphanEvents: OrphanEvents;
  turns: Turns;
  log: Logger;
}

export interface Situation {
  cluster: Cluster;
  conditions: Conditions;
}

export class IdentityConflict extends Error {
  override name = 'IdentityConflict';
}

const isContested = ({ standing, sources }: Member): boolean =>
  standing?.reason === reasons.conflict ||
  (sources.nats !== undefined && checkIdentity(sources.nats, standing?.clusterId).reason === reasons.conflict);

/** Reads, uncached, all that governs a cluster's deletions. Undefined when it is gone, leaving or not accepted. */
export async function readSituation(
  { kube, store, reading, members, brakeThreshold }: OrphanContext,
  name: string,
  signal: AbortSignal,
): Promise<Situation | undefined> {
  const [object, paused, census, release, storeTime] = await Promise.all([
    kube.get({ resource: reading.platform.resource, name }, { signal }),
    isPaused(kube, signal),
    readStored(store, censusSchema, orphanSubjects.census),
    readStored(store, releaseSchema, orphanSubjects.release + name),
    store.readStoreTime(),
  ]);
  const cluster = object && readCluster(reading, object);
  if (!cluster || !isInService(cluster)) return undefined;
  const member = members.get(name)?.cluster.uid === cluster.uid ? members.get(name) : undefined;
  if (member && isContested(member))
    throw new IdentityConflict("two clusters beat under this name, so the records may be the other's");
  const brake = brakeUnlessOff(brakeThreshold, { census, release, watchedSinceMs: member?.standing?.watchedSinceMs });
  return { cluster, conditions: { nowMs: storeTime.atMs, paused, brake } };
}
