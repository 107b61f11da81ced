import { orphanLimits } from '../../domain/orphans/names.js';
import type { WorkRecord } from '../../domain/orphans/records.js';
import type { Outcome } from '../../domain/orphans/wire.js';
import { AgentFailed } from './link.js';

export interface Sent<T> {
  done: T[];
  /** The UIDs of those that are done or gone. */
  settled: Set<string>;
  /** Some are left, and going on at once is likely to get further. */
  more: boolean;
  failure?: unknown;
}

/** Sends records to an agent a batch at a time, until they or the time run out, or `send` gives undefined. */
export async function inBatches<T extends WorkRecord>(
  records: T[],
  hasTime: () => boolean,
  send: (batch: T[]) => Promise<Outcome[] | undefined>,
): Promise<Sent<T>> {
  const sent: Sent<T> = { done: [], settled: new Set(), more: false };
  try {
    for (let at = 0; at < records.length && (at === 0 || hasTime()); at += orphanLimits.batch) {
      const batch = records.slice(at, at + orphanLimits.batch);
      const outcomes = await send(batch);
      if (!outcomes) return sent;
      for (const record of batch) {
        const { outcome, why } = outcomes.find(({ uid }) => uid === record.uid) ?? {};
        if (outcome === 'done') sent.done.push(record);
        if (outcome === 'done' || outcome === 'gone') sent.settled.add(record.uid);
        else if (outcome) sent.failure ??= new AgentFailed(`${record.work}: ${why ?? outcome}`);
      }
    }
    sent.more = sent.done.length > 0 && sent.settled.size < records.length;
  } catch (error) {
    sent.failure = error;
  }
  return sent;
}
