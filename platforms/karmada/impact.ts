import type { KubeObject } from '../../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../../clients/kubernetes/port.js';
import { describeError } from '../../clients/waiting.js';
import { limits } from '../../domain/protocol/limits.js';
import { keys } from '../../domain/protocol/names.js';
import { cleanText } from '../../domain/text/text.js';
import { type Affected, type Outcome, outcomeOfLoss, pathOf, someOf } from '../stock/impact.js';
import { type Binding, mayGoTo, outlastsEviction, readBindings } from './bindings.js';
import { clusters } from './resources.js';

const volumeKinds = ['PersistentVolumeClaim', 'PersistentVolume'];

export const holdsData = ({ resource }: Binding): boolean => volumeKinds.includes(resource?.kind ?? '');

/** The clusters that a binding's resource is on, by its own policy or as a dependency. */
export const placesOf = ({ scheduled, requiredBy }: Binding): string[] => [
  ...new Set([...scheduled, ...requiredBy.flatMap((parent) => parent.scheduled)]),
];

/** Reads what an eviction does to each binding on a cluster, given all bindings and all clusters. */
export function karmadaImpact(
  bindings: Binding[],
  fleet: KubeObject[],
): (binding: Binding, cluster: string) => Affected {
  const byPath = new Map(bindings.map((binding) => [binding.path, binding]));
  const evicted = new Set(fleet.filter(({ metadata }) => metadata.labels?.[keys.state] === 'evicted').map(pathOf));

  function outcomeFor(binding: Binding, cluster: string, placers: (Binding | undefined)[]): Outcome {
    if (placers.some(outlastsEviction)) return { effect: 'stays', detail: `tolerates ${keys.evicted}` };
    const places = placesOf(binding);
    // A copy on a cluster that is evicted too is about to go.
    const others = places.filter((name) => name !== cluster && !evicted.has(name));
    if (holdsData(binding) && others.length === 0) {
      const { kind, path } = binding.resource ?? binding;
      return { effect: 'losesData', detail: `${kind} ${path} is on no other cluster, and is deleted` };
    }
    const spares = fleet.filter(
      (spare) => !places.includes(spare.metadata.name) && placers.some((placer) => placer && mayGoTo(placer, spare)),
    );
    return outcomeOfLoss(others, spares.map(pathOf));
  }

  return (binding, cluster) => {
    const placers = [binding, ...binding.requiredBy]
      .filter(({ scheduled }) => scheduled.includes(cluster))
      .map(({ path }) => byPath.get(path));
    const policy = placers.find((placer) => placer?.policy)?.policy;
    return { kind: binding.kind, name: binding.path, ...outcomeFor(binding, cluster, placers), policy };
  };
}

/** With `only`, just those bindings are judged, and if none is on the cluster, no cluster is read. */
export async function readKarmadaImpact(
  kube: ObjectCalls,
  cluster: string,
  signal?: AbortSignal,
  only: (binding: Binding) => boolean = () => true,
): Promise<Affected[]> {
  const bindings = await readBindings(kube, signal);
  const here = bindings.filter((binding) => only(binding) && placesOf(binding).includes(cluster));
  if (here.length === 0) return [];
  const impactOn = karmadaImpact(bindings, (await kube.list(clusters, { signal })).items);
  return here.map((binding) => impactOn(binding, cluster));
}

/** A read that fails counts as data at risk. */
export async function readDataAtRisk(kube: ObjectCalls, cluster: string, signal: AbortSignal): Promise<string> {
  try {
    const lost = (await readKarmadaImpact(kube, cluster, signal, holdsData)).filter(
      ({ effect }) => effect === 'losesData',
    );
    if (lost.length === 0) return '';
    const policies = [...new Set(lost.map(({ policy, kind, name }) => policy ?? `${kind} ${name}`))].sort();
    const what = lost.length === 1 ? 'a volume claim' : `${lost.length} volume claims`;
    return `it would delete the only copy of ${what}, unless ${keys.evicted} is tolerated by ${cleanText(someOf(policies), limits.messageBytes)}`;
  } catch (error) {
    return `its volume claims cannot be read: ${cleanText(describeError(error), limits.messageBytes)}`;
  }
}
