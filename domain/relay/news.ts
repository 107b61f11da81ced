import { type Beat, reasons } from '../liveness/beat.js';
import { type Evidence, mayBind } from '../liveness/evidence.js';
import { graceMs } from '../liveness/standing.js';
import type { HeartbeatSignal } from '../protocol/signals.js';
import { beatOf, evidenceOf, isOverdue, type Member, type Moment, silenceMs } from './fleet.js';

/** What the relay sees of one member at one moment. */
export interface Sight {
  member: Member;
  evidence: Evidence;
  /** Its last beat, if that counts. */
  beat?: Beat;
  overdue: boolean;
}

export function sightOf(member: Member, moment: Moment): Sight {
  const evidence = evidenceOf(member, moment);
  const beat = beatOf(member, evidence);
  return { member, evidence, beat, overdue: isOverdue(member, beat, evidence) };
}

export const graceOf = ({ member, evidence }: Sight): number =>
  graceMs(member.standing, member.cluster.policy, evidence.nowMs);

/** What a workflow is believed to know of its cluster's beats. */
export interface Told {
  /** Absent when it knows of no beat. */
  report?: Pick<Beat, 'healthy' | 'reason' | 'clusterId' | 'viaLease'>;
  overdue: boolean;
  /** Of the beat that was called overdue. */
  beatAtMs?: number;
}

export type News = Exclude<HeartbeatSignal['why'], 'checkpoint'>;

/** What a workflow must know, having written this member's standing. */
export function toldByStanding({ standing }: Member): Told {
  if (!standing?.heard || standing.verdict === 'waiting') return { overdue: false };
  const { verdict, reason, clusterId, viaLease, beatAtMs } = standing;
  return {
    report: { healthy: verdict === 'ready', reason, clusterId, viaLease },
    overdue: verdict === 'silent',
    beatAtMs,
  };
}

/** What a workflow knows once it has been sent this sight. */
export function toldBySignal(sight: Sight, before: Told, news: News | undefined): Told {
  const { beat } = sight;
  return {
    report: beat ? { ...beat, clusterId: bindableId(sight) } : before.report,
    overdue: sight.overdue || (before.overdue && news === undefined),
    beatAtMs: beat?.atMs,
  };
}

/** `massOverdue`: much of the fleet is overdue at once, which is likely a blip and not worth flooding Temporal for. */
export function newsOf(sight: Sight, told: Told, massOverdue: boolean): News | undefined {
  const { member, evidence, beat } = sight;
  const beatSince = beat !== undefined && beat.atMs !== told.beatAtMs;
  if (sight.overdue) {
    // Where ill health is silence, beats go on while it is overdue, and only a healthy one is news.
    if (told.overdue && !(beatSince && beat.healthy)) return undefined;
    return massOverdue && (silenceMs(member, beat, evidence) ?? 0) < graceOf(sight) ? undefined : 'overdue';
  }
  if (!beat) return undefined;
  if (told.overdue) return beatSince ? 'resumed' : undefined;
  if (!told.report) return 'heard';

  const { healthy, reason, clusterId, viaLease } = told.report;
  if (beat.healthy !== healthy || beat.viaLease !== viaLease) return 'changed';
  const same = healthy
    ? (bindableId(sight) ?? clusterId) === clusterId
    : (beat.reason ?? reasons.unhealthy) === (reason ?? reasons.unhealthy);
  return same ? undefined : 'changed';
}

/** The id in a beat from before a rebind is not taken in, so the first beat after it is still news. */
const bindableId = ({ member, beat }: Sight): string | undefined =>
  beat && mayBind(member.standing, beat) ? beat.clusterId : undefined;
