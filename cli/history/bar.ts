import type { Change } from '../../domain/history/changes.js';
import type { State } from '../../domain/liveness/standing.js';
import { type Paint, stateColours } from '../output/colour.js';

/** Each state has a mark of its own, so that the bar reads without colour. */
const marks = { waiting: '·', ready: '─', unhealthy: '▒', silent: '░', evicted: '█' } satisfies Record<State, string>;
const cells = 64;

const isState = (kind: string): kind is State => kind in marks;

/** The states over time. A spell too short for a cell still gets one, unless a worse state needs that cell. */
export function bar(changes: Change[], fromMs: number, untilMs: number, paint: Paint): string {
  const order = Object.keys(marks);
  const spells = changes.filter(({ to, ahead }) => !ahead && to !== 'eviction-announced');
  const cellOf = (atMs: number): number =>
    Math.max(0, Math.min(cells - 1, Math.floor(((atMs - fromMs) / Math.max(1, untilMs - fromMs)) * cells)));

  const row = new Array<State | undefined>(cells).fill(undefined);
  for (const [at, { to, atMs }] of spells.entries()) {
    const endMs = spells[at + 1]?.atMs;
    if (!isState(to) || (endMs !== undefined && endMs < fromMs)) continue;
    const first = at === 0 ? 0 : cellOf(atMs);
    const last = endMs === undefined ? cells - 1 : Math.max(first, cellOf(endMs) - 1);
    for (let cell = first; cell <= last; cell++) if (order.indexOf(to) > order.indexOf(row[cell] ?? '')) row[cell] = to;
  }
  return row.map((state) => (state ? paint(stateColours[state], marks[state]) : ' ')).join('');
}

/** The line under a bar, with the time at each end. */
export const axis = (from: string, until: string): string => from + until.padStart(cells - from.length);

export function legend(changes: Change[], paint: Paint): string {
  const shown = Object.keys(marks)
    .filter(isState)
    .filter((state) => changes.some(({ to }) => to === state));
  return shown.map((state) => `${paint(stateColours[state], marks[state])} ${state}`).join('  ');
}

export const colourOf = (kind: string): (typeof stateColours)[State] | undefined =>
  isState(kind) ? stateColours[kind] : undefined;
