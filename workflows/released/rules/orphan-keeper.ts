import type { Wait } from './orphan-gate.js';
import type { Memory } from './orphan-memory.js';
import type { Permit } from './signals.js';

/** The whole state of one cluster's orphans workflow. Its own times are by the workflow's clock. */
export interface Keeper {
  version: 1;
  cluster: string;
  memory?: Memory;
  permit?: Permit;
  failures: number;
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

export function afterLook(keeper: Keeper, result: OrphanResult, offered: Permit | undefined): Keeper {
  return {
    ...keeper,
    memory: result.memory ?? keeper.memory,
    permit: result.usedPermit && keeper.permit === offered ? undefined : keeper.permit,
    failures: result.problem === undefined ? 0 : keeper.failures + 1,
  };
}

const fallbackMs = 10 * 60_000;
const longestRetryMs = 60_000;

/** The next timer. A retry backs off, but never past a deadline. */
export function nextLook(
  { failures }: Keeper,
  { progress, deadline }: OrphanResult,
  clockMs: number,
): { inMs: number; summary: string } {
  if (progress === 'more') return { inMs: 0, summary: 'go on' };
  const other =
    failures > 0
      ? { inMs: Math.min(500 * 2 ** failures, longestRetryMs), summary: 'try again' }
      : { inMs: fallbackMs, summary: 'fallback, if the hub says nothing' };
  const dueInMs = deadline ? Math.max(deadline.inMs, deadline.notBeforeClockMs - clockMs) : Infinity;
  return dueInMs <= other.inMs ? { inMs: dueInMs, summary: 'orphan eviction delay ends' } : other;
}
