import { describeWait, obstacle } from '../eviction/gate.js';
import type { Observation } from '../liveness/evidence.js';
import { evictionDueMs, type WaitReason } from '../liveness/standing.js';

export interface Obstacle {
  reason: WaitReason;
  text: string;
}

/** The same observation without one obstacle. The gate names only its first, so this is how the next is found. */
const without: Partial<Record<WaitReason, (seen: Observation) => Partial<Observation>>> = {
  Recovering: ({ evidence }) => ({ evidence: { ...evidence, beat: undefined } }),
  HubDeaf: ({ evidence }) => ({ evidence: { ...evidence, hearing: { sinceMs: 0, sinceSeq: 0 } } }),
  StillAnswers: ({ standing }) => ({ standing: { ...standing, aliveBy: undefined, aliveUntilMs: undefined } }),
  StaleHealth: ({ evidence }) => ({ evidence: { ...evidence, beat: undefined } }),
  Held: ({ cluster }) => ({ cluster: { ...cluster, hold: undefined } }),
  Paused: ({ evidence }) => ({ evidence: { ...evidence, paused: false } }),
  Braked: ({ standing, evidence }) => ({
    standing: { ...standing, incident: undefined },
    evidence: { ...evidence, incident: undefined, brake: undefined },
  }),
};

/** All that would stop a cluster's eviction when it falls due, or stops it now, if nothing changes. */
export function obstaclesOf({ cluster, standing, evidence }: Observation): Obstacle[] {
  const dueMs = evictionDueMs(standing, cluster.policy);
  if (dueMs === undefined && standing.wait === undefined) return [];
  const nowMs = Math.max(dueMs ?? 0, evidence.nowMs);
  const { heldSinceMs = nowMs, incident = evidence.incident } = standing;
  const due = { ...standing, heldSinceMs, incident };

  const reasons: WaitReason[] = [];
  let seen = { cluster, standing: due, evidence: { ...evidence, nowMs } } as Observation;
  for (let reason; (reason = obstacle(seen.standing, seen.cluster, seen.evidence)) && !reasons.includes(reason);) {
    reasons.push(reason);
    seen = { ...seen, ...without[reason]?.(seen) };
  }
  const found = reasons.map((reason) => {
    const isPause = reason === 'Paused' && evidence.pauseReason !== undefined;
    const text = isPause
      ? `Paused: evictions are paused (${evidence.pauseReason})`
      : describeWait({ ...due, wait: reason }, cluster);
    return { reason, text: text ?? reason };
  });
  const { mode } = cluster.policy;
  if (mode !== 'enforce' && !reasons.includes('Announced'))
    found.push({ reason: 'Announced', text: `Announced: the mode is ${mode}, so the eviction will only be announced` });
  return found;
}
