import type { Permit } from '../../domain/liveness/evidence.js';
import type { OrphansState, OrphanResult } from '../../domain/orphans/state.js';
import { backoffMs } from '../../domain/protocol/backoff.js';

export function afterLook(state: OrphansState, result: OrphanResult, offered: Permit | undefined): OrphansState {
  return {
    ...state,
    memory: result.memory ?? state.memory,
    permit: result.usedPermit && state.permit === offered ? undefined : state.permit,
    failures: result.problem === undefined ? 0 : state.failures + 1,
  };
}

const fallbackMs = 10 * 60_000;
const longestRetryMs = 60_000;

/** The next timer. A retry backs off, but never past a deadline. */
export function nextLook(
  { failures }: OrphansState,
  { progress, deadline }: OrphanResult,
  clockMs: number,
): { inMs: number; summary: string } {
  if (progress === 'more') return { inMs: 0, summary: 'go on' };
  const other =
    failures > 0
      ? { inMs: backoffMs(failures, 1_000, longestRetryMs), summary: 'try again' }
      : { inMs: fallbackMs, summary: 'fallback, if the hub says nothing' };
  const dueInMs = deadline ? Math.max(deadline.inMs, deadline.notBeforeClockMs - clockMs) : Infinity;
  return dueInMs <= other.inMs ? { inMs: dueInMs, summary: 'orphan eviction delay ends' } : other;
}
