import type { Kube } from '../../../clients/kubernetes/client.js';
import { isStatus } from '../../../clients/kubernetes/errors.js';
import { describeError } from '../../../clients/waiting.js';
import { reasons } from '../../../domain/liveness/beat.js';
import { settingsHash } from '../../../domain/liveness/policy.js';
import type { Standing } from '../../../domain/liveness/standing.js';
import type { Reading } from '../../../platforms/cluster.js';
import type { Platform, Right } from '../../../platforms/platform.js';
import { hubRights, missingRights } from '../../../platforms/rights.js';
import type { Fleet, Listed } from '../../../reports/status/fleet.js';
import { failed, type Finding, ok, unchecked } from './finding.js';

const mostWrites = 4;

/** Asks the API server about each right, then has it dry-run a verdict, which also passes through admission. */
export async function checkRights(
  kube: Kube,
  { platform, defaults }: Reading,
  fleet: Fleet,
  more: Right[],
): Promise<Finding[]> {
  const { mode } = defaults;
  const missing = await missingRights(kube, [...hubRights(platform, mode), ...more]);
  if (missing.length > 0) {
    const fix =
      "Bind a role with these to the hub's account. To check that account, run doctor with its kubeconfig, or in its pod.";
    return [failed(`these credentials lack rights that mode ${mode} needs`, fix, missing)];
  }
  const granted = ok(`these credentials have every right that mode ${mode} needs`);
  if (mode === 'observe') return [granted];
  const sample = fleet.listed.find(
    ({ cluster, standing }) => cluster.accepted && !cluster.deleting && standing?.evictedAtMs === undefined,
  );
  if (!sample)
    return [
      granted,
      unchecked('there is no cluster to dry-run a write on', 'Run doctor again once a cluster has joined.'),
    ];
  return [granted, await dryRun(kube, platform, sample)];
}

/** The worst standing that the hub would write in this mode. Its times are never judged. */
function worstStanding({ cluster, object }: Listed): Standing {
  const sinceMs = Date.parse(object.metadata.creationTimestamp ?? '') || 0;
  return {
    version: 1,
    uid: cluster.uid,
    revision: 1,
    terms: settingsHash(cluster),
    verdict: 'silent',
    reason: reasons.stopped,
    message: 'A dry run by rollcall doctor.',
    sinceMs,
    heard: true,
    gracePeriodMs: cluster.policy.gracePeriodMs,
    notReadySinceMs: sinceMs,
    evictedAtMs: cluster.policy.mode === 'enforce' ? sinceMs : undefined,
  };
}

async function dryRun(kube: Kube, platform: Platform, entry: Listed): Promise<Finding> {
  const { cluster } = entry;
  const standing = worstStanding(entry);
  const ref = { resource: platform.resource, name: cluster.name };
  let { object } = entry;
  for (let writes = 0; writes < mostWrites; writes++) {
    const write = platform.nextWrite(object, standing, cluster);
    if (!write) return ok(`the API server accepts a dry run of the hub's writes to ${cluster.name}`);
    try {
      const answer = await kube.patch(ref, write.patch, { subresource: write.subresource, dryRun: true });
      // Nothing is stored, so each answer lacks the writes before it.
      object = write.subresource ? { ...object, status: answer.status } : { ...answer, status: object.status };
    } catch (error) {
      if (![400, 403, 422, 500].some((code) => isStatus(error, code))) throw error;
      const fix = "Let the hub's writes through the admission policy, webhook or schema that is named.";
      return failed(`a dry run of a verdict was refused: ${describeError(error)}`, fix);
    }
  }
  const fix = `Update the CRD, or exempt the hub from the webhook that changes its writes. ${platform.installHint}`;
  return failed(`the API server does not keep what the hub writes to ${cluster.name}`, fix);
}
