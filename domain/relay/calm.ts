import { type Hearing, overdueAfterMs } from '../liveness/evidence.js';
import type { Member } from './fleet.js';

/** When a member that is Ready, and whose object shows all that its last beat says, will be overdue at the earliest. */
export function calmUntilMs({ cluster, standing, beat, drifted, terms }: Member): number {
  if (!standing || !beat?.healthy || drifted || terms !== standing.terms) return -Infinity;
  const ready = standing.verdict === 'ready' && standing.heard && standing.watchedSinceMs !== undefined;
  const bound = beat.clusterId === undefined || beat.clusterId === standing.clusterId;
  const staying = cluster.accepted && !cluster.deleting && standing.evictedAtMs === undefined;
  const { policy } = cluster;
  return ready && bound && staying ? beat.atMs + overdueAfterMs(policy, policy.gracePeriodMs) : -Infinity;
}

/**
 * A calm member is Ready, on time and up to date, so the sweeps of the fleet pass it by without applying the rules.
 * Nearly all are. A beat from before the present spell of hearing is left to the rules: the clock may have stepped.
 */
export function isCalm({ calmUntilMs, beat }: Member, nowMs: number, hearing: Hearing | undefined): boolean {
  if (nowMs >= calmUntilMs || !beat) return false;
  return !hearing || (beat.seq >= hearing.sinceSeq && beat.epoch === hearing.epoch);
}
