/** An AppliedManifestWork as its agent reports it. Those of other agents, and those being deleted, are left out. */
export interface WorkRecord {
  name: string;
  uid: string;
  work: string;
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
  /** Marked, though their work is there. */
  returned: WorkRecord[];
  unowned: WorkRecord[];
}

/** `works` must be the whole of a list that succeeded: whatever it lacks is taken for missing. */
export function compare({ hubHash, records }: Inventory, works: ReadonlySet<string>): Comparison {
  const found: Comparison = { orphans: [], returned: [], unowned: [] };
  for (const record of records) {
    if (record.unowned) found.unowned.push(record);
    else if (!record.name.startsWith(hubHash)) found.orphans.push({ ...record, why: 'OtherHub' });
    else if (!works.has(record.work)) found.orphans.push({ ...record, why: 'WorkMissing' });
    else if (record.mark) found.returned.push(record);
  }
  return found;
}
