import { createHash } from 'node:crypto';
import { orphanLimits } from '../../domain/orphans/names.js';
import type { WorkRecord } from '../../domain/orphans/records.js';
import type { Page, Target } from '../../domain/orphans/wire.js';
import type { Applied } from './record.js';

const oldestMarkMs = 1e12;

/** The member's records, by name, as the watch and the agent's own writes last showed them. */
export class RecordCache {
  private readonly records = new Map<string, Applied>();
  /** Another writer's mark is cleared once. If it comes back it is ignored, so that the two never fight. */
  private readonly cleared = new Set<string>();

  constructor(
    readonly agentId: string,
    readonly hubHash: string,
    private readonly onChange: () => void,
  ) {}

  get(name: string): Applied | undefined {
    return this.records.get(name);
  }

  namesFor(works: string[]): string[] {
    const wanted = new Set(works);
    return [...this.records.values()].filter(({ work }) => wanted.has(work)).map(({ name }) => name);
  }

  put(record: Applied): void {
    const before = this.records.get(record.name);
    // A watch event may be older than the answer to a write.
    if (before?.uid === record.uid && Number(before.resourceVersion) > Number(record.resourceVersion)) return;
    this.records.set(record.name, record);
    this.onChange();
  }

  remove({ name, uid }: { name: string; uid: string }): void {
    if (this.records.get(name)?.uid === uid) this.records.delete(name);
    this.cleared.delete(uid);
    this.onChange();
  }

  noteCleared(uid: string): void {
    this.cleared.add(uid);
    this.onChange();
  }

  /** What another replica is told to clear counts as cleared here too, or each would clear it once. */
  noteClearedElsewhere({ name, uid }: Target): void {
    const record = this.records.get(name);
    if (record?.uid === uid && record.orphanedSinceMs === undefined) this.noteCleared(uid);
  }

  /** The start that another writer, or an unfinished mark, left in the status, if it counts. */
  inheritedStartMs({ uid, copied, evictionStartMs }: Applied): number | undefined {
    return copied || this.cleared.has(uid) ? undefined : evictionStartMs;
  }

  /** What the hub is told of, in the order of their names. */
  report(records: Iterable<Applied> = this.records.values()): WorkRecord[] {
    const nowMs = Date.now();
    return [...records]
      .filter(({ agentId, deleting }) => !deleting && (agentId === undefined || agentId === this.agentId))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((record) => {
        const { name, uid, work, agentId, createdMs, orphanedSinceMs } = record;
        if (agentId === undefined) return { name, uid, work, unowned: true };
        const sinceMs = orphanedSinceMs ?? this.inheritedStartMs(record);
        if (sinceMs === undefined || nowMs - sinceMs > oldestMarkMs) return { name, uid, work, createdMs };
        const by = orphanedSinceMs === undefined ? 'other' : 'rollcall';
        return { name, uid, work, createdMs, mark: { by, ageMs: Math.max(0, nowMs - sinceMs) } };
      });
  }
}

/** It leaves out the marks' ages, which never stand still. */
export function digestsOf(records: WorkRecord[], session: string): { contents: string; digest: string } {
  const digest = createHash('sha256');
  for (const { uid, work, unowned, mark } of records) digest.update(`${uid} ${work} ${unowned} ${mark?.by}\n`);
  const contents = digest.digest('base64url');
  return { contents, digest: `${contents}_${session}` };
}

/** The records after this name, for as many as fit in one message. */
export function pageOf(records: WorkRecord[], after: string, maxBytes: number): Pick<Page, 'records' | 'more'> {
  const rest = records.filter(({ name }) => name > after);
  let room = Math.min(orphanLimits.pageBytes, maxBytes) - 768;
  const end = rest.findIndex((record) => (room -= JSON.stringify(record).length + 1) < 0);
  return end < 0 ? { records: rest, more: false } : { records: rest.slice(0, end), more: true };
}
