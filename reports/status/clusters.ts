import { describeWait, holdEndMs } from '../../domain/eviction/gate.js';
import { type WitnessState, witnessState } from '../../domain/eviction/trials.js';
import { diagnosisOf } from '../../domain/eviction/witnesses.js';
import { type Disagreement, disagreement } from '../../domain/leases/disagreement.js';
import { checkIdentity, reasons } from '../../domain/liveness/beat.js';
import { evictionDueMs, type State, stateOf, type WaitReason } from '../../domain/liveness/standing.js';
import { cleanText, formatTime } from '../../domain/text/text.js';
import type { Platform } from '../../platforms/platform.js';
import type { Listed } from './fleet.js';

/** One cluster in `status -o json`. Times are RFC 3339. */
export interface ClusterStatus {
  name: string;
  /** The platform's own name for it, if that is another. */
  displayName?: string;
  state: State;
  reason?: string;
  message?: string;
  since?: string;
  group?: string;
  accepted: boolean;
  deleting: boolean;
  lastBeat?: string;
  agentVersion?: string;
  evictionDue?: string;
  waiting?: { reason: WaitReason; message?: string };
  diagnosis?: string;
  /** Why its last probe had no answer. */
  probe?: string;
  /** `tried` and `detail` are of the last trial, which is made while the cluster is Ready. */
  witness: { state: WitnessState; url?: string; tried?: string; detail?: string };
  incident?: string;
  hold?: { until: string; reason?: string };
  disagreement?: Disagreement;
  problems: string[];
}

export const timeOf = (ms: number | undefined): string | undefined => (ms === undefined ? undefined : formatTime(ms));

export function clusterStatus(
  { object, cluster, standing, beat, trial, miss }: Listed,
  platform: Platform,
  nowMs: number,
): ClusterStatus {
  const { name, group, accepted, deleting, hold, policy, problems = [] } = cluster;
  // The cap on a hold begins to count when the eviction is due.
  const heldUntilMs = standing?.heldSinceMs === undefined ? hold?.untilMs : holdEndMs(cluster, standing.heldSinceMs);
  const checked = beat && checkIdentity(beat, standing?.clusterId);
  const clash = checked !== beat && standing?.reason !== reasons.conflict && checked?.message;
  return {
    name,
    displayName: cluster.displayName,
    probe: cluster.agentless && miss?.detail,
    state: standing ? stateOf(standing) : 'waiting',
    reason: standing?.reason || undefined,
    message: cleanText(standing?.message ?? '', 1024) || undefined,
    since: timeOf(standing?.evictedAtMs ?? standing?.sinceMs),
    group,
    accepted,
    deleting,
    lastBeat: timeOf(beat?.atMs),
    agentVersion: beat?.agentVersion,
    evictionDue: timeOf(standing && evictionDueMs(standing, policy)),
    waiting: standing?.wait && { reason: standing.wait, message: describeWait(standing, cluster) },
    diagnosis: standing && diagnosisOf(standing, cluster),
    witness: {
      state: witnessState(cluster, trial),
      url: cluster.witness?.url,
      tried: timeOf(trial?.atMs),
      detail: trial?.detail,
    },
    incident: standing?.incident?.id,
    hold:
      heldUntilMs !== undefined && heldUntilMs > nowMs
        ? { until: formatTime(heldUntilMs), reason: hold?.reason }
        : undefined,
    disagreement: policy.mode === 'observe' ? disagreement(standing, platform.conditionOf(object)?.status) : undefined,
    problems: clash ? [clash, ...problems] : problems,
  };
}

export const isUnwitnessed = ({ accepted, witness }: ClusterStatus): boolean =>
  accepted && (witness.state === 'none' || witness.state === 'fails');

export const worstStatesFirst: State[] = ['evicted', 'silent', 'unhealthy', 'waiting', 'ready'];

const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
const isRemarkable = ({ disagreement, problems, hold }: ClusterStatus): number =>
  Number(disagreement !== undefined || problems.length > 0 || hold !== undefined);

/** By state; then the nearest eviction; then those with something to remark. */
export const worstFirst = (a: ClusterStatus, b: ClusterStatus): number =>
  worstStatesFirst.indexOf(a.state) - worstStatesFirst.indexOf(b.state) ||
  compare(a.evictionDue ?? 'never', b.evictionDue ?? 'never') ||
  isRemarkable(b) - isRemarkable(a) ||
  compare(a.name, b.name);
