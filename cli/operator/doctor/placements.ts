import type { Kube } from '../../../clients/kubernetes/client.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { describeError } from '../../../clients/waiting.js';
import type { Mode } from '../../../domain/liveness/policy.js';
import { keys } from '../../../domain/protocol/names.js';
import { keepsForSeconds } from '../../../platforms/ocm/placements.js';
import { placements, stockTaintKeys } from '../../../platforms/ocm/resources.js';
import { counted } from '../../output/print.js';
import { type Finding, ok, unchecked, warning } from './finding.js';

/** Who ends a Placement's use of a dead cluster. */
function evictorOf(placement: KubeObject): 'stock at once' | 'stock later' | 'rollcall' | 'nobody' {
  const seconds = Math.min(...stockTaintKeys.map((key) => keepsForSeconds(placement, key)));
  if (seconds < Infinity) return seconds === 0 ? 'stock at once' : 'stock later';
  return keepsForSeconds(placement, keys.evicted) < Infinity ? 'rollcall' : 'nobody';
}

export function judgePlacements(all: KubeObject[], mode: Mode): Finding[] {
  const left = (evictor: ReturnType<typeof evictorOf>): string[] =>
    all
      .filter((placement) => evictorOf(placement) === evictor)
      .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  const tolerate = `Have them tolerate ${stockTaintKeys.join(' and ')}, with operator Exists and no tolerationSeconds.`;
  const optOut = `That is what you want, unless they must keep a dead cluster: then have them tolerate ${keys.evicted} too.`;
  const lists: [string[], string, string][] = [
    [
      left('stock at once'),
      'drop a cluster as soon as it is not Available, whatever the delay, a hold, the pause or the brake say',
      tolerate,
    ],
    [
      left('stock later'),
      'drop a cluster when their tolerationSeconds end, whatever a hold, the pause or the brake say',
      tolerate,
    ],
    [
      mode === 'enforce' ? [] : left('rollcall'),
      `keep a dead cluster for ever today; in mode enforce ${keys.evicted} would evict it`,
      optOut,
    ],
  ];
  const findings = lists.flatMap(([names, what, fix]) =>
    names.length > 0 ? [warning(`these Placements ${what}`, fix, names)] : [],
  );
  if (mode === 'enforce') {
    const governed = left('rollcall').length;
    findings.push(ok(`rollcall governs eviction for ${governed} of ${counted(all.length, 'Placement')}`));
  }
  return findings.length > 0 ? findings : [ok('no Placement drops a cluster for the stock taints')];
}

export function checkPlacements(kube: Kube, mode: Mode): Promise<Finding[]> {
  return kube.list(placements).then(
    ({ items }) => judgePlacements(items, mode),
    (error: unknown) => [
      unchecked(describeError(error), 'Run doctor as someone who may list Placements. The hub itself need not.'),
    ],
  );
}
