import { type Start } from './orphan-gate.js';

interface Timed extends Start {
  /** `sinceMs` by the workflow's own clock, so that a jump of the store's cannot end a delay. */
  sinceClockMs: number;
}

/** What a workflow remembers of one cluster. A record takes 12 bytes: a hash of its UID. */
export interface Memory {
  uid: string;
  cohorts: (Timed & { keys: string })[];
  /** Records whose work came back and that are still marked. Such a mark no longer counts. */
  returned: string;
  heldSinceMs?: number;
  /** When it last took a permit, and whether that permit's deletions are still under way. */
  servedAtMs?: number;
  serving?: boolean;
  announcedAtMs?: number;
}
