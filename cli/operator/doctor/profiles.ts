import type { Kube } from '../../../clients/kubernetes/client.js';
import { describeError } from '../../../clients/waiting.js';
import { clusterProfiles, isOwnProfile } from '../../../platforms/profiles.js';
import type { Fleet } from '../../../reports/status/fleet.js';
import type { KnownHub } from '../../../reports/status/report.js';
import { counted } from '../../output/print.js';
import { failed, type Finding, orOk, warning, warnOf } from './finding.js';

export async function checkProfiles(kube: Kube, { facts }: KnownHub, { listed }: Fleet): Promise<Finding[]> {
  const namespace = facts.publishClusterProfiles;
  if (namespace === undefined) return [];
  if (facts.defaults.mode === 'observe')
    return [warning('no ClusterProfile is published in mode observe', 'Use --mode mark.')];
  const list = await kube.list(clusterProfiles, { namespace, timeoutMs: 15_000 }).catch(describeError);
  if (typeof list === 'string')
    return [failed(list, "Apply the ClusterProfile CRD, and grant the hub's rights on it.")];

  const owned = new Map(list.items.map((profile) => [profile.metadata.name, isOwnProfile(profile)]));
  const clusters = new Set(listed.map(({ cluster }) => cluster.name));
  const findings = [
    ...warnOf(
      `some clusters have no ClusterProfile in ${namespace}`,
      "Check that the namespace exists, and read the hub's log.",
      [...clusters].filter((name) => !owned.has(name)),
    ),
    ...warnOf(
      "another manager's ClusterProfiles have these clusters' names",
      'Publish to a namespace of its own.',
      [...clusters].filter((name) => owned.get(name) === false),
    ),
    ...warnOf(
      "some of rollcall's ClusterProfiles have no cluster",
      `If those clusters are gone for good, run kubectl -n ${namespace} delete clusterprofile NAME.`,
      [...owned].flatMap(([name, own]) => (own && !clusters.has(name) ? [name] : [])),
    ),
  ];
  return orOk(findings, `${namespace} has the ClusterProfiles of ${counted(clusters.size, 'cluster')}`);
}
