import { type Mode } from './policy.js';
import { type State } from './standing.js';

export type TransitionKind = State | 'eviction-announced';

/** One change of a cluster's state, as Events and webhooks tell it. */
export interface Transition {
  /** The same each time that this transition is told. */
  id: string;
  kind: TransitionKind;
  cluster: string;
  uid: string;
  group?: string;
  from: State;
  to: State;
  reason: string;
  message: string;
  atMs: number;
  mode: Mode;
}

/** Where transitions are sent. */
export type Sink = 'event' | 'webhook';

export interface Delivery {
  sink: Sink;
  transition: Transition;
}
