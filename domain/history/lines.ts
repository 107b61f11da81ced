import type { Evidence } from '../liveness/evidence.js';
import type { ChangeKind } from './changes.js';

export type LineKind =
  | ChangeKind
  | 'workflow'
  | 'settings'
  | 'beat'
  | 'gap'
  | 'deaf'
  | 'hold'
  | 'due'
  | 'permit'
  | 'dropped'
  | 'failed'
  | 'unfinished'
  | 'told'
  | 'witness'
  | 'incident'
  | 'approval'
  | 'pause'
  | 'stock'
  | 'ignored'
  | 'missing';

export interface Told {
  kind: LineKind;
  text: string;
  /** Store time. That of the step, unless it is given. */
  atMs?: number;
  /** Only for transitions. */
  reason?: string;
  evidence?: Evidence;
  settings?: Record<string, string>;
}

/** One line of a cluster's story, and the event that it comes from, unless that is the journal. */
export type TimelineLine = Told & { atMs: number; runId?: string; eventId?: number; times: number };
