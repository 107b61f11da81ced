import { countedBeat, type Evidence, silentSinceMs } from '../liveness/evidence.js';
import { type Cluster, formatDelay, type Policy } from '../liveness/policy.js';
import { graceMs, type Standing } from '../liveness/standing.js';
import { allowanceWords } from '../liveness/transition.js';
import { formatSpan } from '../text/duration.js';
import { formatTime } from '../text/text.js';
import type { Change } from './changes.js';

/** The settings that the liveness rules use, by the names that an operator sets them with. */
export const settingsOf = (policy: Policy): Record<string, string> => ({
  heartbeatInterval: formatDelay(policy.heartbeatIntervalMs),
  gracePeriod: formatDelay(policy.gracePeriodMs),
  startupGracePeriod: formatDelay(policy.startupGracePeriodMs),
  evictionDelay: formatDelay(policy.evictionDelayMs),
  failureThreshold: formatDelay(policy.failureThresholdMs),
  recoveryThreshold: formatDelay(policy.recoveryThresholdMs),
  ...(policy.agentDownDelayMs !== undefined &&
    policy.agentDownDelayMs !== 'never' && { agentDownDelay: formatDelay(policy.agentDownDelayMs) }),
  mode: policy.mode,
});

export const formatSettings = (settings: Record<string, string>): string =>
  Object.entries(settings)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');

/** The evidence for a transition, set against the setting that it met. */
export function grounds({ to, atMs }: Change, standing: Standing, { policy }: Cluster, evidence: Evidence): string {
  const beat = countedBeat(standing, evidence);
  const run = beat ? formatSpan(beat.atMs - beat.sinceMs) : '';
  const hearing = evidence.hearing ? `; the hub was hearing for ${formatSpan(atMs - evidence.hearing.sinceMs)}` : '';
  switch (to) {
    case 'waiting':
      return standing.watchedSinceMs === undefined ? 'not accepted, so no countdown runs' : 'no beat yet';
    case 'ready':
      return policy.recoveryThresholdMs > 0 && standing.change?.from !== 'waiting'
        ? `healthy beats for ${run} (recoveryThreshold=${formatDelay(policy.recoveryThresholdMs)})`
        : `a healthy beat at ${formatTime(beat?.atMs ?? atMs)}`;
    case 'unhealthy':
      return standing.change?.from === 'ready'
        ? `ill for ${run} (failureThreshold=${formatDelay(policy.failureThresholdMs)}): ${standing.message}`
        : standing.message;
    case 'silent': {
      if (!standing.heard) {
        const waited = formatSpan(atMs - (standing.watchedSinceMs ?? atMs));
        return `no beat in ${waited} (startupGracePeriod=${formatDelay(policy.startupGracePeriodMs)})${hearing}`;
      }
      const silence = formatSpan(atMs - (silentSinceMs(beat, policy, evidence) ?? atMs));
      return `silent for ${silence} (gracePeriod=${formatDelay(graceMs(standing, policy, atMs))})${hearing}`;
    }
    case 'evicted':
    case 'eviction-announced': {
      const down = formatSpan(atMs - (standing.notReadySinceMs ?? standing.sinceMs));
      const why = evidence.approval?.reason;
      const allowed = standing.allowedBy ? `; ${allowanceWords[standing.allowedBy]}${why ? ` (${why})` : ''}` : '';
      const outlasted =
        standing.reply?.says === 'alive' && standing.allowedBy !== 'operator' && policy.agentDownDelayMs !== undefined;
      const patience = outlasted ? ` agentDownDelay=${formatDelay(policy.agentDownDelayMs)}` : '';
      return `not Ready for ${down} (evictionDelay=${formatDelay(policy.evictionDelayMs)}${patience} mode=${policy.mode})${allowed}`;
    }
    case 'deleted':
      return 'the object is gone';
  }
}
