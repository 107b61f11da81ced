import type { Kube } from '../../../clients/kubernetes/client.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { describeError } from '../../../clients/waiting.js';
import type { Mode } from '../../../domain/liveness/policy.js';
import { keys } from '../../../domain/protocol/names.js';
import { keepsForSeconds } from '../../../platforms/ocm/placements.js';
import { placements, stockTaintKeys } from '../../../platforms/ocm/resources.js';
import { pathOf } from '../../../platforms/stock/impact.js';
import { counted } from '../../output/print.js';
import { type Finding, ok, orOk, unchecked, warnOf } from './finding.js';

const stockSeconds = (placement: KubeObject): number[] => stockTaintKeys.map((key) => keepsForSeconds(placement, key));

/** Who ends a Placement's use of a dead cluster, without the guard. */
function evictorOf(placement: KubeObject): 'stock at once' | 'stock later' | 'rollcall' | 'nobody' {
  const seconds = Math.min(...stockSeconds(placement));
  if (seconds < Infinity) return seconds === 0 ? 'stock at once' : 'stock later';
  return keepsForSeconds(placement, keys.evicted) < Infinity ? 'rollcall' : 'nobody';
}

const governs = (count: number, all: KubeObject[]): Finding =>
  ok(`rollcall governs eviction for ${count} of ${counted(all.length, 'Placement')}`);

/** Under the guard, an evicted cluster has only OCM's own taint. */
function judgeGuarded(all: KubeObject[]): Finding[] {
  const keeping = all.filter((placement) => stockSeconds(placement).includes(Infinity));
  // One that tolerates rollcall's taint as well means to keep its clusters.
  const unmeant = keeping.filter((placement) => keepsForSeconds(placement, keys.evicted) < Infinity);
  return [
    ...warnOf(
      "these Placements tolerate OCM's own taints for ever, so under the guard they keep a dead cluster",
      `Remove their tolerations of ${stockTaintKeys.join(' and ')}. If they must keep it, have them tolerate ${keys.evicted} too.`,
      unmeant.map(pathOf),
    ),
    governs(all.length - keeping.length, all),
  ];
}

export function judgePlacements(all: KubeObject[], mode: Mode, guard = false): Finding[] {
  if (guard) return judgeGuarded(all);
  const left = (evictor: ReturnType<typeof evictorOf>): string[] =>
    all.filter((placement) => evictorOf(placement) === evictor).map(pathOf);
  const useGuard =
    mode === 'enforce'
      ? 'Turn on the guard: rollcall guard | kubectl apply -f -, and run the hub with --guard.'
      : 'Leave them as they are, and turn on --guard when you move to mode enforce.';
  const findings = [
    ...warnOf(
      'these Placements drop a cluster as soon as it is not Available, whatever the delay, a hold, the pause or an incident say',
      useGuard,
      left('stock at once'),
    ),
    ...warnOf(
      'these Placements drop a cluster when their tolerationSeconds end, whatever a hold, the pause or an incident say',
      useGuard,
      left('stock later'),
    ),
    ...warnOf(
      `these Placements keep a dead cluster for ever today; in mode enforce without the guard, ${keys.evicted} would evict it`,
      `That is what you want, unless they must keep a dead cluster: then have them tolerate ${keys.evicted} too.`,
      mode === 'enforce' ? [] : left('rollcall'),
    ),
    ...(mode === 'enforce' ? [governs(left('rollcall').length, all)] : []),
  ];
  return orOk(findings, 'no Placement drops a cluster for the stock taints');
}

export function checkPlacements(kube: Kube, mode: Mode, guard: boolean): Promise<Finding[]> {
  return kube.list(placements).then(
    ({ items }) => judgePlacements(items, mode, guard),
    (error: unknown) => [unchecked(describeError(error), 'Run doctor as someone who may list Placements.')],
  );
}
