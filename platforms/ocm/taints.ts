import { z } from 'zod';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import type { Cluster } from '../../domain/liveness/policy.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { keys } from '../../domain/protocol/names.js';
import { type Taint, taintKeysFor } from '../edits.js';
import type { Readiness } from '../platform.js';
import { stockReasons } from './resources.js';

const approved = z.object({ hubAcceptsClient: z.literal(true) });

/** None has a timeAdded: OCM's webhook sets it, and refuses a new taint that comes with one. */
export function ownTaints(
  { spec }: KubeObject,
  standing: Standing,
  { accepted, policy }: Cluster,
  shown: Readiness | undefined,
  guard: boolean,
): Taint[] {
  const available = shown?.status === 'True';
  // OCM's own taint is all that keeps an unapproved cluster out, and a Placement may tolerate it.
  if (!accepted && standing.evictedAtMs === undefined) {
    const drops = policy.mode === 'enforce' && !available && !approved.safeParse(spec).success;
    return [{ key: keys.notAccepted, effect: drops ? 'NoSelect' : 'NoSelectIfNew' }];
  }
  // Eviction lifts the guard, so OCM's taint lands, and OCM takes it off again even if rollcall is down by then. It
  // would not land where only rollcall's agent reports the trouble.
  const leftToOcm = !(
    available &&
    standing.verdict === 'unhealthy' &&
    standing.viaLease &&
    standing.reason !== stockReasons.False
  );
  if (guard && standing.evictedAtMs !== undefined && leftToOcm) return [];
  return taintKeysFor(standing).map((key) => ({ key, effect: key === keys.evicted ? 'NoSelect' : 'NoSelectIfNew' }));
}
