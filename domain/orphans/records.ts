/** An AppliedManifestWork as its agent reports it. Those of other agents, and those being deleted, are left out. */
export interface WorkRecord {
  name: string;
  uid: string;
  work: string;
  /** Its `creationTimestamp`, which not every agent reports. */
  createdMs?: number;
  /** It has no agent id. */
  unowned?: boolean;
  /** Who began a delay on it, and how long ago by the member's own clock. */
  mark?: { by: 'rollcall' | 'other'; ageMs: number };
}

export interface Inventory {
  hubHash: string;
  records: WorkRecord[];
}

export const whys = ['WorkMissing', 'OtherHub'] as const;
export type Why = (typeof whys)[number];

export interface Orphan extends WorkRecord {
  why: Why;
}

export interface Comparison {
  orphans: Orphan[];
  /** Marked, though they are no orphans. */
  returned: WorkRecord[];
  unowned: WorkRecord[];
}

/**
 * `works` must be the whole of a list that succeeded: whatever it lacks is taken for missing.
 *
 * Another hub's hash is not enough to make an orphan, since a new URL for the same hub changes the hash too. While its
 * work exists, such a record is one only if the work has a record that is known to be newer.
 */
export function compare({ hubHash, records }: Inventory, works: ReadonlySet<string>): Comparison {
  const owned = records.filter(({ unowned }) => !unowned);
  const newestMs = new Map<string, number>();
  for (const { work, createdMs = -Infinity } of owned)
    newestMs.set(work, Math.max(createdMs, newestMs.get(work) ?? -Infinity));
  const isReplaced = ({ work, createdMs = Infinity }: WorkRecord): boolean =>
    createdMs < (newestMs.get(work) ?? -Infinity);

  const found: Comparison = { orphans: [], returned: [], unowned: records.filter(({ unowned }) => unowned) };
  for (const record of owned) {
    const otherHub = !record.name.startsWith(hubHash);
    if (!works.has(record.work) || (otherHub && isReplaced(record)))
      found.orphans.push({ ...record, why: otherHub ? 'OtherHub' : 'WorkMissing' });
    else if (record.mark) found.returned.push(record);
  }
  return found;
}
