import { JournalStream } from '../../clients/journal.js';
import type { Store } from '../../clients/store.js';
import type { Change } from '../../domain/history/changes.js';
import { coverageOf, hearingSince } from '../../domain/journal/hearing.js';
import { changesOf, pastsOf } from '../../domain/journal/past.js';
import { type Journal, type JournalRecord, journalSubjects } from '../../domain/journal/records.js';
import { gapsIn, type Span } from '../../domain/journal/spans.js';
import { isClusterName } from '../../domain/protocol/names.js';

/** The whole journal, or just the fleet's own records and one cluster's. Undefined when there is none. It needs only NATS. */
export async function readJournal(store: Store, cluster?: string): Promise<Journal | undefined> {
  if (cluster !== undefined && !isClusterName(cluster)) throw new Error(`"${cluster}" is not a cluster's name`);
  const stream = new JournalStream(store);
  if (!(await stream.info())) return undefined;

  // The pulse first, so that all of the hearing that it proves has its records read.
  const pulse = await store.lastPulse().catch(() => undefined);
  const subjects =
    cluster === undefined ? [journalSubjects.all] : [journalSubjects.fleet, journalSubjects.cluster(cluster)];
  const parts = await Promise.all(subjects.map((each) => stream.read(each, 'all')));
  const written = parts.flatMap((part) => part.written).sort((a, b) => a.seq - b.seq);
  const records = written.flatMap(({ record }) => record ?? []);
  const nowMs = Math.max(...parts.map((part) => part.nowMs));
  const unreadable = written.length - records.length;
  if (!pulse) return { nowMs, records, unreadable };

  // The time since a pulse that is on time is no deaf spell.
  const onTime = nowMs - pulse.atMs <= pulse.maxGapMs;
  return { nowMs: onTime ? pulse.atMs : nowMs, records: records.concat(hearingSince(records, pulse)), unreadable };
}

/** One cluster's past, without Temporal. Times are store time. */
export interface ClusterPast {
  nowMs: number;
  changes: Change[];
  /** When the hub could not hear it, from the journal's start on. */
  deaf: Span[];
  /** Its own records, with the pauses and the incidents that it was in, the oldest first. */
  records: JournalRecord[];
}

export async function readClusterPast(store: Store, cluster: string): Promise<ClusterPast | undefined> {
  const journal = await readJournal(store, cluster);
  if (!journal) return undefined;
  const { records, nowMs } = journal;
  const [past] = pastsOf(records, coverageOf(records), nowMs);
  const { outages = [], heard = [] } = past ?? {};
  const concernsIt = (record: JournalRecord): boolean =>
    record.kind === 'incident'
      ? outages.some(({ incident }) => incident === record.id)
      : record.kind !== 'hearing' && record.kind !== 'disagreed';
  return {
    nowMs,
    changes: changesOf(records),
    deaf: gapsIn(heard, { fromMs: heard[0]?.fromMs ?? nowMs, untilMs: nowMs }),
    records: records.filter(concernsIt).sort((a, b) => a.atMs - b.atMs),
  };
}

/** The clusters that the stock controller has called down since then, and later taken back, while rollcall had them Ready. */
export async function readDisagreed(store: Store, sinceMs: number): Promise<Set<string>> {
  const stream = new JournalStream(store);
  const { written = [] } = (await stream.info()) ? await stream.read(journalSubjects.disagreed, 'last') : {};
  return new Set(
    written.flatMap(({ record }) => (record?.kind === 'disagreed' && record.atMs >= sinceMs ? record.cluster : [])),
  );
}
