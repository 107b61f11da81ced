import type { Cluster } from '../liveness/policy.js';
import { backoffMs } from '../protocol/backoff.js';
import type { Trial } from '../protocol/wire.js';

/** A witness that does not work is as good as none, so each is tried while its cluster is well. */

export type StoredTrial = Trial & { atMs: number };

const trialPeriodMs = 3_600_000;

export const trialWorked = ({ says }: Pick<Trial, 'says'>): boolean => says !== 'none' && says !== 'unasked';

/** The trial, if it was of this object's present witness. */
export const trialOf = ({ uid, witness }: Cluster, trial: StoredTrial | undefined): StoredTrial | undefined =>
  trial?.uid === uid && trial.id === witness?.id ? trial : undefined;

export function nextTrialMs(cluster: Cluster, stored: StoredTrial | undefined, nowMs: number): number {
  if (!cluster.witness || !cluster.accepted || cluster.deleting) return Infinity;
  const trial = trialOf(cluster, stored);
  if (!trial || trial.atMs > nowMs + trialPeriodMs) return nowMs;
  return trial.atMs + (trialWorked(trial) ? trialPeriodMs : backoffMs(trial.failures, 10_000, trialPeriodMs));
}

export const witnessStates = ['works', 'fails', 'untried', 'none'] as const;
export type WitnessState = (typeof witnessStates)[number];

export function witnessState(cluster: Cluster, stored: StoredTrial | undefined): WitnessState {
  if (cluster.agentless === 'hub') return 'works';
  const trial = trialOf(cluster, stored);
  return !cluster.witness ? 'none' : !trial ? 'untried' : trialWorked(trial) ? 'works' : 'fails';
}
