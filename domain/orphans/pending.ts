import type { Delay } from '../liveness/policy.js';
import type { Wait } from '../text/orphan-waits.js';
import type { Start } from './gate.js';
import { orphanLimits } from './names.js';
import type { Orphan, Why } from './records.js';

/** A cluster's orphans as its workflow last saw them. It is in the store, for claims, metrics and commands. */
export interface Pending {
  version: 1;
  uid: string;
  count: number;
  unowned: number;
  delayMs: Delay;
  starts: Start[];
  heldSinceMs?: number;
  /** When it last took a permit, and whether that permit's deletions are still under way. */
  servedAtMs?: number;
  serving?: boolean;
  wait?: Wait;
  problem?: string;
}

/** The names behind a `Pending`, the longest-due first, for as many as fit. */
export interface Listing {
  version: 1;
  groups: (Start & { why: Why; prefix: string; names: string[] })[];
  unowned: string[];
}

/** Most of a name is its hub's hash, which is written once for each group. */
export function listingOf(cohorts: (Start & { orphans: Orphan[] })[], unowned: string[]): Listing {
  const groups = new Map<string, Listing['groups'][number]>();
  let bytes = 0;
  for (const { sinceMs, foundMs, orphans } of cohorts) {
    for (const { name, why } of orphans) {
      const prefix = /^[0-9a-f]{64}-/.exec(name)?.[0] ?? '';
      const key = JSON.stringify({ sinceMs, foundMs, why, prefix });
      bytes += name.length - prefix.length + 3 + (groups.has(key) ? 0 : key.length + 12);
      if (bytes > orphanLimits.listingBytes) break;
      if (!groups.has(key)) groups.set(key, { sinceMs, foundMs, why, prefix, names: [] });
      groups.get(key)?.names.push(name.slice(prefix.length));
    }
  }
  return { version: 1, groups: [...groups.values()], unowned: unowned.slice(0, orphanLimits.unownedListed) };
}
