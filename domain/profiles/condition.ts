import { isDoubt } from '../liveness/beat.js';
import type { Standing } from '../liveness/standing.js';
import { formatTime } from '../text/text.js';

export const healthType = 'ControlPlaneHealthy';

export interface Health {
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
}

export const clusterNotFound: Health = {
  status: 'Unknown',
  reason: 'ClusterNotFound',
  message: 'rollcall has no cluster of this name. Delete this profile if the cluster is gone for good.',
};

/** A verdict as a ClusterProfile shows it. Doubt says nothing of the control plane, so it is Unknown. */
export function healthOf(standing: Standing | undefined): Health {
  if (!standing || standing.verdict === 'waiting')
    return { status: 'Unknown', reason: 'AwaitingVerdict', message: 'rollcall has no verdict on this cluster.' };
  const { verdict, reason, message } = standing;
  const status = verdict === 'ready' ? 'True' : verdict === 'unhealthy' && !isDoubt(reason) ? 'False' : 'Unknown';
  return { status, reason, message };
}

/** The condition to show. Its time moves only with its status. */
export function healthCondition(
  health: Health,
  shown: { status: string; lastTransitionTime?: string } | undefined,
  sinceMs: number,
): Health & { type: string; lastTransitionTime: string } {
  const kept = shown?.status === health.status ? shown.lastTransitionTime : undefined;
  return { type: healthType, ...health, lastTransitionTime: kept ?? formatTime(sinceMs) };
}
