import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { type Beat, loneBeat, parseReport } from '../../domain/liveness/beat.js';
import type { Cluster } from '../../domain/liveness/policy.js';
import { combine } from '../../domain/liveness/sources.js';
import { latestStanding, type Standing } from '../../domain/liveness/standing.js';
import { prefixes } from '../../domain/protocol/names.js';
import { parseStanding } from '../../domain/protocol/wire.js';
import { readCluster, type Reading } from '../../platforms/cluster.js';
import { UnexpectedShape } from '../../platforms/platform.js';
import type { Snapshot } from './snapshot.js';

/** One cluster as a command sees it. */
export interface Listed {
  object: KubeObject;
  cluster: Cluster;
  standing?: Standing;
  beat?: Beat;
}

export interface Fleet {
  listed: Listed[];
  /** Objects of an unexpected shape, which the hub skips too. */
  skipped: { name: string; why: string }[];
}

/** Joins the cluster objects with what the store holds of each. */
export function readFleet(reading: Reading, objects: KubeObject[], snapshot: Snapshot | undefined): Fleet {
  function beatAt(subject: string): Beat | undefined {
    const stored = snapshot?.bySubject.get(subject);
    return stored && loneBeat(parseReport(stored.data), { ...stored, epoch: 0 });
  }
  function readEntry(object: KubeObject): Listed {
    const cluster = readCluster(reading, object);
    const { name, uid, policy } = cluster;
    const kept =
      policy.mode === 'observe'
        ? parseStanding(snapshot?.bySubject.get(prefixes.observed + name)?.data)
        : reading.platform.standingOf(object);
    const sources = { nats: beatAt(prefixes.beat + name), lease: beatAt(prefixes.lease + name) };
    return {
      object,
      cluster,
      standing: latestStanding(uid, kept),
      beat: combine(sources, policy, policy.gracePeriodMs),
    };
  }

  const fleet: Fleet = { listed: [], skipped: [] };
  for (const object of objects) {
    try {
      fleet.listed.push(readEntry(object));
    } catch (error) {
      if (!(error instanceof UnexpectedShape)) throw error;
      fleet.skipped.push({ name: object.metadata.name, why: error.message });
    }
  }
  return fleet;
}
