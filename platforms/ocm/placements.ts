import { z } from 'zod';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { taintsSchema } from '../edits.js';
import { selectorSchema, selects, toleratedSeconds, tolerationsSchema } from '../stock/selectors.js';
import { ocmKeys } from './resources.js';

const placementSpec = z.object({
  clusterSets: z.array(z.string()).nullish(),
  numberOfClusters: z.number().nullish(),
  predicates: z
    .array(
      z.object({
        requiredClusterSelector: z.object({ labelSelector: selectorSchema, claimSelector: selectorSchema }).nullish(),
      }),
    )
    .nullish(),
  tolerations: tolerationsSchema,
});
const setSpec = z.object({
  clusterSelector: z.object({ selectorType: z.string().nullish(), labelSelector: selectorSchema }).nullish(),
});
const clusterShape = z.object({
  spec: z.object({ taints: taintsSchema }).catch({}),
  status: z.object({ clusterClaims: z.array(z.object({ name: z.string(), value: z.string() })).nullish() }).catch({}),
});
const decisionStatus = z.object({ decisions: z.array(z.object({ clusterName: z.string() })) });

export const placementSpecOf = ({ spec }: KubeObject): z.infer<typeof placementSpec> =>
  placementSpec.catch({}).parse(spec);

/** For how many seconds a Placement keeps a cluster that has this NoSelect taint. */
export const keepsForSeconds = (placement: KubeObject, key: string): number =>
  toleratedSeconds(placementSpecOf(placement).tolerations, { key, effect: 'NoSelect' });

/** The clusters that each Placement has chosen, by its namespace and name. */
export function chosenClusters(decisions: KubeObject[]): Map<string, string[]> {
  const chosen = new Map<string, string[]>();
  for (const { metadata, status } of decisions) {
    const path = `${metadata.namespace}/${metadata.labels?.[ocmKeys.placement]}`;
    const names = (decisionStatus.safeParse(status).data?.decisions ?? []).map(({ clusterName }) => clusterName);
    chosen.set(path, [...(chosen.get(path) ?? []), ...names]);
  }
  return chosen;
}

export interface Sets {
  sets: KubeObject[];
  bindings: KubeObject[];
}

/** Whether this Placement could newly choose a cluster. Its CEL selectors are not evaluated. */
export function mayChoose(placement: KubeObject, { sets, bindings }: Sets): (cluster: KubeObject) => boolean {
  const { clusterSets, predicates, tolerations } = placementSpecOf(placement);
  const bound = bindings.filter(({ metadata }) => metadata.namespace === placement.metadata.namespace);
  const selectors = sets
    .filter(({ metadata: { name } }) => bound.some(({ metadata }) => metadata.name === name))
    .filter(({ metadata: { name } }) => !clusterSets?.length || clusterSets.includes(name))
    .map(({ metadata, spec }) => {
      const { selectorType, labelSelector } = setSpec.catch({}).parse(spec).clusterSelector ?? {};
      return selectorType === 'LabelSelector'
        ? labelSelector
        : { matchLabels: { [ocmKeys.clusterSet]: metadata.name } };
    });

  return (cluster) => {
    const { labels, deletionTimestamp } = cluster.metadata;
    if (deletionTimestamp || !selectors.some((selector) => selects(selector, labels))) return false;
    const { spec, status } = clusterShape.parse({ spec: cluster.spec, status: cluster.status });
    const claims = Object.fromEntries((status.clusterClaims ?? []).map(({ name, value }) => [name, value]));
    const matches = predicates?.map(
      ({ requiredClusterSelector: wanted }) =>
        selects(wanted?.labelSelector, labels) && selects(wanted?.claimSelector, claims),
    );
    return (
      (!matches?.length || matches.includes(true)) &&
      (spec.taints ?? []).every(
        (taint) => taint.effect === 'PreferNoSelect' || toleratedSeconds(tolerations, taint) === Infinity,
      )
    );
  };
}
