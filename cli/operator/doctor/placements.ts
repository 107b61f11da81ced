import { z } from 'zod';
import type { Kube } from '../../../clients/kubernetes/client.js';
import type { KubeObject, Resource } from '../../../clients/kubernetes/objects.js';
import { describeError } from '../../../clients/waiting.js';
import type { Mode } from '../../../domain/liveness/policy.js';
import { keys } from '../../../domain/protocol/names.js';
import { counted } from '../../output/print.js';
import { type Finding, ok, unchecked, warning } from './finding.js';

const group = 'cluster.open-cluster-management.io';
export const placements: Resource = { group, version: 'v1beta1', plural: 'placements', kind: 'Placement' };

/** The stock hub adds these with NoSelect as soon as a cluster is Unknown or False, and cannot be told not to. */
const stockKeys = [`${group}/unreachable`, `${group}/unavailable`];

const text = z.string().nullish();
const toleration = z.object({
  key: text,
  operator: text,
  value: text,
  effect: text,
  tolerationSeconds: z.number().nullish(),
});
const shape = z.object({ spec: z.object({ tolerations: z.array(toleration) }) });

/** For how many seconds a Placement keeps a cluster that has this NoSelect taint. */
function toleratedSeconds(placement: KubeObject, taintKey: string): number {
  const matching = (shape.safeParse(placement).data?.spec.tolerations ?? []).filter(
    ({ key, operator, value, effect }) =>
      (!key || key === taintKey) && (!effect || effect === 'NoSelect') && (operator === 'Exists' || !value),
  );
  return Math.max(0, ...matching.map(({ tolerationSeconds }) => tolerationSeconds ?? Infinity));
}

/** Who ends a Placement's use of a dead cluster. */
function evictorOf(placement: KubeObject): 'stock at once' | 'stock later' | 'rollcall' | 'nobody' {
  const seconds = Math.min(...stockKeys.map((key) => toleratedSeconds(placement, key)));
  if (seconds < Infinity) return seconds === 0 ? 'stock at once' : 'stock later';
  return toleratedSeconds(placement, keys.evicted) < Infinity ? 'rollcall' : 'nobody';
}

export function judgePlacements(all: KubeObject[], mode: Mode): Finding[] {
  const left = (evictor: ReturnType<typeof evictorOf>): string[] =>
    all
      .filter((placement) => evictorOf(placement) === evictor)
      .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  const tolerate = `Have them tolerate ${stockKeys.join(' and ')}, with operator Exists and no tolerationSeconds.`;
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
