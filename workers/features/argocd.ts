import type { Kube } from '../../clients/kubernetes/client.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { watchResource } from '../../clients/kubernetes/watch.js';
import type { Logger } from '../../clients/log.js';
import { repeat } from '../../clients/waiting.js';
import { skipAnnotations, skipKey } from '../../domain/argocd/skip.js';
import { stateOf } from '../../domain/liveness/standing.js';
import { keys } from '../../domain/protocol/names.js';
import { argoNameOf, clusterSecrets } from '../../platforms/argocd/secret.js';
import { patchFor } from '../../platforms/edits.js';
import type { Right } from '../../platforms/platform.js';
import type { View } from '../view/view.js';

export const argocdRights = (namespace: string): Right[] => [
  { group: '', resource: 'secrets', verbs: ['list', 'watch', 'patch'], namespace },
];

export interface ArgocdContext {
  kube: Kube;
  namespace: string;
  /** Whether Argo CD is to skip an evicted cluster. */
  skips: boolean;
  view: View;
  /** Only the active replica writes, and only from a roster that is up to date. */
  mayWrite(): boolean;
  log: Logger;
}

/** All that is kept of a Secret: never its credentials. */
interface ClusterSecret {
  uid: string;
  resourceVersion: string;
  /** The cluster's name in Argo CD. */
  argoName?: string;
  labels: Record<string, string | undefined>;
  annotations: Record<string, string | undefined>;
}

/**
 * Copies each cluster's state to its Argo CD cluster Secret. A Secret whose cluster has no verdict, or is gone, is
 * left as it is: an ApplicationSet that lost sight of the cluster would delete its applications.
 */
export async function copyStatesToArgocd(
  { kube, namespace, skips, view, log, ...context }: ArgocdContext,
  signal: AbortSignal,
): Promise<void> {
  const known = new Map<string, ClusterSecret>();
  const resource = clusterSecrets(namespace);
  function keep(secret: KubeObject): void {
    const { name, uid, resourceVersion, labels = {}, annotations = {} } = secret.metadata;
    known.set(name, {
      uid,
      resourceVersion,
      argoName: argoNameOf(secret),
      labels: { [keys.state]: labels[keys.state] },
      // Another annotation may be kubectl's copy of the whole Secret.
      annotations: { [skipKey]: annotations[skipKey], [keys.skipping]: annotations[keys.skipping] },
    });
  }
  const watch = watchResource(kube, {
    resource,
    log,
    onDelete: ({ name }) => known.delete(name),
    onUpsert: keep,
  });

  async function copy(): Promise<void> {
    const failures: unknown[] = [];
    for (const [name, secret] of known) {
      if (!context.mayWrite() || signal.aborted) return;
      const { uid, resourceVersion, argoName = '' } = secret;
      const standing = (view.members.get(name) ?? view.members.get(argoName))?.standing;
      const state = standing && stateOf(standing);
      if (!state || (state === 'waiting' && secret.labels[keys.state] !== undefined)) continue;
      const annotations = skipAnnotations(secret.annotations, skips && state === 'evicted');
      const patch = patchFor(secret, { labels: { [keys.state]: state }, annotations });
      if (!patch) continue;
      await kube.patch({ resource, name }, { metadata: { ...patch, uid, resourceVersion } }, { signal }).then(
        (patched) => known.get(name) === secret && keep(patched),
        (error: unknown) => failures.push(error),
      );
    }
    if (failures.length > 0) throw failures[0];
  }
  await repeat("label Argo CD's cluster Secrets", () => 1_000, copy, log, signal);
  await watch.stop();
}
