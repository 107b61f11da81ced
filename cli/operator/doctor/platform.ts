import type { Kube } from '../../../clients/kubernetes/client.js';
import { isStatus } from '../../../clients/kubernetes/errors.js';
import type { Resource } from '../../../clients/kubernetes/objects.js';
import { describeError } from '../../../clients/waiting.js';
import { keepsPace } from '../../../domain/liveness/sources.js';
import { keys } from '../../../domain/protocol/names.js';
import { shoots } from '../../../platforms/gardener/resources.js';
import { clusterResourceBindings, resourceBindings, works } from '../../../platforms/karmada/resources.js';
import { namespaces } from '../../../platforms/native/lifecycle.js';
import { manifestWorks } from '../../../platforms/ocm/resources.js';
import type { Fleet } from '../../../reports/status/fleet.js';
import type { KnownHub } from '../../../reports/status/report.js';
import { failed, type Finding, ok, unchecked, warning, warnOf } from './finding.js';
import { checkGuard } from './guard.js';
import { checkKarmada } from './karmada.js';
import { checkPlacements } from './placements.js';

/** What must hold around the hub for its platform's verdicts and evictions to mean anything. */
export async function checkPlatform(kube: Kube, hub: KnownHub, fleet: Fleet): Promise<Finding[]> {
  const findings = await Promise.all([preconditions(kube, hub, fleet), checkLeaseNamespace(kube, hub)]);
  return [...findings.flat(), ...checkMirror(hub, fleet), ...checkStockPace(fleet)];
}

async function preconditions(kube: Kube, { reading, facts }: KnownHub, fleet: Fleet): Promise<Finding[]> {
  const { mode } = reading.defaults;
  switch (reading.platform.name) {
    case 'native':
    case 'argocd':
      return [];
    case 'ocm':
      return [
        ...(await checkServed(kube, [manifestWorks])),
        ...(await checkGuard(kube, facts.guard ?? false, fleet)),
        ...(await checkPlacements(kube, mode, facts.guard ?? false)),
        unchecked(
          'the stock work agent deletes orphaned works by its own timer, whatever is paused here',
          "Where an agent handles orphans, set the Klusterlet's appliedManifestWorkEvictionGracePeriod to 876000h.",
        ),
      ];
    case 'karmada': {
      const policies = await checkKarmada(kube, fleet, mode === 'enforce');
      // Its controller manager runs in the host cluster, which this API server knows nothing of.
      if (!facts.manageLifecycle) {
        const fix =
          'Check that karmada-controller-manager has --enable-no-execute-taint-eviction=true, and the Failover gate.';
        return [
          ...policies,
          unchecked(`${keys.evicted} moves no workload unless Karmada acts on NoExecute taints`, fix),
        ];
      }
      return [
        ...policies,
        ...(await checkServed(kube, [works, resourceBindings, clusterResourceBindings])),
        unchecked(
          "manageLifecycle needs the stock cluster controller off, and Karmada's NoExecute manager stops with it",
          `Check that karmada-controller-manager has --controllers=*,-cluster, and that something else acts on ${keys.evicted}.`,
        ),
      ];
    }
    case 'gardener':
      return [
        ...(await checkServed(kube, [shoots])),
        unchecked(
          'the stock controller marks Seeds and Shoots by its own timers, whatever the delay, a hold, the pause or an incident say',
          'To leave the job to rollcall, raise monitorPeriod and shootMonitorPeriod in gardener-controller-manager.',
        ),
      ];
  }
}

/** A right that is missing is the rights check's to report. */
async function checkServed(kube: Kube, resources: Resource[]): Promise<Finding[]> {
  const checks = resources.map((resource) =>
    kube.currentVersion(resource).then(
      () => [ok(`${resource.kind}s are served`)],
      (error: unknown) => {
        if (isStatus(error, 403)) return [];
        return [
          failed(describeError(error), `Install or repair the platform's ${resource.kind} API in ${resource.version}.`),
        ];
      },
    ),
  );
  return (await Promise.all(checks)).flat();
}

async function checkLeaseNamespace(kube: Kube, { reading }: KnownHub): Promise<Finding[]> {
  const name = reading.platform.lease?.selection.namespace;
  if (name === undefined) return [];
  try {
    if (await kube.get({ resource: namespaces, name })) return [ok(`the Leases' namespace ${name} exists`)];
    const fix = `Check that this is the platform's own API server. If so, run kubectl create namespace ${name}.`;
    return [warning(`there is no namespace ${name}, so no stock agent is heard and no Lease can be mirrored`, fix)];
  } catch (error) {
    // The hub needs no right to read namespaces here.
    if (isStatus(error, 403)) return [];
    throw error;
  }
}

function checkMirror({ reading, facts }: KnownHub, fleet: Fleet): Finding[] {
  const mirrors = facts.mirrorLeases && reading.defaults.mode !== 'observe';
  // With manageLifecycle, Karmada's stock controller is off.
  if (!reading.platform.lease || mirrors || (reading.platform.name === 'karmada' && facts.manageLifecycle)) return [];
  const natsAlone = fleet.listed.filter(
    ({ cluster, beat, standing }) =>
      cluster.accepted && (beat ? !beat.viaLease : standing?.heard && !standing.viaLease),
  );
  if (natsAlone.length === 0) return [ok('no cluster is heard over NATS alone, so none needs the Lease mirror')];
  return [
    warning(
      'these clusters are heard over NATS alone and nothing renews their Leases, so a running stock controller will call them Unknown',
      'Run the hub with --mirror-leases in mode mark or enforce, or keep their stock agents running.',
      natsAlone.map(({ cluster }) => cluster.name),
    ),
  ];
}

/** The hub cannot wait for a stock agent that renews too seldom for the grace period, and goes by its own agent alone. */
const checkStockPace = (fleet: Fleet): Finding[] =>
  warnOf(
    'the stock agents of these clusters renew less than twice in a grace period, so rollcall cannot tell when one stops',
    "Raise their gracePeriod to three of the stock agent's intervals.",
    fleet.listed
      .filter(({ cluster, sources }) => !cluster.natsOnly && !keepsPace(sources.lease, cluster.policy))
      .map(({ cluster }) => cluster.name),
  );
