import { isOwnCondition, ownMessagePrefix } from '../../domain/leases/health.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { formatTime } from '../../domain/text/text.js';
import type { Readiness } from '../platform.js';

/** A platform's own words for its readiness condition. */
export interface ConditionModel {
  type: string;
  /** Without a reason for False, the condition is never False. */
  reasons: { True: string; False?: string; Unknown: string; neverSet?: string };
  hasLastUpdateTime?: boolean;
}

/** What is known of the condition's other writers. */
export interface Rivals {
  /** A stock controller may be running, and nothing renews the Lease that it judges by. */
  controllerMayObject: boolean;
  foundUnknown?: string;
  mayBeBack: boolean;
}

type Status = 'True' | 'False' | 'Unknown';

/** The condition to write, or undefined when the one that is shown should stay. */
export function conditionToWrite(
  { reasons, hasLastUpdateTime }: ConditionModel,
  shown: Readiness | undefined,
  standing: Standing,
  rivals: Rivals,
): (Readiness & { lastUpdateTime?: string }) | undefined {
  if (standing.verdict === 'waiting') return undefined;
  const ill = reasons.False === undefined ? 'Unknown' : 'False';
  const status = ({ ready: 'True', unhealthy: ill, silent: 'Unknown' } as const)[standing.verdict];
  if (!isOursToWrite(status, shown, standing, rivals)) return undefined;

  // The reason must be the platform's, so the beat's own goes into the message.
  const message = `${ownMessagePrefix}${standing.verdict === 'unhealthy' ? `${standing.reason}: ` : ''}${standing.message}`;
  const sameStatus = shown?.status === status;
  if (sameStatus && (status !== 'False' || shown.message === message)) return undefined;

  const time = formatTime(standing.sinceMs);
  return {
    status,
    reason: (status === 'Unknown' && !shown && reasons.neverSet) || reasons[status],
    message,
    lastTransitionTime: (sameStatus && shown.lastTransitionTime) || time,
    ...(hasLastUpdateTime && { lastUpdateTime: time }),
  };
}

function isOursToWrite(status: Status, shown: Readiness | undefined, standing: Standing, rivals: Rivals): boolean {
  const stockAgentMayRun = standing.viaLease === true || !standing.heard;
  // A stock agent that is back writes True before the standing follows, by as much as the recovery threshold.
  if (stockAgentMayRun) return standing.verdict === 'silent' && !rivals.mayBeBack;
  if (status === 'Unknown' || shown?.status !== 'Unknown' || isOwnCondition(shown) || !rivals.controllerMayObject)
    return true;
  // Such a controller would undo every write, so each standing is written once, and it has the last word.
  return (shown.lastTransitionTime ?? '') === rivals.foundUnknown;
}
