import { z } from 'zod';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../../clients/kubernetes/port.js';
import { keys } from '../../domain/protocol/names.js';
import { parseWith } from '../../domain/protocol/wire.js';
import { taintsSchema } from '../edits.js';
import type { Right } from '../platform.js';
import { pathOf } from '../stock/impact.js';
import { selectorSchema, selects, toleratedSeconds, tolerationsSchema } from '../stock/selectors.js';
import { clusterResourceBindings, karmadaKeys, resourceBindings } from './resources.js';

const names = z.array(z.string()).nullish();
export const affinitySchema = z.object({
  labelSelector: selectorSchema,
  fieldSelector: selectorSchema,
  clusterNames: names,
  exclude: names,
});
const placementSchema = z.object({
  clusterAffinity: affinitySchema.nullish(),
  clusterAffinities: z.array(affinitySchema).nullish(),
  clusterTolerations: tolerationsSchema,
});
const targets = z.array(z.object({ name: z.string() }).transform(({ name }) => name)).catch([]);
const specSchema = z.object({
  resource: z
    .object({ kind: z.string(), namespace: z.string().optional(), name: z.string() })
    .optional()
    .catch(undefined),
  clusters: targets,
  placement: placementSchema.optional().catch(undefined),
  requiredBy: z.array(z.object({ namespace: z.string().optional(), name: z.string(), clusters: targets })).catch([]),
});

/** What rollcall reads of a ResourceBinding or a ClusterResourceBinding. */
export interface Binding {
  kind: string;
  path: string;
  /** What it propagates. */
  resource?: { kind: string; path: string };
  /** The clusters that the scheduler chose for it. */
  scheduled: string[];
  /** The bindings that bring it along as a dependency, and where to. */
  requiredBy: { path: string; scheduled: string[] }[];
  placement?: z.infer<typeof placementSchema>;
  policy?: string;
}

const joined = ({ namespace, name }: { namespace?: string; name: string }): string =>
  namespace ? `${namespace}/${name}` : name;

export function bindingOf(object: KubeObject): Binding {
  const { resource, clusters, placement, requiredBy } = specSchema.parse(object.spec ?? {});
  const notes = object.metadata.annotations ?? {};
  const [name, clusterWide] = [notes[karmadaKeys.policyName], notes[karmadaKeys.clusterPolicyName]];
  return {
    kind: (object.metadata.namespace ? resourceBindings : clusterResourceBindings).kind,
    path: pathOf(object),
    resource: resource && { kind: resource.kind, path: joined(resource) },
    scheduled: clusters,
    requiredBy: requiredBy.map((parent) => ({ path: joined(parent), scheduled: parent.clusters })),
    // Karmada's taint manager goes by the placement that was last scheduled, which an edit reaches only later.
    placement: parseWith(placementSchema, notes[karmadaKeys.appliedPlacement]) ?? placement,
    policy: name
      ? `PropagationPolicy ${joined({ namespace: notes[karmadaKeys.policyNamespace], name })}`
      : clusterWide && `ClusterPropagationPolicy ${clusterWide}`,
  };
}

const resources = [resourceBindings, clusterResourceBindings];

export const bindingRights: Right[] = resources.map(({ group, plural }) => ({
  group,
  resource: plural,
  verbs: ['list'],
}));

export async function readBindings(kube: ObjectCalls, signal?: AbortSignal): Promise<Binding[]> {
  const lists = await Promise.all(resources.map((resource) => kube.list(resource, { signal })));
  return lists.flatMap(({ items }) => items.map(bindingOf));
}

/** A toleration with `tolerationSeconds` only puts the deletion off. */
export const outlastsEviction = (binding: Binding | undefined): boolean =>
  toleratedSeconds(binding?.placement?.clusterTolerations, { key: keys.evicted, effect: 'NoExecute' }) === Infinity;

const place = z.string().optional().catch(undefined);
const clusterSpec = z
  .object({ provider: place, region: place, zones: names.catch([]), taints: taintsSchema })
  .catch({});

/** An absent affinity takes in every cluster. */
export function isWithin(
  term: z.infer<typeof affinitySchema> | null | undefined,
  { metadata, spec }: KubeObject,
): boolean {
  const { provider = '', region = '', zones } = clusterSpec.parse(spec);
  return (
    !term?.exclude?.includes(metadata.name) &&
    (!term?.clusterNames?.length || term.clusterNames.includes(metadata.name)) &&
    selects(term?.labelSelector, metadata.labels) &&
    (zones?.length ? zones : ['']).some((zone) => selects(term?.fieldSelector, { provider, region, zone }))
  );
}

/** Whether this binding's affinities and tolerations let it onto a cluster. Room and spread are not weighed. */
export function mayGoTo({ placement }: Binding, cluster: KubeObject): boolean {
  const terms = placement?.clusterAffinities?.length ? placement.clusterAffinities : [placement?.clusterAffinity];
  const taints = clusterSpec.parse(cluster.spec).taints ?? [];
  return (
    !cluster.metadata.deletionTimestamp &&
    terms.some((term) => isWithin(term, cluster)) &&
    taints.every((taint) => toleratedSeconds(placement?.clusterTolerations, taint) === Infinity)
  );
}
