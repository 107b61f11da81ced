import { type Beat, reasons } from '../liveness/beat.js';
import { mayBind } from '../liveness/evidence.js';
import { judge, thresholdMs } from '../liveness/judge.js';
import { next } from '../liveness/next.js';
import { whatChanged } from '../liveness/standing.js';
import type { Next } from '../protocol/looks.js';
import type { HeartbeatSignal } from '../protocol/signals.js';
import { type Assessment, isSettled, type Member } from './member.js';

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

/** What a workflow knows once it has been sent this assessment. */
export function toldBySignal(assessment: Assessment, before: Told, news: News | undefined): Told {
  const { beat } = assessment;
  return {
    report: beat ? { ...beat, clusterId: bindableId(assessment) } : before.report,
    overdue: assessment.overdue || (before.overdue && news === undefined),
    beatAtMs: beat?.atMs,
  };
}

/** `massOverdue`: much of the fleet is overdue at once, which is likely a blip and not worth flooding Temporal for. */
export function newsOf(assessment: Assessment, told: Told, massOverdue: boolean): News | undefined {
  const { evidence, beat, graceMs, silentSinceMs = Infinity } = assessment;
  const beatSince = beat !== undefined && beat.atMs !== told.beatAtMs;
  if (assessment.overdue) {
    // Where ill health is silence, beats go on while it is overdue, and only a healthy one is news.
    if (told.overdue && !(beatSince && beat.healthy)) return undefined;
    return massOverdue && evidence.nowMs - silentSinceMs < graceMs ? undefined : 'overdue';
  }
  if (!beat) return undefined;
  if (told.overdue) return beatSince ? 'resumed' : undefined;
  if (!told.report) return 'heard';

  const { healthy, reason, clusterId, viaLease } = told.report;
  if (beat.healthy !== healthy || beat.viaLease !== viaLease) return 'changed';
  const same = healthy
    ? (bindableId(assessment) ?? clusterId) === clusterId
    : (beat.reason ?? reasons.unhealthy) === (reason ?? reasons.unhealthy);
  return same ? undefined : 'changed';
}

/** The id in a beat from before a rebind is not taken in, so the first beat after it is still news. */
const bindableId = ({ member, beat }: Assessment): string | undefined =>
  beat && mayBind(member.standing, beat) ? beat.clusterId : undefined;

/** The answer that goes with a signal, or undefined where the workflow must look for itself. */
export function nextWithNews(assessment: Assessment, vouched: boolean, fallbackAfterMs: number): Next | undefined {
  const { member, evidence, beat } = assessment;
  const { cluster, standing } = member;
  if (!standing) return undefined;
  // This replica came in during the beat's run of health. Only the workflow can tell a look when that run began.
  const startUnknown = beat?.sinceSeen === false && beat.atMs !== standing.beatAtMs && standing.verdict !== 'waiting';
  const { policy } = cluster;
  if (startUnknown && (thresholdMs(standing, beat, policy) > 0 || (policy.illHealthIsSilence && !beat.healthy)))
    return undefined;
  return next({ cluster, standing, evidence }, vouched, fallbackAfterMs);
}

/** How the object lags behind the evidence. If it stays so, it has drifted, or has lost its workflow or a signal. */
export function lagOf(assessment: Assessment): ReturnType<typeof whatChanged> {
  const { cluster, standing, drifted } = assessment.member;
  if (!standing) return 'verdict';
  const change = isSettled(assessment)
    ? undefined
    : whatChanged(standing, judge(standing, cluster, assessment.evidence));
  return change ?? (drifted ? 'record' : undefined);
}
