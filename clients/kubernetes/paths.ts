import { apiVersionOf, type Ref, type Resource } from './objects.js';

export type Query = Record<string, string | number | boolean | undefined>;

export function collectionPath(resource: Resource, namespace = resource.within?.namespace): string {
  const root = resource.group === '' ? '/api' : '/apis';
  const scope = namespace === undefined ? '' : `/namespaces/${segment(namespace)}`;
  return `${root}/${apiVersionOf(resource)}${scope}/${resource.plural}`;
}

export function objectPath({ resource, name, namespace }: Ref): string {
  return `${collectionPath(resource, namespace)}/${segment(name)}`;
}

export function selectorFor({ within }: Resource, labelSelector: string | undefined): string {
  const own = Object.entries(within?.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  return [...own, ...(labelSelector ? [labelSelector] : [])].join(',');
}

export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === '' ? [] : [`${key}=${encodeURIComponent(value)}`],
  );
  return pairs.length === 0 ? path : `${path}${path.includes('?') ? '&' : '?'}${pairs.join('&')}`;
}

/** Such a name would address something else: deleting the empty name deletes the whole collection. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new RangeError(`${JSON.stringify(name)} cannot name a Kubernetes object`);
  return encodeURIComponent(name);
}
