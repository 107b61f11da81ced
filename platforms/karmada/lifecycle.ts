import { isNotFound } from '../../clients/kubernetes/errors.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../../clients/kubernetes/port.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { applyWrite, readinessIn } from '../edits.js';
import { namespaces } from '../native/lifecycle.js';
import type { Platform, Right, Reconciled, Warning } from '../platform.js';
import { conditionsOf } from '../stock/adapter.js';
import { inBatches } from '../stock/batches.js';
import { readBindings } from './bindings.js';
import { clusters, executionPrefix, karmadaKeys, readyCondition, specOf, works } from './resources.js';

/** The stock cluster controller's work of joining and leaving, for hubs that have switched it off. */
export const lifecycle: Pick<Platform, 'reconcile' | 'dependents'> = {
  reconcile: (kube, object, standing, signal) =>
    object.metadata.deletionTimestamp === undefined
      ? join(kube, object, signal)
      : leave(kube, object, standing, signal),
  dependents: {
    resource: namespaces,
    labelSelector: `${karmadaKeys.system}=true`,
    clusterOf: ({ metadata: { name } }) =>
      name.startsWith(executionPrefix) ? name.slice(executionPrefix.length) : undefined,
  },
};

export const lifecycleRights: Right[] = [
  { group: '', resource: namespaces.plural, verbs: ['get', 'list', 'watch', 'create', 'delete'] },
  { group: works.group, resource: works.plural, verbs: ['list', 'patch'] },
];

/** The finalizer is on the object by now, so the namespace cannot outlive it. */
async function join(kube: ObjectCalls, { metadata }: KubeObject, signal: AbortSignal): Promise<Reconciled> {
  const name = executionPrefix + metadata.name;
  const existing = await kube.get({ resource: namespaces, name }, { signal });
  if (existing?.metadata.deletionTimestamp) return { unfinished: `the former namespace ${name} is still terminating` };
  if (!existing)
    await kube.create(namespaces, { metadata: { name, labels: { [karmadaKeys.system]: 'true' } } }, { signal });
  return {};
}

async function leave(
  kube: ObjectCalls,
  object: KubeObject,
  standing: Standing,
  signal: AbortSignal,
): Promise<Reconciled> {
  const { name, finalizers = [] } = object.metadata;
  if (!finalizers.includes(karmadaKeys.clusterFinalizer)) return {};

  const ref = { resource: namespaces, name: executionPrefix + name };
  const namespace = await kube.get(ref, { signal });
  if (namespace) {
    const warnings = isAgentGone(object, standing) ? await releaseWorks(kube, ref.name, signal) : [];
    if (!namespace.metadata.deletionTimestamp) await kube.delete(ref, { uid: namespace.metadata.uid, signal });
    return { unfinished: `namespace ${ref.name} is terminating`, warnings };
  }

  const binding = await bindingTo(kube, name, signal);
  if (binding) return { unfinished: `${binding} still targets the cluster` };

  const others = finalizers.filter((finalizer) => finalizer !== karmadaKeys.clusterFinalizer);
  await applyWrite(kube, clusters, object, { patch: { metadata: { finalizers: others } } }, signal);
  return { warnings: others.map((finalizer) => foreignFinalizer(finalizer, 'the Cluster')) };
}

/** A live agent removes its own finalizers, after the workloads that they stand for. So does the control plane for Push. */
function isAgentGone(object: KubeObject, { verdict }: Standing): boolean {
  const ready = verdict === 'ready' || readinessIn(conditionsOf(object), readyCondition)?.status === 'True';
  return !ready && specOf(object).syncMode === 'Pull';
}

const foreignFinalizer = (finalizer: string, holder: string): Warning => ({
  reason: 'ForeignFinalizer',
  message: `Deletion waits for the finalizer ${finalizer} on ${holder}. rollcall leaves it to its owner.`,
});

/** Strips the finalizer that only the cluster's agent would remove, and names each other one. */
async function releaseWorks(kube: ObjectCalls, namespace: string, signal: AbortSignal): Promise<Warning[]> {
  const { items } = await kube.list(works, { namespace, signal });
  const others = ({ metadata }: KubeObject): string[] =>
    (metadata.finalizers ?? []).filter((finalizer) => finalizer !== karmadaKeys.workFinalizer);

  const held = items.filter(({ metadata }) => metadata.finalizers?.includes(karmadaKeys.workFinalizer));
  await inBatches(held, (work) =>
    applyWrite(kube, works, work, { patch: { metadata: { finalizers: others(work) } } }, signal).catch(
      (error: unknown) => {
        if (!isNotFound(error)) throw error;
      },
    ),
  );
  return [...new Set(items.flatMap(others))].map((finalizer) => foreignFinalizer(finalizer, `Works in ${namespace}`));
}

/** Names one binding that is still scheduled to this cluster. */
async function bindingTo(kube: ObjectCalls, cluster: string, signal: AbortSignal): Promise<string | undefined> {
  const found = (await readBindings(kube, signal)).find(({ scheduled }) => scheduled.includes(cluster));
  return found && `${found.kind} ${found.path}`;
}
