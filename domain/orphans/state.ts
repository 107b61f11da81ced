import type { Permit } from '../liveness/evidence.js';
import type { Wait } from '../text/orphan-waits.js';
import type { Memory } from './memory.js';

/** The whole state of one cluster's orphans workflow. Its own times are by the workflow's clock. */
export interface OrphansState {
  version: 1;
  cluster: string;
  memory?: Memory;
  permit?: Permit;
  failures: number;
}

export const newOrphansState = (cluster: string): OrphansState => ({ version: 1, cluster, failures: 0 });

export interface OrphanRequest {
  cluster: string;
  clockMs: number;
  memory?: Memory;
  permit?: Permit;
}

export interface OrphanResult {
  /** Absent when it has not changed, to keep the history small. */
  memory?: Memory;
  /** Orphans that are left. */
  count: number;
  /** `more`: work is left that can be done at once. `over`: there is nothing to keep a workflow for. */
  progress: 'more' | 'waiting' | 'over';
  deadline?: { inMs: number; notBeforeClockMs: number };
  usedPermit?: boolean;
  wait?: Wait;
  problem?: string;
}
