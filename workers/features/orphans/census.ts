import { isInService } from '../../../activities/orphans/context.js';
import { repeat } from '../../../clients/waiting.js';
import { type Counted, isBraked, takeCensus } from '../../../domain/orphans/census.js';
import { orphanLimits, orphanSubjects } from '../../../domain/orphans/names.js';
import type { Member } from '../../../domain/relay/member.js';
import type { Hub } from '../parts.js';
import type { Board } from './board.js';
import type { Survey } from './survey.js';

/** Writes the orphans' brake into the store, for as long as any cluster has orphans. Without it nothing is deleted. */
export function keepCensus(hub: Hub, board: Board, survey: Survey, signal: AbortSignal): Promise<void> {
  const { view, store, roster, settings, log } = hub;

  function count(member: Member): Counted {
    const { name, uid, policy } = member.cluster;
    const finding = survey.findingOf(member);
    const pending = board.pending.get(name);
    return {
      hasOrphans: finding ? finding.orphans > 0 : (pending?.uid === uid && pending.count > 0) || undefined,
      hasWorks: survey.hasWorks(member),
      askedForMs: survey.askedForMs(member),
      patienceMs: Math.max(policy.gracePeriodMs, policy.startupGracePeriodMs),
      graceMs: policy.gracePeriodMs,
    };
  }

  async function write(): Promise<void> {
    const moment = view.moment();
    if (!moment || !hub.isActive() || !board.loaded) return;
    if (board.pending.size > 0) survey.watchWorks();
    if (!roster.isFresh() || !survey.seesWorks()) return;
    const former = board.census;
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
