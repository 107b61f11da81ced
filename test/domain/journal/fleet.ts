import { Ledger } from '../../../domain/journal/ledger.js';
import type { Journal, JournalRecord } from '../../../domain/journal/records.js';
import type { Policy } from '../../../domain/liveness/policy.js';
import { play, type Script, T0, type Troubles } from '../history/play.js';

export const at = (seconds: number) => T0 + seconds * 1000;

export const heard = (from: number, until: number, source: 'nats' | 'lease' = 'nats'): JournalRecord => ({
  kind: 'hearing',
  source,
  fromMs: at(from),
  atMs: at(until),
});

/** What a hub writes of a cluster that follows this script, with the real rules deciding. */
export function recordsOf(
  name: string,
  script: Script,
  { group, settings, troubles }: { group?: string; settings?: Partial<Policy>; troubles?: Troubles } = {},
): JournalRecord[] {
  const ledger = new Ledger([], T0);
  for (const entry of play(script, settings, troubles).entries) {
    if (entry.kind === 'looked' && entry.result.outcome !== 'gone')
      ledger.noteCluster({ ...entry.result, cluster: { ...entry.result.cluster, name, group } });
  }
  return ledger.take();
}

export const journalOf = (seconds: number, ...records: (JournalRecord | JournalRecord[])[]): Journal => ({
  nowMs: at(seconds),
  records: records.flat(),
  unreadable: 0,
});

export const always = { fromMs: 0, untilMs: Infinity };

export const stock = (cluster: string, seconds: number, status: 'True' | 'False' | 'Unknown'): JournalRecord => ({
  kind: 'stock',
  cluster,
  atMs: at(seconds),
  status,
  lastBeatMs: at(seconds - 4),
});

/** Well, with these silences, for an hour. A beat comes every 10 s, so each outage is 10 s longer than its silence. */
export function withSilences(...silences: [at: number, seconds: number][]): Script {
  const script: Script = [];
  let now = 0;
  for (const [from, seconds] of silences) {
    script.push(['well', from - now], ['silent', seconds]);
    now = from + seconds;
  }
  return [...script, ['well', 3600 - now]];
}
