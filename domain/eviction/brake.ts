import { groupBy } from '../text/group-by.js';
import type { Candidate, Cause } from './incident.js';

/** The three rules that open an incident. */

export type BrakeThreshold = number | 'off';

export interface BrakeSettings {
  brakeThreshold: BrakeThreshold;
  togetherThreshold: number;
  evictionBudget: number;
}

export const fewestClusters = 3;

/** The share that is too much. The orphans' brake and the relay's test for a mass outage use it too. */
export const trips = (down: number, counted: number, threshold: BrakeThreshold): boolean =>
  threshold !== 'off' && down >= fewestClusters && down / counted >= threshold;

export const tripsFleet = (down: number, counted: number, threshold: BrakeThreshold): boolean =>
  trips(down, counted, threshold) || (threshold !== 'off' && down === 2 && counted === 2);

/** One cluster in the counts. */
export interface Counted {
  group?: string;
  /** Left out of the counts that open an incident. */
  exempt: boolean;
  down?: Down;
}

export interface Down extends Candidate {
  uid: string;
  hasVerdict: boolean;
  /** In the last day, and on nobody's word. */
  evicted: boolean;
  /** Its eviction lacks only a permit, and nobody has approved it. */
  needsBudget: boolean;
}

/** The fleet in numbers, kept up to date one cluster at a time. */
export class BrakeCounts<Key> {
  readonly down = new Map<Key, Down>();
  /** Of those that are not exempt: in the fleet under `undefined`, and in each group. */
  private readonly sizes = new Map<string | undefined, number>();
  private readonly entries = new Map<Key, Counted>();

  get size(): number {
    return this.entries.size;
  }

  sizeOf(group?: string): number {
    return this.sizes.get(group) ?? 0;
  }

  set(key: Key, entry: Counted | undefined): void {
    const before = this.entries.get(key);
    if (before && entry && before.group === entry.group && before.exempt === entry.exempt && before.down === entry.down)
      return;
    this.delete(key);
    if (!entry) return;
    this.entries.set(key, entry);
    this.count(entry, 1);
    if (entry.down) this.down.set(key, entry.down);
  }

  delete(key: Key): void {
    const entry = this.entries.get(key);
    if (entry) this.count(entry, -1);
    this.entries.delete(key);
    this.down.delete(key);
  }

  private count({ group, exempt }: Counted, by: 1 | -1): void {
    if (exempt) return;
    for (const scope of new Set([undefined, group])) {
      const size = this.sizeOf(scope) + by;
      if (size > 0) this.sizes.set(scope, size);
      else this.sizes.delete(scope);
    }
  }
}

/** How many evictions a day need nobody's word, and which have been made. */
export function budgetOf<Key>(counts: BrakeCounts<Key>, settings: BrakeSettings): { allowed: number; spent: string[] } {
  // Rounded first, since 15 times 0.2 is a little over 3.
  const share = Math.ceil(Number((counts.size * settings.evictionBudget).toFixed(6)));
  return {
    allowed: settings.brakeThreshold === 'off' ? Infinity : Math.max(fewestClusters, share),
    spent: [...counts.down.values()].filter(({ evicted }) => evicted).map(({ uid }) => uid),
  };
}

export interface Tripped {
  cause: Cause;
  fromMs: number;
  /** Those that tripped it and are not evicted. Never empty. */
  clusters: Down[];
}

/** The rules that trip now. `graceMs` is the hub's own. */
export function trippedRules<Key>(counts: BrakeCounts<Key>, settings: BrakeSettings, graceMs: number): Tripped[] {
  const { brakeThreshold, togetherThreshold } = settings;
  if (brakeThreshold === 'off') return [];
  const down = [...counts.down.values()].filter(({ exempt }) => !exempt).sort((a, b) => a.wentDownMs - b.wentDownMs);
  const found: Tripped[] = [];
  const trip = (cause: Cause, all: Down[]): void => {
    const clusters = all.filter(({ evicted }) => !evicted);
    if (clusters[0]) found.push({ cause, clusters, fromMs: clusters[0].wentDownMs });
  };

  for (const [group, all] of groupBy(down, (each) => each.group)) {
    if (group === undefined) continue;
    const of = counts.sizeOf(group);
    if (trips(all.length, of, brakeThreshold)) trip({ rule: 'share', group, down: all.length, of }, all);
  }

  const of = counts.sizeOf();
  if (tripsFleet(down.length, of, brakeThreshold)) trip({ rule: 'share', down: down.length, of }, down);
  const together = wentDownTogether(down, graceMs, (count) => trips(count, of, togetherThreshold));
  trip({ rule: 'together', down: together.length, of }, together);

  const { allowed, spent } = budgetOf(counts, settings);
  const waiting = [...counts.down.values()].filter(({ needsBudget }) => needsBudget);
  if (spent.length >= allowed) trip({ rule: 'budget', down: spent.length, of: allowed }, waiting);
  return found;
}

/** Of clusters in the order in which they went down, those in any window of this length that holds too many. */
function wentDownTogether(down: Down[], windowMs: number, isTooMany: (count: number) => boolean): Down[] {
  const together: Down[] = [];
  let [first, taken] = [0, 0];
  down.forEach(({ wentDownMs }, last) => {
    while (wentDownMs - (down[first] as Down).wentDownMs > windowMs) first += 1;
    if (!isTooMany(last - first + 1)) return;
    for (taken = Math.max(taken, first); taken <= last; taken++) together.push(down[taken] as Down);
  });
  return together;
}
