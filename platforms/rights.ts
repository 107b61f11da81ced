import type { Kube } from '../clients/kubernetes/client.js';
import type { Resource } from '../clients/kubernetes/objects.js';
import type { Mode } from '../domain/liveness/policy.js';
import { approvalsRef } from './approvals.js';
import { pauseRef } from './pause.js';
import type { Platform, Right } from './platform.js';

/** Everything that a hub on this platform does to Kubernetes in this mode. */
export function hubRights(platform: Platform, mode: Mode): Right[] {
  const { group, plural, statusless, within } = platform.resource;
  const scope = within && { namespace: within.namespace };
  const read = ['get', 'list', 'watch'];
  const writes: Right[] = [
    { group, resource: plural, verbs: ['patch'], ...scope },
    ...(statusless ? [] : [{ group, resource: `${plural}/status`, verbs: ['patch'] }]),
    { group: 'events.k8s.io', resource: 'events', verbs: ['create'], namespace: 'default', ...scope },
  ];
  return [
    { group, resource: plural, verbs: read, ...scope },
    ...[pauseRef, approvalsRef].map(({ namespace, name }) => ({
      group: '',
      resource: 'configmaps',
      verbs: read,
      namespace,
      name,
    })),
    // Its UID tells this installation from another.
    { group: '', resource: 'namespaces', verbs: ['get'], name: 'kube-system' },
    ...(mode === 'observe' ? [] : writes),
    ...platform.rights(mode),
  ];
}

const reviews: Resource = {
  group: 'authorization.k8s.io',
  version: 'v1',
  plural: 'selfsubjectaccessreviews',
  kind: 'SelfSubjectAccessReview',
};

/** Those of these rights that the caller lacks, each as "verb resource". */
export async function missingRights(kube: Kube, rights: Right[]): Promise<string[]> {
  const checks = rights.flatMap(({ group, resource: path, verbs, namespace, name }) =>
    verbs.map(async (verb) => {
      const [resource, subresource] = path.split('/');
      const spec = { resourceAttributes: { group, resource, subresource, verb, namespace, name } };
      const review = await kube.create(reviews, {
        apiVersion: 'authorization.k8s.io/v1',
        kind: reviews.kind,
        metadata: {},
        spec,
      });
      if ((review.status as { allowed?: boolean } | undefined)?.allowed) return [];
      return [
        `${verb} ${path}${group ? `.${group}` : ''}${name ? ` ${name}` : ''}${namespace ? ` in ${namespace}` : ''}`,
      ];
    }),
  );
  return (await Promise.all(checks)).flat();
}
