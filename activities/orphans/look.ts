import type { OrphanRequest, OrphanResult } from '../../domain/orphans/state.js';
import { manifestWorks } from '../../domain/orphans/names.js';
import { compare } from '../../domain/orphans/records.js';
import { type OrphanContext, readSituation } from './context.js';
import { AgentLink } from './link.js';
import { publishPending, readPending, withdrawPending } from './publish.js';
import { Round } from './round.js';
import { NoTurn } from './turns.js';

/** Compares a cluster's records with its works, both read now, and then clears, deletes and marks. */
export async function lookAtOrphans(
  context: OrphanContext,
  request: OrphanRequest,
  signal: AbortSignal,
  takeTurn: () => Promise<void>,
): Promise<OrphanResult> {
  const { kube, nats, store, orphanEvents } = context;
  const name = request.cluster;
  const before = await readPending(store, name);
  try {
    if (await readSituation(context, name, signal)) {
      // The works are read after the records, so that a new record's work cannot be missed; and the time last, so
      // that no delay starts before its work went.
      const link = new AgentLink(nats, name, takeTurn);
      const inventory = await link.inventory();
      const { items } = await kube.list(manifestWorks, { namespace: name, signal });
      const comparison = compare(inventory, new Set(items.map(({ metadata }) => metadata.name)));
      const situation = await readSituation(context, name, signal);
      if (situation) {
        const seen = { ...situation, comparison, hubHash: inventory.hubHash, before };
        return await new Round(context, link, request, seen, signal).act();
      }
    }
    await withdrawPending(store, name);
    return { count: 0, progress: 'over' };
  } catch (error) {
    if (error instanceof NoTurn) return { count: before?.count ?? 0, progress: 'more' };
    const failure = { wait: 'Failed', problem: orphanEvents.failed(name, error) } as const;
    if (before) await publishPending(store, name, { ...before, ...failure });
    return { count: before?.count ?? 0, progress: 'waiting', ...failure };
  }
}
