import type { Permit } from '../../domain/liveness/evidence.js';
import type { Keeper, OrphanResult } from '../../domain/orphans/keeper.js';
import { backoffMs } from '../../domain/protocol/backoff.js';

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
      ? { inMs: backoffMs(failures, 1_000, longestRetryMs), summary: 'try again' }
      : { inMs: fallbackMs, summary: 'fallback, if the hub says nothing' };
  const dueInMs = deadline ? Math.max(deadline.inMs, deadline.notBeforeClockMs - clockMs) : Infinity;
  return dueInMs <= other.inMs ? { inMs: dueInMs, summary: 'orphan eviction delay ends' } : other;
}
