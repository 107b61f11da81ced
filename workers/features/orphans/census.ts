import { repeat } from '../../../clients/waiting.js';
import { isInService } from '../../../domain/liveness/policy.js';
import { type Counted, isBraked, takeCensus } from '../../../domain/orphans/census.js';
import { orphanLimits, orphanSubjects } from '../../../domain/orphans/names.js';
import type { Member } from '../../../domain/relay/member.js';
import type { Hub } from '../parts.js';
import type { OrphanView } from './view.js';
import type { Inventories } from './inventories.js';

/** Writes the orphans' brake into the store, for as long as any cluster has orphans. Without it nothing is deleted. */
export function keepCensus(
  hub: Hub,
  orphanView: OrphanView,
  inventories: Inventories,
  signal: AbortSignal,
): Promise<void> {
  const { view, store, roster, settings, log } = hub;

  function count(member: Member): Counted {
    const { name, uid, policy } = member.cluster;
    const finding = inventories.findingOf(member);
    const pending = orphanView.pending.get(name);
    return {
      hasOrphans: finding ? finding.orphans > 0 : (pending?.uid === uid && pending.count > 0) || undefined,
      hasWorks: inventories.hasWorks(member),
      askedForMs: inventories.askedForMs(member),
      patienceMs: Math.max(policy.gracePeriodMs, policy.startupGracePeriodMs),
      graceMs: policy.gracePeriodMs,
    };
  }

  async function write(): Promise<void> {
    const moment = view.moment();
    if (!moment || !hub.isActive() || !orphanView.loaded) return;
    if (orphanView.pending.size > 0) inventories.watchWorks();
    if (!roster.isFresh() || !inventories.seesWorks()) return;
    const former = orphanView.census;
    const clusters = [...view.members.values()].filter(({ cluster }) => isInService(cluster)).map(count);
    const census = takeCensus(clusters, former, settings.brakeThreshold, moment.nowMs);
    if (census.affected === 0 && !former?.affected && !isBraked(former)) return;
    await store.put(orphanSubjects.census, JSON.stringify(census));
    if (isBraked(census) === isBraked(former)) return;
    const { affected, counted } = census;
    if (isBraked(census))
      log.warn({ affected, counted }, "the orphans' brake is on: too much of the fleet has orphans");
    else log.info({ affected, counted }, "the orphans' brake is off");
  }
  return repeat('take the census of orphans', () => orphanLimits.censusPeriodMs, write, log, signal);
}
