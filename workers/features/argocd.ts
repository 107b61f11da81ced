import type { Kube } from '../../clients/kubernetes/client.js';
import type { Resource } from '../../clients/kubernetes/objects.js';
import { watchResource } from '../../clients/kubernetes/watch.js';
import type { Logger } from '../../clients/log.js';
import { repeat } from '../../clients/waiting.js';
import { stateOf } from '../../domain/liveness/standing.js';
import { keys } from '../../domain/protocol/names.js';
import type { Right } from '../../platforms/platform.js';
import type { View } from '../view/view.js';

const secrets: Resource = { group: '', version: 'v1', plural: 'secrets', kind: 'Secret' };

export const argocdRights = (namespace: string): Right[] => [
  { group: '', resource: 'secrets', verbs: ['list', 'watch', 'patch'], namespace },
];

export interface ArgocdContext {
  kube: Kube;
  namespace: string;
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
  argoName: string;
  state?: string;
}

/**
 * Copies each cluster's state label to its Argo CD cluster Secret. The label of a Secret whose cluster has no verdict,
 * or is gone, is left as it is: an ApplicationSet that lost sight of the cluster would delete its applications.
 */
export async function copyStatesToArgocd(
  { kube, namespace, view, log, ...context }: ArgocdContext,
  signal: AbortSignal,
): Promise<void> {
  const known = new Map<string, ClusterSecret>();
  const watch = watchResource(kube, {
    resource: secrets,
    namespace,
    labelSelector: 'argocd.argoproj.io/secret-type=cluster',
    log,
    onDelete: ({ name }) => known.delete(name),
    onUpsert({ metadata: { name, uid, resourceVersion, labels }, data }) {
      const argoName = Buffer.from((data as { name?: string } | undefined)?.name ?? '', 'base64').toString();
      known.set(name, { uid, resourceVersion, argoName, state: labels?.[keys.state] });
    },
  });

  async function copy(): Promise<void> {
    const failures: unknown[] = [];
    for (const [name, secret] of known) {
      if (!context.mayWrite() || signal.aborted) return;
      const { uid, resourceVersion, argoName } = secret;
      const standing = (view.members.get(name) ?? view.members.get(argoName))?.standing;
      const state = standing && stateOf(standing);
      if (!state || state === secret.state || (state === 'waiting' && secret.state !== undefined)) continue;
      const patch = { metadata: { uid, resourceVersion, labels: { [keys.state]: state } } };
      await kube.patch({ resource: secrets, namespace, name }, patch, { signal }).then(
        () => (secret.state = state),
        (error: unknown) => failures.push(error),
      );
    }
    if (failures.length > 0) throw failures[0];
  }
  await repeat("label Argo CD's cluster Secrets", () => 1_000, copy, log, signal);
  await watch.stop();
}
