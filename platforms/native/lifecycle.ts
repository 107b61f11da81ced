import { createHash } from 'node:crypto';
import type { KubeObject, Resource } from '../../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../../clients/kubernetes/port.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { keys } from '../../domain/protocol/names.js';
import { applyWrite } from '../edits.js';
import type { Reconciled } from '../platform.js';
import { clusterResource } from './crd.js';

export const namespaces: Resource = { group: '', version: 'v1', plural: 'namespaces', kind: 'Namespace' };

/** A namespace's name is a DNS label, so a name with dots, or a long one, is flattened and given a hash. */
export function namespaceFor(cluster: string): string {
  const plain = `rollcall-es-${cluster}`;
  if (plain.length <= 63 && !plain.includes('.')) return plain;
  const digest = createHash('sha256').update(cluster).digest('hex').slice(0, 10);
  return `${plain.replaceAll('.', '-').slice(0, 52)}-${digest}`;
}

export function reconcile(
  kube: ObjectCalls,
  object: KubeObject,
  standing: Standing,
  signal: AbortSignal,
): Promise<Reconciled> {
  return object.metadata.deletionTimestamp === undefined
    ? join(kube, object, standing, signal)
    : leave(kube, object, signal);
}

/** The finalizer is on the object by now, so its deletion waits for the namespace. */
async function join(
  kube: ObjectCalls,
  { metadata: { name, uid } }: KubeObject,
  { restored }: Standing,
  signal: AbortSignal,
): Promise<Reconciled> {
  const ref = { resource: namespaces, name: namespaceFor(name) };
  const existing = await kube.get(ref, { signal });
  if (!existing) {
    const metadata = { name: ref.name, labels: { [keys.clusterUid]: uid }, annotations: { [keys.clusterName]: name } };
    await kube.create(namespaces, { apiVersion: 'v1', kind: 'Namespace', metadata }, { signal });
    return {};
  }
  if (existing.metadata.deletionTimestamp)
    return { unfinished: `the former namespace ${ref.name} is still terminating` };
  const owner = existing.metadata.labels?.[keys.clusterUid];
  if (owner === uid) return {};
  if (restored && owner !== undefined && existing.metadata.annotations?.[keys.clusterName] === name) {
    await applyWrite(
      kube,
      namespaces,
      existing,
      { patch: { metadata: { labels: { [keys.clusterUid]: uid } } } },
      signal,
    );
    return {};
  }
  const message = `Namespace ${ref.name} is not this cluster's, so it is left alone. To adopt it, label it ${keys.clusterUid}=${uid}.`;
  return { warnings: [{ reason: 'NamespaceTaken', message }] };
}

/**
 * The only place that deletes a namespace, and only one with this object's UID. A Cluster that is merely absent, or has
 * a new UID, is what a restore of the hub looks like.
 */
async function leave(kube: ObjectCalls, object: KubeObject, signal: AbortSignal): Promise<Reconciled> {
  const { name, uid, finalizers = [] } = object.metadata;
  if (!finalizers.includes(keys.finalizer)) return {};
  const ref = { resource: namespaces, name: namespaceFor(name) };
  const namespace = await kube.get(ref, { signal });
  if (namespace?.metadata.labels?.[keys.clusterUid] === uid) {
    if (!namespace.metadata.deletionTimestamp) await kube.delete(ref, { uid: namespace.metadata.uid, signal });
    return { unfinished: `namespace ${ref.name} is terminating` };
  }
  const patch = { metadata: { finalizers: finalizers.filter((finalizer) => finalizer !== keys.finalizer) } };
  await applyWrite(kube, clusterResource, object, { patch }, signal);
  return {};
}
