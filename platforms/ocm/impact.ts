import type { KubeObject, Resource } from '../../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../../clients/kubernetes/port.js';
import { keys } from '../../domain/protocol/names.js';
import type { Right } from '../platform.js';
import { type Affected, type Outcome, outcomeOfLoss, pathOf } from '../stock/impact.js';
import { chosenClusters, keepsForSeconds, mayChoose, placementSpecOf, type Sets } from './placements.js';
import {
  clusterSetBindings,
  clusterSets,
  managedClusters,
  manifestWorks,
  ocmKeys,
  placementDecisions,
  placements,
  stockTaintKeys,
} from './resources.js';

export const impactRights: Right[] = [placements, placementDecisions, clusterSets, clusterSetBindings].map(
  ({ group, plural }) => ({ group, resource: plural, verbs: ['list'] }),
);

export interface OcmObjects extends Sets {
  clusters: KubeObject[];
  placements: KubeObject[];
  decisions: KubeObject[];
  /** Those in the cluster's namespace. */
  works: KubeObject[];
}

/** The Placements that have chosen this cluster, and its ManifestWorks. */
export function ocmImpact(cluster: string, objects: OcmObjects, guard: boolean): Affected[] {
  const chosen = chosenClusters(objects.decisions);
  // Under the guard, an evicted cluster has only OCM's own taint.
  const taintKeys = guard ? stockTaintKeys : [...stockTaintKeys, keys.evicted];

  function outcomeFor(placement: KubeObject, names: string[]): Outcome {
    if (taintKeys.every((key) => keepsForSeconds(placement, key) === Infinity))
      return { effect: 'stays', detail: 'tolerates the eviction' };
    // A Placement that asks for no number has every cluster that it can have.
    const candidates = placementSpecOf(placement).numberOfClusters ? objects.clusters : [];
    const taken = new Set(names);
    const spares = candidates.filter(({ metadata }) => !taken.has(metadata.name)).filter(mayChoose(placement, objects));
    return outcomeOfLoss(
      names.filter((name) => name !== cluster),
      spares.map(pathOf),
    );
  }
  const outcomes = new Map(
    objects.placements.flatMap((placement): [string, Outcome][] => {
      const names = chosen.get(pathOf(placement)) ?? [];
      return names.includes(cluster) ? [[pathOf(placement), outcomeFor(placement, names)]] : [];
    }),
  );

  const works = objects.works.map((work): Affected => {
    const { labels = {} } = work.metadata;
    const placement = `${labels[ocmKeys.replicaSet]?.split('.')[0]}/${labels[ocmKeys.workPlacement]}`;
    const outcome = outcomes.get(placement);
    const named = { kind: manifestWorks.kind, name: pathOf(work) };
    if (!outcome) return { ...named, effect: 'stays', detail: 'unless whatever made it follows a Placement' };
    const detail = outcome.effect === 'stays' ? outcome.detail : `is deleted here, and ${outcome.detail}`;
    return { ...named, effect: outcome.effect, detail, policy: `${placements.kind} ${placement}` };
  });
  return [...[...outcomes].map(([name, outcome]) => ({ kind: placements.kind, name, ...outcome })), ...works];
}

export async function readOcmImpact(
  kube: ObjectCalls,
  cluster: string,
  guard: boolean,
  signal?: AbortSignal,
): Promise<Affected[]> {
  const list = async (resource: Resource, namespace?: string): Promise<KubeObject[]> =>
    (await kube.list(resource, { namespace, cached: true, signal })).items;
  const [clusters, all, decisions, sets, bindings, works] = await Promise.all([
    list(managedClusters),
    list(placements),
    list(placementDecisions),
    list(clusterSets),
    list(clusterSetBindings),
    list(manifestWorks, cluster),
  ]);
  return ocmImpact(cluster, { clusters, placements: all, decisions, sets, bindings, works }, guard);
}
