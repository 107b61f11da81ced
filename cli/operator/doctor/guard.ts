import type { Kube } from '../../../clients/kubernetes/client.js';
import { isStatus } from '../../../clients/kubernetes/errors.js';
import { leaseSpec } from '../../../clients/kubernetes/leases.js';
import { describeError } from '../../../clients/waiting.js';
import { stateOf } from '../../../domain/liveness/standing.js';
import { formatDuration } from '../../../domain/text/duration.js';
import { formatTime, parseTime } from '../../../domain/text/text.js';
import { guardHolds, guardRefs } from '../../../platforms/ocm/guard.js';
import type { Fleet } from '../../../reports/status/fleet.js';
import { apiServerTimeMs } from '../clock.js';
import { failed, type Finding, ok, unchecked, warning } from './finding.js';

const install = 'Run: rollcall guard | kubectl apply -f -';

/** Whether OCM's guard is in force, if the hub counts on it, and whether it is left over, if not. */
export async function checkGuard(kube: Kube, wanted: boolean, fleet: Fleet): Promise<Finding[]> {
  const read = Promise.all([kube.get(guardRefs.lease), kube.get(guardRefs.policy), kube.get(guardRefs.binding)]);
  // A right that is missing is the rights check's to report.
  const found = await read.catch((error: unknown) => {
    if (!isStatus(error, 403)) throw error;
  });
  if (!found) return [];
  const [lease, ...parts] = found;
  const installed = !parts.includes(undefined);
  if (!installed) return wanted ? [failed('the hub counts on the guard, which is not installed', install)] : [];

  const { renewTime = '', leaseDurationSeconds = 0 } = lease ? leaseSpec(lease) : {};
  const endMs = (parseTime(renewTime) ?? 0) + 1_000 * leaseDurationSeconds;
  const leftMs = endMs - (await apiServerTimeMs(kube));
  if (!wanted) {
    const message = `the hub has no --guard, but the guard keeps OCM from dropping dead clusters until ${formatTime(endMs)}`;
    return leftMs > 0 ? [warning(message, 'Run: kubectl -n kube-system delete lease rollcall-guard')] : [];
  }
  if (!lease)
    return [warning('the guard is installed, but no hub has renewed its Lease yet', 'Start the hub with --guard.')];
  const mend = 'The hub renews it only while it reaches NATS, Temporal and the API server. Mend what fails above.';
  if (leftMs <= 0)
    return [failed(`the guard's Lease ran out at ${formatTime(endMs)}, so OCM drops clusters by itself`, mend)];

  const ending = `the guard's Lease runs out in ${formatDuration(Math.round(leftMs / 1000) * 1000)}`;
  const sample = fleet.listed.find(
    ({ cluster, standing }) => !cluster.deleting && standing && stateOf(standing) === 'ready',
  );
  return [
    ...(leftMs < 500 * leaseDurationSeconds ? [warning(ending, mend)] : []),
    sample
      ? await tryGuard(kube, sample.cluster.name)
      : unchecked('no cluster is Ready to try the guard on', 'Run doctor again once one is.'),
  ];
}

function tryGuard(kube: Kube, name: string): Promise<Finding> {
  const fix = `If its binding was once deleted, restart the API servers. Otherwise check that OCM's webhook dates new taints, by a clock that agrees with the hub's.`;
  return guardHolds(kube, name).then(
    (holds) =>
      holds
        ? ok(`the guard refuses a dry run of OCM's taint on ${name}`)
        : failed(`the guard lets a dry run of OCM's taint onto ${name}`, fix),
    (error: unknown) =>
      unchecked(
        `cannot try the guard: ${describeError(error)}`,
        'Run doctor as someone who may patch ManagedClusters.',
      ),
  );
}
