import { leaseResource } from '../../clients/kubernetes/leases.js';
import { apiVersionOf, type DraftObject, type Ref, type Resource } from '../../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../../clients/kubernetes/port.js';
import { describeError } from '../../clients/waiting.js';
import { keys } from '../../domain/protocol/names.js';
import type { Right } from '../platform.js';
import { managedClusters, ocmKeys, stockTaintKeys } from './resources.js';

/**
 * The guard is an admission policy that refuses OCM's own NoSelect taints on a cluster that rollcall governs, for as
 * long as the hub keeps a Lease renewed.
 */

const name = 'rollcall-guard';
const admission = (kind: string, plural: string): Resource => ({
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  plural,
  kind,
});

export const guardRefs = {
  binding: { resource: admission('ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings'), name },
  policy: { resource: admission('ValidatingAdmissionPolicy', 'validatingadmissionpolicies'), name },
  lease: { resource: leaseResource, namespace: 'kube-system', name },
} satisfies Record<string, Ref>;

const guardRefusal = 'rollcall decides when this cluster is dropped';

const guardedStates = ['ready', 'silent', 'unhealthy'];

const governed = [
  'object.spec.?hubAcceptsClient.orValue(false)',
  '!has(object.metadata.deletionTimestamp)',
  `object.metadata.?labels[?'${keys.state}'].orValue('') in ${JSON.stringify(guardedStates)}`,
  // One that was never heard is never evicted, so it is left to OCM.
  `object.metadata.?annotations[?'${keys.standing}'].orValue('').contains('"heard":true')`,
];

// CEL has no clock, but OCM's webhook has just stamped the new taint with the time.
const allowed = [
  `!(t.key in ${JSON.stringify(stockTaintKeys)})`,
  'oldObject.spec.?taints.orValue([]).exists(o, o.key == t.key)',
  "timestamp(t.timeAdded) - timestamp(params.spec.renewTime) > duration(string(params.spec.leaseDurationSeconds) + 's')",
];

const draft = ({ resource }: Ref, spec: object): DraftObject => ({
  apiVersion: apiVersionOf(resource),
  kind: resource.kind,
  metadata: { name },
  spec,
});

export const guardPolicy = draft(guardRefs.policy, {
  // Whatever it cannot work out, it leaves to OCM.
  failurePolicy: 'Ignore',
  paramKind: { apiVersion: apiVersionOf(leaseResource), kind: leaseResource.kind },
  matchConstraints: {
    resourceRules: [
      {
        apiGroups: [managedClusters.group],
        apiVersions: [managedClusters.version],
        operations: ['UPDATE'],
        resources: [managedClusters.plural],
      },
    ],
  },
  matchConditions: [{ name: 'governed', expression: governed.join(' &&\n') }],
  validations: [
    { message: guardRefusal, expression: `object.spec.?taints.orValue([]).all(t,\n  ${allowed.join(' ||\n  ')})` },
  ],
});

export const guardBinding = draft(guardRefs.binding, {
  policyName: name,
  validationActions: ['Deny'],
  paramRef: { name, namespace: guardRefs.lease.namespace, parameterNotFoundAction: 'Allow' },
});

/** Whether the guard refuses a dry run of what OCM does to a cluster that goes Unknown. Any other failure is thrown. */
export function guardHolds(kube: ObjectCalls, cluster: string, signal?: AbortSignal): Promise<boolean> {
  const patch = { spec: { taints: [{ key: ocmKeys.unreachable, effect: 'NoSelect' }] } };
  return kube.patch({ resource: managedClusters, name: cluster }, patch, { dryRun: true, signal }).then(
    () => false,
    (error: unknown) => {
      if (describeError(error).includes(guardRefusal)) return true;
      throw error;
    },
  );
}

const leases = { group: leaseResource.group, resource: leaseResource.plural, namespace: guardRefs.lease.namespace };

/** The hub renews the Lease, and reads the policy to tell whether it is there. It cannot change the policy. */
export const guardRights: Right[] = [
  { ...leases, name, verbs: ['get', 'patch'] },
  // RBAC cannot confine a create to one name.
  { ...leases, verbs: ['create'] },
  ...[guardRefs.policy, guardRefs.binding].map(({ resource: { group, plural } }) => ({
    group,
    resource: plural,
    name,
    verbs: ['get'],
  })),
];
