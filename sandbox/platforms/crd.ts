import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { DraftObject, Resource } from '../../clients/kubernetes/objects.js';

export const text = { type: 'string' };
export const time = { type: 'string', format: 'date-time' };
const listOf = (items: object): object => ({ type: 'array', items });

/** An object with these fields checked, and any other kept. */
export const fields = (properties: object = {}, required?: string[]): object => ({
  type: 'object',
  properties,
  required,
  'x-kubernetes-preserve-unknown-fields': true,
});

export const conditions = (times = ['lastTransitionTime']): object =>
  listOf(
    fields(
      {
        type: text,
        status: text,
        reason: { ...text, pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$' },
        message: text,
        ...Object.fromEntries(times.map((name) => [name, time])),
      },
      ['type', 'status', 'reason', 'message', ...times],
    ),
  );

export const taints = (effects: string[]): object =>
  listOf(fields({ key: text, value: text, effect: { ...text, enum: effects }, timeAdded: time }, ['key', 'effect']));

/** What `kubectl get` shows of a cluster object. */
export const clusterColumns = (condition: string): object => ({
  additionalPrinterColumns: [
    { name: 'State', type: 'string', jsonPath: '.metadata.labels.rollcall\\.dev/state' },
    { name: 'Ready', type: 'string', jsonPath: `.status.conditions[?(@.type=="${condition}")].status` },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  ],
});

/** A stand-in for another project's API: its names, and the fields that rollcall reads or writes. */
export function smallCrd(
  { group, version, plural, kind }: Resource,
  scope: 'Cluster' | 'Namespaced',
  { spec = fields(), status = fields() }: { spec?: object; status?: object },
  more: object = {},
): DraftObject {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec, status } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { plural, kind },
      versions: [{ name: version, served: true, storage: true, subresources: { status: {} }, schema, ...more }],
    },
  };
}

export class BadCrdFolder extends Error {
  override name = 'BadCrdFolder';
}

/** These CRDs, each replaced by the one of its name in the folder that ROLLCALL_TEST_CRDS names, if any. */
export function withReplacements(crds: DraftObject[], folder = process.env.ROLLCALL_TEST_CRDS): DraftObject[] {
  if (!folder) return crds;
  const found = crdsIn(folder);
  if (found.length === 0) throw new BadCrdFolder(`ROLLCALL_TEST_CRDS is ${folder}, which holds no CRD.`);
  return crds.map((crd) => found.find(({ metadata }) => metadata.name === crd.metadata.name) ?? crd);
}

function crdsIn(folder: string): DraftObject[] {
  let path = folder;
  try {
    return readdirSync(folder)
      .filter((name) => /\.(ya?ml|json)$/i.test(name))
      .flatMap((name) =>
        [...parseAllDocuments(readFileSync((path = join(folder, name)), 'utf8'))].map((document) => {
          if (document.errors[0]) throw document.errors[0];
          return document.toJS() as DraftObject | null;
        }),
      )
      .filter((object): object is DraftObject => object?.kind === 'CustomResourceDefinition');
  } catch (cause) {
    throw new BadCrdFolder(`Cannot read ${path}, from ROLLCALL_TEST_CRDS: ${(cause as Error).message}`, { cause });
  }
}
