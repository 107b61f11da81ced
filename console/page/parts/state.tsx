import type { ReactNode } from 'react';
import type { State } from '../../../domain/liveness/standing.js';

/** Each state has a shape of its own, drawn from the corner of a 12 by 12 cell, so that nothing rests on colour. */
export const shapes: Record<State, string> = {
  ready: 'm2.5 6a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z',
  waiting: 'm1.5 4.75h9v2.5h-9z',
  unhealthy: 'm6 .75l5.5 10h-11z',
  silent: 'm1 1h10v10h-10zm2.6 2.6v4.8h4.8v-4.8z',
  evicted: 'm2.6.6l3.4 3.4 3.4-3.4 2 2-3.4 3.4 3.4 3.4-2 2-3.4-3.4-3.4 3.4-2-2 3.4-3.4-3.4-3.4z',
};

export const isState = (kind: string): kind is State => Object.hasOwn(shapes, kind);

export function StateIcon({ state }: { state: State }): ReactNode {
  return (
    <svg className={`icon ${state}`} viewBox="0 0 12 12" aria-hidden>
      <path d={`M0 0${shapes[state]}`} />
    </svg>
  );
}

export function StateBadge({ state }: { state: State }): ReactNode {
  return (
    <span className={`badge ${state}`}>
      <StateIcon state={state} />
      {state}
    </span>
  );
}
