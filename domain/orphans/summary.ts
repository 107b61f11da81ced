import { hash } from '../text/text.js';
import { compare, type Inventory } from './records.js';

/** How a cluster's inventory compares with its works. */
export interface Finding {
  orphans: number;
  returned: number;
  unowned: number;
  /** Changes when the records behind those counts do. */
  fingerprint: number;
}

const kinds = { inUse: 0, orphans: 1, returned: 2, unowned: 3 } as const;

/** An inventory in 13 bytes a record, however long its names. It gives the counts of `compare`, and cannot name a record. */
export class Summary {
  private readonly works: Float64Array;
  private readonly uids: Uint32Array;
  /** What each record is while its work exists. */
  private readonly kinds: Uint8Array;

  constructor(inventory: Inventory) {
    const { records } = inventory;
    const compared = compare(inventory, new Set(records.map(({ work }) => work)));
    const kindOf = new Map<string, number>();
    for (const kind of ['orphans', 'returned', 'unowned'] as const)
      for (const { uid } of compared[kind]) kindOf.set(uid, kinds[kind]);
    this.works = Float64Array.from(records, ({ work }) => hash(work));
    this.uids = Uint32Array.from(records, ({ uid }) => hash(uid));
    this.kinds = Uint8Array.from(records, ({ uid }) => kindOf.get(uid) ?? kinds.inUse);
  }

  /** `works` holds the hash of each work's name. */
  compare(works: ReadonlySet<number>): Finding {
    const finding = { orphans: 0, returned: 0, unowned: 0, fingerprint: 0 };
    this.kinds.forEach((withWork, at) => {
      const kind = withWork === kinds.unowned || works.has(this.works[at] as number) ? withWork : kinds.orphans;
      if (kind === kinds.inUse) return;
      finding[kind === kinds.orphans ? 'orphans' : kind === kinds.returned ? 'returned' : 'unowned'] += 1;
      finding.fingerprint = (Math.imul(finding.fingerprint, 31) + (this.uids[at] as number) + kind) | 0;
    });
    return finding;
  }
}
