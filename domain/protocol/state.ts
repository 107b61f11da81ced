import type { Answer, Observation, Permit } from '../liveness/evidence.js';
import type { Delivery } from '../liveness/transition.js';
import type { LookResult, Next, Purpose } from './looks.js';
import type { ClusterSignal } from './signals.js';

/** What a cluster's workflow has learnt from its looks and signals. */
export interface Knowledge extends Observation {
  /** Absent in a run that has just crossed over. */
  next?: Next;
  /** Store time less workflow time. It only sets timers: the look that follows decides by store time alone. */
  offsetMs: number;
  /** When the eviction delay began by the workflow's clock, so that a jump of the store's cannot shorten it. */
  countdownFromMs?: number;
  /** The last look found the API server slow. */
  slow?: true;
  /** And found the cluster in a large incident. */
  crowded?: true;
  unfinished?: { what: string; attempts: number; retryAtMs: number };
}

/** The whole state of a cluster's workflow. It is plain JSON, and is carried over continue-as-new. */
export interface ClusterState {
  version: 1;
  name: string;
  /** Absent until the first look, and after the object has gone. */
  known?: Knowledge;
  gone?: boolean;
  /** The object needs a look. */
  review?: boolean;
  /** A signal came whose answer cannot be followed, so a look must get one. */
  recheck?: boolean;
  /** The relay's last signal told of a backlog, and no look has followed it yet. */
  backlog?: boolean;
  permit?: Permit;
  /** The last question to the witness: when it ended, and the last answer. `sincePermit` once it has followed the permit. */
  asked?: { atMs: number; answer?: Answer; failure?: string; sincePermit?: boolean };
  failure?: { purpose: Purpose; message: string; attempts: number; retryAtMs: number };
  outbox: Delivery[];
}

/** The mean age at which a quiet run continues as new. Histories replay only while this stays as it is. */
export const runAgeMs = 24 * 3_600_000;

export const newClusterState = (name: string): ClusterState => ({ version: 1, name, outbox: [] });

/** What reaches a cluster's workflow, and so what its history holds. */
export type Input =
  | { kind: 'signal'; signal: ClusterSignal }
  | { kind: 'looked'; purpose: Purpose; startedAtMs: number; result: LookResult }
  | { kind: 'asked'; answer?: Answer; failure?: string }
  | { kind: 'failed'; purpose: Purpose; message: string };
