import type { Right } from '../../platforms/platform.js';
import { patiently } from '../../sandbox/platforms/fixture.js';
import type { World } from '../harness/world.js';

const rbac = (kind: string) => ({
  group: 'rbac.authorization.k8s.io',
  version: 'v1',
  plural: `${kind.toLowerCase()}s`,
  kind,
});

/** Gives a user these rights, and the caller an environment that acts as that user. */
export async function grant({ kube, stack }: World, user: string, rights: Right[]) {
  for (const [at, { group, resource, verbs, namespace, name }] of rights.entries()) {
    const kind = namespace ? 'Role' : 'ClusterRole';
    const metadata = { name: `${user}-${at}`, namespace };
    const rules = [{ apiGroups: [group], resources: [resource], verbs, resourceNames: name && [name] }];
    await kube.create(rbac(kind), { metadata, rules }, patiently);
    const binding = { metadata, roleRef: { kind, name: metadata.name }, subjects: [{ kind: 'User', name: user }] };
    await kube.create(rbac(`${kind}Binding`), binding, patiently);
  }
  return { KUBECONFIG: stack.kubernetes.kubeconfigFor(user) };
}
