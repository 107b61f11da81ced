import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { type StoredTrial, trialOf } from '../../domain/eviction/trials.js';
import { type Beat, loneBeat, parseReport } from '../../domain/liveness/beat.js';
import type { Cluster } from '../../domain/liveness/policy.js';
import { combine, type Sources } from '../../domain/liveness/sources.js';
import { latestStanding, type Standing } from '../../domain/liveness/standing.js';
import { lastMiss, readMiss, type StoredMiss } from '../../domain/probes/hearing.js';
import { prefixes } from '../../domain/protocol/names.js';
import { parseStanding, parseTrial } from '../../domain/protocol/wire.js';
import { readCluster, type Reading } from '../../platforms/cluster.js';
import { UnexpectedShape } from '../../platforms/platform.js';
import type { Snapshot } from './snapshot.js';

/** One cluster as a command sees it. */
export interface Listed {
  object: KubeObject;
  cluster: Cluster;
  standing?: Standing;
  sources: Sources;
  beat?: Beat;
  /** Its last probe, if that had no answer. */
  miss?: StoredMiss;
  /** The last trial of its witness. */
  trial?: StoredTrial;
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
    return stored && loneBeat(parseReport(stored.data), { ...stored, epoch: snapshot?.pulse?.epoch ?? 0 });
  }
  function readEntry(object: KubeObject): Listed {
    const cluster = readCluster(reading, object);
    const { name, uid, policy } = cluster;
    const kept =
      policy.mode === 'observe'
        ? parseStanding(snapshot?.bySubject.get(prefixes.observed + name)?.data)
        : reading.platform.standingOf(object);
    const sources = {
      nats: beatAt(prefixes.beat + name),
      lease: beatAt(prefixes.lease + name),
      probe: beatAt(prefixes.livez + name),
    };
    const tried = snapshot?.bySubject.get(prefixes.trial + name);
    const trial = parseTrial(tried?.data);
    const standing = latestStanding(uid, kept);
    return {
      object,
      cluster,
      standing,
      sources,
      miss: lastMiss({ sources, miss: readMiss(snapshot?.bySubject.get(prefixes.miss + name)) }),
      beat: combine({ cluster, standing, sources }, policy.gracePeriodMs),
      trial: tried && trial && trialOf(cluster, { ...trial, atMs: tried.atMs }),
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
