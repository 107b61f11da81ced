export interface Resource {
  /** Empty for the core group. */
  group: string;
  version: string;
  plural: string;
  kind: string;
  /** Served by an API server of its own, behind an APIService, and not from a CRD. */
  aggregated?: true;
  /** It has no status subresource. */
  statusless?: true;
  /** Narrows it to the objects with these labels in one namespace. To a read, no other exists. */
  within?: { namespace: string; labels: Record<string, string> };
}

export interface Ref {
  resource: Resource;
  name: string;
  namespace?: string;
}

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

/** An object as the API server returns it: plain JSON, with times as text. */
export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
  [key: string]: unknown;
}

/** An object to be written. `apiVersion` and `kind` default to its resource's. */
export interface DraftObject {
  apiVersion?: string;
  kind?: string;
  metadata: Partial<ObjectMeta> & { generateName?: string };
  [key: string]: unknown;
}

export function apiVersionOf({ group, version }: Resource): string {
  return group === '' ? version : `${group}/${version}`;
}

/** The name that kubectl and RBAC rules use, such as `leases.coordination.k8s.io`. */
export function qualifiedName({ group, plural }: Resource): string {
  return group === '' ? plural : `${plural}.${group}`;
}

/** A time for a Lease or an Event, which the API server accepts only with exactly six fraction digits. */
export function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}
