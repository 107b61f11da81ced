import { z } from 'zod';
import type { KubeObject, Resource } from '../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../clients/kubernetes/port.js';
import { describeWait } from '../domain/eviction/gate.js';
import { diagnosisOf } from '../domain/eviction/witnesses.js';
import type { Cluster } from '../domain/liveness/policy.js';
import { type Standing, stateOf } from '../domain/liveness/standing.js';
import { keys } from '../domain/protocol/names.js';
import { isSameData } from '../domain/text/same-data.js';
import { formatTime } from '../domain/text/text.js';
import { type Readiness, UnexpectedShape, type Write } from './platform.js';

/** Edits that change rollcall's part of an object and keep every other writer's. */

export const conditionsSchema = z.array(z.looseObject({ type: z.string() })).nullish();
export const taintsSchema = z.array(z.looseObject({ key: z.string(), effect: z.string().optional() })).nullish();

const text = z.string().optional().catch(undefined);
const readinessSchema = z.object({ status: z.string(), reason: text, message: text, lastTransitionTime: text });

export type Condition = NonNullable<z.infer<typeof conditionsSchema>>[number];
export type Taint = NonNullable<z.infer<typeof taintsSchema>>[number];

export function shaped<T>(schema: z.ZodType<T>, object: unknown): T {
  const { data, error } = schema.safeParse(object);
  if (error)
    throw new UnexpectedShape(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  return data;
}

export function readinessIn(conditions: Condition[] | null | undefined, type: string): Readiness | undefined {
  return readinessSchema.safeParse(conditions?.find((condition) => condition.type === type)).data;
}

/** The list with the condition of this type replaced, added or removed. */
export function withCondition(conditions: Condition[], type: string, wanted: Condition | undefined): Condition[] {
  const at = conditions.findIndex((condition) => condition.type === type);
  if (at < 0) return wanted ? [...conditions, wanted] : conditions;
  return wanted ? conditions.with(at, wanted) : conditions.toSpliced(at, 1);
}

const ownTaintKeys: string[] = [keys.notReady, keys.unreachable, keys.evicted, keys.notAccepted];

export const isOwnTaint = ({ key }: Taint): boolean => ownTaintKeys.includes(key);

/** The keys of the taints that a standing calls for. */
export function taintKeysFor({ verdict, evictedAtMs }: Standing): string[] {
  const atVerdict = verdict === 'silent' ? [keys.unreachable] : verdict === 'unhealthy' ? [keys.notReady] : [];
  return evictedAtMs === undefined ? atVerdict : [...atVerdict, keys.evicted];
}

/** Those taints, for platforms that use the effects of a Node's taints. */
export function taintsFor(standing: Standing): Taint[] {
  return taintKeysFor(standing).map((key) =>
    key === keys.evicted
      ? { key, effect: 'NoExecute', timeAdded: formatTime(standing.evictedAtMs ?? standing.sinceMs) }
      : { key, effect: 'NoSchedule', timeAdded: formatTime(standing.sinceMs) },
  );
}

/** The list with exactly `wanted` among the taints that `owns` claims. One that stays is repeated as it is. */
export function withTaints(taints: Taint[], wanted: Taint[], owns: (taint: Taint) => boolean): Taint[] {
  const matches = (a: Taint) => (b: Taint) => a.key === b.key && a.effect === b.effect;
  const kept = taints.filter((taint) => !owns(taint) || wanted.some(matches(taint)));
  return [...kept, ...wanted.filter((taint) => !kept.some(matches(taint)))];
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * The merge patch that sets these fields, or undefined if they are set already. An undefined field is removed, and one
 * that is not named is left alone. An empty list counts as none.
 */
export function patchFor(current: unknown, wanted: Record<string, unknown>): Record<string, unknown> | undefined {
  const patch: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(wanted)) {
    const existing = isRecord(current) ? current[field] : undefined;
    if (isRecord(value)) {
      const inner = patchFor(existing, value);
      if (inner) patch[field] = inner;
    } else if (!isSameData(existing ?? [], value ?? [])) {
      patch[field] = Array.isArray(value) && value.length === 0 ? null : (value ?? null);
    }
  }
  return Object.keys(patch).length > 0 ? patch : undefined;
}

/** For `patchFor`: `wanted` as a whole, with every other field of `current` removed. */
export function replacing(current: unknown, wanted: object): Record<string, unknown> {
  const gone = Object.keys(isRecord(current) ? current : {}).map((field): [string, unknown] => [field, undefined]);
  return { ...Object.fromEntries(gone), ...wanted };
}

/** The label and annotations that every platform shows. */
export function ownMetadata(
  standing: Standing,
  cluster: Cluster,
): Record<'labels' | 'annotations', Record<string, unknown>> {
  return {
    labels: { [keys.state]: stateOf(standing) },
    annotations: {
      [keys.evictionWaiting]: describeWait(standing, cluster),
      [keys.diagnosis]: diagnosisOf(standing, cluster),
    },
  };
}

/** Sends a write that lands only on this very object, at this very version. Otherwise it throws a 409. */
export function applyWrite(
  kube: ObjectCalls,
  resource: Resource,
  object: KubeObject,
  write: Write,
  signal?: AbortSignal,
): Promise<KubeObject> {
  const { name, namespace, uid, resourceVersion } = object.metadata;
  const patch = { ...write.patch, metadata: { ...write.patch.metadata, uid, resourceVersion } };
  return kube.patch({ resource, name, namespace }, patch, {
    subresource: write.subresource,
    signal,
    fieldManager: 'rollcall',
  });
}
