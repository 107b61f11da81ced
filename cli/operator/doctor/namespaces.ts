import type { Kube } from '../../../clients/kubernetes/client.js';
import { isStatus } from '../../../clients/kubernetes/errors.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { keys } from '../../../domain/protocol/names.js';
import type { Platform } from '../../../platforms/platform.js';
import { type Finding, orOk, unchecked, warnOf } from './finding.js';

/** The hub deletes a namespace only along with its Cluster, so those that have lost theirs are left to a person. */
export async function checkNamespaces(
  kube: Kube,
  { dependents }: Platform,
  clusters: KubeObject[],
): Promise<Finding[]> {
  if (!dependents) return [];
  try {
    const { items } = await kube.list(dependents.resource, {
      labelSelector: dependents.labelSelector,
      timeoutMs: 15_000,
    });
    return leftOverNamespaces(items, dependents, clusters);
  } catch (error) {
    if (!isStatus(error, 403)) throw error;
    return [
      unchecked(
        'namespaces may be left over from Clusters that are gone',
        'Run this with the right to list namespaces.',
      ),
    ];
  }
}

export function leftOverNamespaces(
  namespaces: KubeObject[],
  dependents: NonNullable<Platform['dependents']>,
  clusters: KubeObject[],
): Finding[] {
  const uidByName = new Map(clusters.map(({ metadata }) => [metadata.name, metadata.uid]));
  const uids = new Set(uidByName.values());
  const withoutCluster: string[] = [];
  const withNewUid: string[] = [];
  for (const namespace of namespaces) {
    const { name, labels, deletionTimestamp } = namespace.metadata;
    const cluster = dependents.clusterOf(namespace);
    const clusterUid = cluster === undefined ? undefined : uidByName.get(cluster);
    const labelledUid = labels?.[keys.clusterUid];
    // Karmada's have no UID on them, and belong to a Cluster by name.
    const isLeftOver = labelledUid === undefined ? cluster !== undefined && !clusterUid : !uids.has(labelledUid);
    if (!isLeftOver || deletionTimestamp) continue;
    if (clusterUid) withNewUid.push(`${name}: Cluster ${cluster} has the UID ${clusterUid}`);
    else withoutCluster.push(name);
  }

  const findings = [
    ...warnOf(
      'these namespaces are left over from Clusters that are gone',
      'If a restore is under way, let it finish. Otherwise delete each, with all that it holds: kubectl delete namespace NAME.',
      withoutCluster,
    ),
    ...warnOf(
      'these namespaces are left over from an earlier Cluster of the same name, as after a restore',
      `To give one to its Cluster: kubectl label --overwrite namespace NAME ${keys.clusterUid}=UID. Or delete it, and the hub makes an empty one.`,
      withNewUid,
    ),
  ];
  return orOk(findings, 'no namespace is left over from a Cluster');
}
