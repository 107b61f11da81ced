import type { Explanation } from '../domain/history/explain.js';
import type { JournalRecord } from '../domain/journal/records.js';
import { formatTime } from '../domain/text/text.js';
import type { ClusterPast } from '../reports/journal/read.js';
import type { PastView } from './api.js';

type Line = PastView['lines'][number];

const mostLines = 1_000;
/** What operators did that `explain` does not tell. */
const onlyInJournal: JournalRecord['kind'][] = ['resume', 'release'];

const joined = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(': ');

function wordsFor(record: JournalRecord): [kind: string, text: string] | undefined {
  switch (record.kind) {
    case 'verdict':
      return [record.verdict, joined(record.reason, record.message)];
    case 'eviction':
      return [record.announced ? 'announced' : 'evicted', joined(record.allowedBy && `allowed by ${record.allowedBy}`)];
    case 'outage':
      return record.wait
        ? ['due', `the eviction waits: ${record.wait}`]
        : record.diagnosis
          ? ['witness', record.diagnosis]
          : undefined;
    case 'stock':
      return ['stock', joined(`the platform's condition is ${record.status}`, record.reason)];
    case 'hold':
      return [
        'hold',
        record.untilMs === undefined ? 'released' : joined(`until ${formatTime(record.untilMs)}`, record.reason),
      ];
    case 'pause':
      return ['pause', record.paused ? joined('all evictions are paused', record.reason) : 'evictions are resumed'];
    case 'release':
    case 'resume':
      return ['operator', joined(record.kind, record.reason)];
    case 'approval':
      return ['operator', joined(record.action, record.reason)];
    case 'incident':
      return ['incident', joined(`${record.id} ${record.open ? 'opened' : 'closed'}`, record.why)];
    default:
      return undefined;
  }
}

/** Temporal's history has the detail. The journal goes further back, and stands in for it while Temporal is away. */
export function pastView(
  history: Explanation | undefined,
  journal: ClusterPast | undefined,
): Omit<PastView, 'warnings'> {
  const historyFromMs = Math.min(history?.changes[0]?.atMs ?? Infinity, history?.fromMs ?? Infinity);
  const changes = [...(journal?.changes ?? []).filter(({ atMs }) => atMs < historyFromMs), ...(history?.changes ?? [])];
  const untilMs = Math.max(history?.untilMs ?? 0, journal?.nowMs ?? 0);
  const fromMs = changes[0]?.atMs ?? untilMs;

  const recorded = (journal?.records ?? [])
    .filter(({ kind, atMs }) => atMs >= fromMs && (atMs < historyFromMs || onlyInJournal.includes(kind)))
    .flatMap((record): Line[] => {
      const [kind, text = ''] = wordsFor(record) ?? [];
      return kind === undefined ? [] : [{ atMs: record.atMs, kind, text }];
    });
  const told = (history?.timeline ?? []).map(({ atMs, kind, reason, text, times }): Line => ({
    atMs,
    kind,
    text: joined(reason, text) + (times > 1 ? ` (${times} times)` : ''),
  }));
  // The journal says a thing again when a part of it changes, or before it would age out.
  const lines = [...new Map([...recorded, ...told].map((line) => [JSON.stringify(line), line])).values()];
  return {
    fromMs,
    untilMs,
    changes,
    unknown: journal?.deaf ?? [],
    lines: lines.sort((a, b) => a.atMs - b.atMs).slice(-mostLines),
    hasHistory: history !== undefined,
  };
}
