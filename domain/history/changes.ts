import { type Standing, type State, stateOf } from '../liveness/standing.js';
import type { Life } from './trace.js';

export type ChangeKind = State | 'eviction-announced' | 'deleted';

export interface Change {
  /** Store time. */
  atMs: number;
  to: ChangeKind;
  reason?: string;
  /** It lies beyond the end of the history, and comes only if the cluster goes on as it last was. */
  ahead?: boolean;
}

/** Made, or announced in a mode that makes none. */
export const isEviction = ({ to }: Pick<Change, 'to'>): boolean => to === 'evicted' || to === 'eviction-announced';

/** Without those that are only still ahead. */
export const happened = (changes: Change[]): Change[] => changes.filter(({ ahead }) => !ahead);

/** The transitions between two standings. There may be several, when a look wrote and its result was lost. */
export function changesBetween(before: Standing | undefined, after: Standing): Change[] {
  const { verdict, reason, sinceMs, announcedAtMs, evictedAtMs } = after;
  const changes: Change[] = [];
  const same = before?.uid === after.uid ? before : undefined;
  if (verdict !== same?.verdict || sinceMs !== same.sinceMs) {
    const evictedStill = same !== undefined && stateOf(same) === 'evicted' && evictedAtMs === same.evictedAtMs;
    if (!evictedStill) changes.push({ atMs: sinceMs, to: verdict, reason: reason || undefined });
  }
  if (announcedAtMs !== undefined && announcedAtMs !== same?.announcedAtMs)
    changes.push({ atMs: announcedAtMs, to: 'eviction-announced', reason });
  if (evictedAtMs !== undefined && evictedAtMs !== same?.evictedAtMs)
    changes.push({ atMs: evictedAtMs, to: 'evicted', reason });
  return changes.sort((a, b) => a.atMs - b.atMs);
}

export const endOf = ({ goneAtMs }: Life): Change[] =>
  goneAtMs === undefined ? [] : [{ atMs: goneAtMs, to: 'deleted' }];

/** What the hub did, as its looks report it. */
export const recordedChanges = (life: Life): Change[] => [
  ...life.observations.flatMap(({ standing }, at) => changesBetween(life.observations[at - 1]?.standing, standing)),
  ...endOf(life),
];
