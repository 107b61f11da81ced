import type { Permit } from './signals.js';

/** When each workflow last got a permit, in store time, for as long as it goes on claiming one. */
export type Granted = Record<string, number>;

/** The whole state of the fleet workflow. */
export interface Fleet {
  version: 1;
  granted: Granted;
  ticksLeft: number;
}

export interface Tick {
  grants: { workflowId: string; permit: Permit }[];
  granted: Granted;
  /** Claims that are left, those just granted included. */
  waiting: number;
  /** How long until the next tick may grant again. */
  periodMs: number;
}
