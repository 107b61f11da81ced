import { z } from 'zod';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { skipAnnotations } from '../../../domain/argocd/skip.js';
import { conditionsSchema, taintsSchema } from '../../../platforms/edits.js';
import type { Write } from '../../../platforms/platform.js';

/** The status that is rollcall's on one kind of object. */
export interface OwnStatus {
  conditionTypes: string[];
  fields: string[];
}

export interface Unmarking {
  write: Write;
  /** What the write removes, for people. */
  what: string[];
}

const isOurs = (key: string): boolean => key.startsWith('rollcall.dev/');
const nulls = (keys: string[]): Record<string, null> | undefined =>
  keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, null])) : undefined;
/** A merge patch replaces a whole list, so one that does not change is left out. */
const without = <T>(all: T[], gone: T[]): T[] | null | undefined =>
  gone.length === 0 ? undefined : gone.length === all.length ? null : all.filter((each) => !gone.includes(each));
const named = (kind: string, names: string[]): string[] => names.map((name) => `${kind} ${name}`);

// An object that the hub skips for its shape still loses every mark that can be found.
const specShape = z.object({ taints: taintsSchema }).catch({});
const statusShape = z.looseObject({ conditions: conditionsSchema.catch(undefined) }).catch({});

/** The writes that take rollcall's marks off an object. The status goes first, since the object may go with its finalizer. */
export function unmarkings(object: KubeObject, own?: OwnStatus): Unmarking[] {
  return [...(own ? [unmarkStatus(object, own)] : []), unmarkRest(object)].filter(({ what }) => what.length > 0);
}

function unmarkStatus(object: KubeObject, own: OwnStatus): Unmarking {
  const status = statusShape.parse(object.status);
  const all = status.conditions ?? [];
  const conditions = all.filter(({ type }) => own.conditionTypes.includes(type));
  const fields = own.fields.filter((field) => field in status);
  return {
    write: { subresource: 'status', patch: { status: { ...nulls(fields), conditions: without(all, conditions) } } },
    what: [
      ...named(
        'condition',
        conditions.map(({ type }) => type),
      ),
      ...fields.map((field) => `status.${field}`),
    ],
  };
}

function unmarkRest({ kind, metadata, spec }: KubeObject): Unmarking {
  // An ApplicationSet that selects on the label would delete its Applications.
  const labels = kind === 'Secret' ? [] : Object.keys(metadata.labels ?? {}).filter(isOurs);
  const unskipped = skipAnnotations(metadata.annotations, false);
  const annotations = Object.keys(metadata.annotations ?? {}).filter(
    (key) => isOurs(key) || Object.hasOwn(unskipped, key),
  );
  const allFinalizers = metadata.finalizers ?? [];
  const finalizers = allFinalizers.filter(isOurs);
  const allTaints = specShape.parse(spec).taints ?? [];
  const taints = allTaints.filter(({ key }) => isOurs(key));
  const patch = {
    metadata: {
      labels: nulls(labels),
      annotations: nulls(annotations),
      finalizers: without(allFinalizers, finalizers),
    },
    ...(taints.length > 0 && { spec: { taints: without(allTaints, taints) } }),
  };
  return {
    write: { patch },
    what: [
      ...named(
        'taint',
        taints.map(({ key }) => key),
      ),
      ...named('label', labels),
      ...named('annotation', annotations),
      ...named('finalizer', finalizers),
    ],
  };
}
