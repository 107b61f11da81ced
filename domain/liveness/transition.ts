import { formatDelay, type Cluster, type Mode } from './policy.js';
import { type Standing, type State, stateOf } from './standing.js';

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
  /** The run whose history holds it, for an Event's link. */
  runId?: string;
}

export const allowanceWords: Record<NonNullable<Standing['allowedBy']>, string> = {
  approval: 'approved by an operator',
  incidentDelay: 'approved by incidentDelay',
  operator: 'ordered by an operator',
  restore: 'evicted before its object was restored',
};

/** The transition that led to this standing. It is rebuilt from the standing alone, so a crash cannot lose it. */
export function lastTransition(standing: Standing, cluster: Cluster): Transition | undefined {
  if (!standing.change) return undefined;
  const { atMs, from } = standing.change;
  const { name, uid, group, policy } = cluster;
  const base = {
    id: `${uid}-${atMs}`,
    cluster: name,
    uid,
    group,
    from,
    to: stateOf(standing),
    atMs,
    mode: policy.mode,
  };
  const cause = `not Ready for ${formatDelay(policy.evictionDelayMs)} (${standing.reason})`;

  if (standing.evictedAtMs === atMs) {
    const how = standing.allowedBy && allowanceWords[standing.allowedBy];
    const why =
      standing.allowedBy === 'operator' ? `${how} (${standing.reason})` : how ? `${cause}, and ${how}` : cause;
    return { ...base, kind: 'evicted', reason: 'Evicted', message: `Evicted: ${why}.` };
  }
  if (standing.announcedAtMs === atMs) {
    const message = `Would be evicted, but the mode is ${policy.mode}: ${cause}.`;
    return { ...base, kind: 'eviction-announced', reason: 'WouldEvict', message };
  }
  if (standing.verdict === 'waiting') {
    return {
      ...base,
      kind: 'waiting',
      reason: 'NotAccepted',
      message: 'The cluster is not accepted, so no countdown runs.',
    };
  }
  return { ...base, kind: standing.verdict, reason: standing.reason, message: standing.message };
}

/** Where transitions are sent. */
export type Sink = 'event' | 'webhook';

export interface Delivery {
  sink: Sink;
  transition: Transition;
}
