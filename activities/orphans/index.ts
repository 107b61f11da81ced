import { Context } from '@temporalio/activity';
import type { OrphanRequest, OrphanResult } from '../../domain/orphans/state.js';
import { orphanLimits } from '../../domain/orphans/names.js';
import type { OrphanContext } from './context.js';
import { lookAtOrphans } from './look.js';

/** One look under two names, so that a history shows which had a permit. */
export type OrphanActivities = Record<
  'reviewOrphans' | 'deleteOrphans',
  (request: OrphanRequest) => Promise<OrphanResult>
>;

export function orphanActivities(context: OrphanContext): OrphanActivities {
  async function look(request: OrphanRequest): Promise<OrphanResult> {
    const activity = Context.current();
    const signal = AbortSignal.any([activity.cancellationSignal, AbortSignal.timeout(orphanLimits.lookTimeoutMs)]);
    // A look may be long, and a replica that dies in one must not hold up a deadline for that long.
    const beating = setInterval(() => activity.heartbeat(), 1_000);
    return context.turns
      .run((takeTurn) => lookAtOrphans(context, request, signal, takeTurn))
      .finally(() => clearInterval(beating));
  }
  return { reviewOrphans: look, deleteOrphans: look };
}
