import { type Cluster, isInService } from '../liveness/policy.js';
import { backoffMs } from '../protocol/backoff.js';
import type { Trial } from '../protocol/wire.js';

/** A witness that does not work is as good as none, so each is tried while its cluster is well. */

export type StoredTrial = Trial & { atMs: number };

const hourMs = 3_600_000;

export const trialWorked = ({ says }: Pick<Trial, 'says'>): boolean => says !== 'none' && says !== 'unasked';

/** The trial, if it was of this object's present witness. */
export const trialOf = ({ uid, witness }: Cluster, trial: StoredTrial | undefined): StoredTrial | undefined =>
  trial?.uid === uid && trial.id === witness?.id ? trial : undefined;

/** One that works is tried again after an hour, or a second for each cluster if that is longer. */
export function nextTrialMs(cluster: Cluster, stored: StoredTrial | undefined, nowMs: number, fleet: number): number {
  if (!cluster.witness || !isInService(cluster)) return Infinity;
  const trial = trialOf(cluster, stored);
  if (!trial || trial.atMs > nowMs + hourMs) return nowMs;
  const periodMs = Math.max(hourMs, 1_000 * fleet);
  return trial.atMs + (trialWorked(trial) ? periodMs : backoffMs(trial.failures, 10_000, hourMs));
}

export const witnessStates = ['works', 'fails', 'untried', 'none'] as const;
export type WitnessState = (typeof witnessStates)[number];

export function witnessState(cluster: Cluster, stored: StoredTrial | undefined): WitnessState {
  if (cluster.agentless === 'hub') return 'works';
  const trial = trialOf(cluster, stored);
  return !cluster.witness ? 'none' : !trial ? 'untried' : trialWorked(trial) ? 'works' : 'fails';
}
