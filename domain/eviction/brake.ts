import { limits } from '../protocol/limits.js';
import { type Brakes, pulsePeriodMs } from '../relay/pulse.js';

export type BrakeThreshold = number | 'off';

const fewestClusters = 3;

/** The brake's share. The orphans' brake and the relay's test for a mass outage use it too. */
export const trips = (down: number, counted: number, threshold: BrakeThreshold): boolean =>
  threshold !== 'off' && down >= fewestClusters && down / counted >= threshold;

interface Entry {
  group?: string;
  /** Undefined for a cluster that the brake does not count. */
  down?: boolean;
  graceMs: number;
}

/** Running counts for the fleet, or for one group. */
class Tally {
  counted = 0;
  down = 0;
  /** How many clusters have each grace period: of all, and of those that are down. */
  readonly graces = { all: new Map<number, number>(), down: new Map<number, number>() };

  add({ down, graceMs }: Entry, by: 1 | -1): void {
    if (down !== undefined) this.counted += by;
    if (down) this.down += by;
    for (const graces of down ? [this.graces.all, this.graces.down] : [this.graces.all]) {
      const count = (graces.get(graceMs) ?? 0) + by;
      if (count > 0) graces.set(graceMs, count);
      else graces.delete(graceMs);
    }
  }

  longestGraceMs(of: 'all' | 'down'): number {
    return [...this.graces[of].keys()].reduce((longest, ms) => Math.max(longest, ms), 0);
  }
}

/** How many clusters are down, kept up to date one cluster at a time. */
export class BrakeCounts<Key> {
  readonly fleet = new Tally();
  readonly groups = new Map<string, Tally>();
  private readonly entries = new Map<Key, Entry>();

  set(key: Key, group: string | undefined, down: boolean | undefined, graceMs: number): void {
    const before = this.entries.get(key);
    if (before && before.group === group && before.down === down && before.graceMs === graceMs) return;
    this.delete(key);
    const entry = { group, down, graceMs };
    this.entries.set(key, entry);
    this.count(entry, 1);
  }

  delete(key: Key): void {
    const entry = this.entries.get(key);
    if (entry) this.count(entry, -1);
    this.entries.delete(key);
  }

  private count(entry: Entry, by: 1 | -1): void {
    this.fleet.add(entry, by);
    if (entry.group === undefined) return;
    const tally = this.groups.get(entry.group) ?? new Tally();
    tally.add(entry, by);
    if (tally.graces.all.size > 0) this.groups.set(entry.group, tally);
    else this.groups.delete(entry.group);
  }
}

/** The brakes for the next pulse. One that trips stays on for a grace period after the last pulse that saw it trip. */
export function nextBrakes<Key>(
  { fleet, groups }: BrakeCounts<Key>,
  before: Brakes | undefined,
  threshold: BrakeThreshold,
  nowMs: number,
): Brakes {
  const until = (tally: Tally | undefined, formerMs: number | undefined): number | undefined => {
    if (tally && trips(tally.down, tally.counted, threshold))
      return nowMs + tally.longestGraceMs('down') + pulsePeriodMs;
    // The cap matters only after the store's clock has stepped back.
    return formerMs !== undefined && formerMs > nowMs
      ? Math.min(formerMs, nowMs + fleet.longestGraceMs('all') + pulsePeriodMs)
      : undefined;
  };
  const former = new Map(before?.groups.map(({ name, untilMs }) => [name, untilMs]));
  const braked = [...new Set([...groups.keys(), ...former.keys()])].sort().flatMap((name) => {
    const untilMs = until(groups.get(name), former.get(name));
    return untilMs === undefined ? [] : [{ name, untilMs }];
  });
  const fleetUntilMs = until(fleet, before?.fleetUntilMs);
  if (braked.length <= limits.brakedGroups) return { fleetUntilMs, groups: braked };
  return { fleetUntilMs: Math.max(fleetUntilMs ?? 0, ...braked.map(({ untilMs }) => untilMs)), groups: [] };
}
