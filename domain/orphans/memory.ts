import { clockToleranceMs } from '../eviction/gate.js';
import type { Delay } from '../liveness/policy.js';
import { hash } from '../text/text.js';
import { dueMsOf, type Start } from './gate.js';
import { orphanLimits } from './names.js';
import type { Comparison, Orphan, WorkRecord } from './records.js';

interface Timed extends Start {
  /** `sinceMs` by the workflow's own clock, so that a jump of the store's cannot end a delay. */
  sinceClockMs: number;
}

/** Orphans that share one delay. */
export interface Cohort extends Timed {
  orphans: Orphan[];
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

export interface Clocks {
  nowMs: number;
  clockMs: number;
}

export interface Tracked {
  cohorts: Cohort[];
  /** Orphans that the memory did not have. */
  found: Orphan[];
  toClear: WorkRecord[];
}

const keyOf = ({ uid }: WorkRecord): string => hash(uid).toString(36);
const pack = (records: WorkRecord[]): string => records.map(keyOf).sort().join(' ');

export const newMemory = (uid: string): Memory => ({ uid, cohorts: [], returned: '' });

export function remember(memory: Memory, { cohorts, toClear }: Tracked): Memory {
  const kept = cohorts.filter(({ orphans }) => orphans.length > 0);
  return {
    ...memory,
    cohorts: kept.map(({ orphans, ...start }) => ({ ...start, keys: pack(orphans) })),
    returned: pack(toClear),
  };
}

/**
 * Gives each orphan the start of its delay: the remembered one, or else its mark's, or else now. A mark's age is by the
 * member's clock, which may have jumped, so one of rollcall's own is never older than the oldest start in the store.
 */
export function track(
  memory: Memory,
  { orphans, returned }: Comparison,
  { nowMs, clockMs }: Clocks,
  oldestSinceMs = -Infinity,
): Tracked {
  const known = new Map<string, Timed>();
  for (const { keys, ...start } of memory.cohorts) for (const key of keys.split(' ')) known.set(key, start);
  const wasReturned = new Set(memory.returned.split(' '));
  const found: Orphan[] = [];
  const toClear = [...returned];

  const cohorts = orphans.map((orphan): Cohort => {
    const stale = orphan.mark !== undefined && wasReturned.has(keyOf(orphan));
    if (stale) toClear.push(orphan);
    const oldestMs = orphan.mark?.by === 'rollcall' ? Math.max(0, nowMs - oldestSinceMs) : Infinity;
    const ageMs = stale ? 0 : Math.min(orphan.mark?.ageMs ?? 0, oldestMs);
    const start = known.get(keyOf(orphan));
    if (!start) found.push(orphan);
    return {
      ...(start ?? { sinceMs: nowMs - ageMs, foundMs: nowMs, sinceClockMs: clockMs - ageMs }),
      orphans: [orphan],
    };
  });
  return { cohorts: gather(cohorts), found, toClear };
}

/** Joins those that start together, and as many that start near each other as the limit demands. None gets earlier. */
function gather(cohorts: Cohort[]): Cohort[] {
  for (let grainMs = 0; ; grainMs = Math.max(250, grainMs * 2)) {
    const joined = new Map<string, Cohort>();
    for (const { orphans, sinceMs, foundMs, sinceClockMs } of cohorts) {
      const key = grainMs === 0 ? `${sinceMs} ${foundMs}` : `${Math.ceil(sinceMs / grainMs)}`;
      const into = joined.get(key) ?? { sinceMs, foundMs, sinceClockMs, orphans: [] };
      into.sinceMs = Math.max(into.sinceMs, sinceMs);
      into.foundMs = Math.max(into.foundMs, foundMs);
      into.sinceClockMs = Math.max(into.sinceClockMs, sinceClockMs);
      into.orphans.push(...orphans);
      joined.set(key, into);
    }
    if (joined.size <= orphanLimits.cohorts) return [...joined.values()].sort((a, b) => a.sinceMs - b.sinceMs);
  }
}

/** The earliest that the workflow's own clock lets this delay end. */
export const notBeforeClockMs = ({ sinceClockMs }: Timed, delayMs: Delay): number =>
  dueMsOf({ sinceMs: sinceClockMs }, delayMs) - clockToleranceMs;

/** When the next delay ends: so long from now, and not before that time on the workflow's clock. */
export function nextDeadline(
  cohorts: Timed[],
  delayMs: Delay,
  { nowMs, clockMs }: Clocks,
): { inMs: number; notBeforeClockMs: number } | undefined {
  const next = cohorts.find((each) => dueMsOf(each, delayMs) > nowMs || notBeforeClockMs(each, delayMs) > clockMs);
  if (!next || delayMs === 'never') return undefined;
  return { inMs: Math.max(0, dueMsOf(next, delayMs) - nowMs), notBeforeClockMs: notBeforeClockMs(next, delayMs) };
}
