import { z } from 'zod';
import type { Kube } from '../../../clients/kubernetes/client.js';
import { isStatus } from '../../../clients/kubernetes/errors.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { describeError } from '../../../clients/waiting.js';
import { keys } from '../../../domain/protocol/names.js';
import { taintsSchema } from '../../../platforms/edits.js';
import { affinitySchema, type Binding, isWithin, readBindings } from '../../../platforms/karmada/bindings.js';
import { holdsData, karmadaImpact, placesOf } from '../../../platforms/karmada/impact.js';
import { clusterTaintPolicies, specOf } from '../../../platforms/karmada/resources.js';
import { pathOf, someOf } from '../../../platforms/stock/impact.js';
import type { Fleet, Listed } from '../../../reports/status/fleet.js';
import { type Finding, orOk, unchecked, warnOf } from './finding.js';

const policySpec = z
  .object({ targetClusters: affinitySchema.nullish().catch(undefined), taints: taintsSchema })
  .catch({});

/** The policies whose volume claims would keep an eviction waiting. */
export function judgeVolumes(bindings: Binding[], clusters: Listed[]): Finding[] {
  const judged = new Set(clusters.filter(({ cluster }) => cluster.accepted).map(({ cluster }) => cluster.name));
  const impactOn = karmadaImpact(
    bindings,
    clusters.map(({ object }) => object),
  );
  const names = bindings.filter(holdsData).flatMap((binding) =>
    placesOf(binding).flatMap((cluster) => {
      const { effect, policy, kind, name } = impactOn(binding, cluster);
      return effect === 'losesData' && judged.has(cluster) ? [`${policy ?? `${kind} ${name}`}, on ${cluster}`] : [];
    }),
  );
  const findings = warnOf(
    "these policies hold a volume claim on one cluster alone, so that cluster's eviction would wait as WouldLoseData",
    `To keep the claim and let the rest move, add { key: ${keys.evicted}, operator: Exists } to their clusterTolerations.`,
    [...new Set(names)].sort(),
  );
  return orOk(findings, 'no eviction would delete the only copy of a volume claim');
}

/** Policies that evict behind rollcall's back, and Push clusters that nothing would evict. */
export function judgeTaintPolicies(policies: KubeObject[], clusters: Listed[], enforcing: boolean): Finding[] {
  const evicting = policies.flatMap((policy) => {
    const { targetClusters, taints } = policySpec.parse(policy.spec);
    const targets = clusters.filter(({ object }) => isWithin(targetClusters, object));
    return taints?.some(({ effect }) => effect === 'NoExecute') ? [{ name: pathOf(policy), targets }] : [];
  });
  const bypassing = evicting.flatMap(({ name, targets }) => {
    const judged = targets.filter(({ cluster }) => cluster.accepted).map(({ cluster }) => cluster.name);
    return judged.length > 0 ? [`${name}, on ${someOf(judged)}`] : [];
  });
  const covered = new Set(evicting.flatMap(({ targets }) => targets));
  const forsaken = clusters.filter(
    (each) => specOf(each.object).syncMode === 'Push' && !each.cluster.accepted && !covered.has(each),
  );
  const findings = [
    ...warnOf(
      'these ClusterTaintPolicies add NoExecute taints, whatever the delay, a hold, the pause or an incident say',
      `${enforcing ? 'Delete' : 'Once the hub is in mode enforce, delete'} them, or take these clusters out of their targetClusters.`,
      bypassing,
    ),
    ...warnOf(
      'nothing moves work off these Push clusters if they die',
      'Run the hub with --judge-push, or keep a ClusterTaintPolicy whose targetClusters names them.',
      forsaken.map(({ cluster }) => cluster.name),
    ),
  ];
  return orOk(findings, 'no ClusterTaintPolicy bypasses rollcall');
}

export async function checkKarmada(kube: Kube, { listed: clusters }: Fleet, enforcing: boolean): Promise<Finding[]> {
  const unread = (what: string) => (error: unknown) => [
    unchecked(describeError(error), `Run doctor as someone who may list ${what}.`),
  ];
  const policies = kube.list(clusterTaintPolicies).catch((error: unknown) => {
    // An older Karmada has no such API.
    if (isStatus(error, 404)) return { items: [] };
    throw error;
  });
  const findings = await Promise.all([
    readBindings(kube).then((bindings) => judgeVolumes(bindings, clusters), unread('bindings')),
    policies.then(({ items }) => judgeTaintPolicies(items, clusters, enforcing), unread('ClusterTaintPolicies')),
  ]);
  return findings.flat();
}
