import type { JournalRecord } from '../journal/records.js';
import type { Span } from '../journal/spans.js';
import { isLater } from '../liveness/beat.js';
import { withKnownRun } from '../liveness/evidence.js';
import type { Sources } from '../liveness/sources.js';
import type { StoredMiss } from '../probes/hearing.js';
import { evidenceOf } from '../relay/member.js';
import type { StoredPulse } from '../relay/pulse.js';
import { formatSpan } from '../text/duration.js';
import { formatTime } from '../text/text.js';
import type { Known } from './knowledge.js';
import type { TimelineLine } from './lines.js';
import { endsInSilence } from './trace.js';

/** What NATS adds to a history, which cannot show a hub that has stopped, or what other controllers did. */
export interface Present {
  nowMs: number;
  pulse?: StoredPulse;
  sources: Sources;
  miss?: StoredMiss;
  /** The cluster's part of the journal, if there is one. */
  past?: { nowMs: number; deaf: Span[]; records: JournalRecord[] };
}

/** What a look would read now. */
export function knownNow(known: Known, { nowMs, pulse, sources, miss, past }: Present): Known {
  const { cluster, standing, evidence: last } = known;
  const pause = past?.records.findLast((record) => record.kind === 'pause');
  const { paused, pauseReason } = past ? { paused: pause?.paused, pauseReason: pause?.reason } : last;
  const given = past?.records.findLast((record) => record.kind === 'approval') ?? last.approval;
  const approvals = new Map(given && [[cluster.uid, given]]);
  const read = evidenceOf(
    { cluster, standing, sources, miss, firstSeenMs: last.firstSeenMs },
    { nowMs, pulse, paused, pauseReason, approvals },
  );
  const newer = read.beat && (!last.beat || isLater(read.beat, last.beat)) ? read.beat : undefined;
  const evidence = { ...read, beat: newer ? withKnownRun(newer, last.beat, standing, cluster.policy) : last.beat };
  return {
    ...known,
    evidence,
    vouched: evidence.beat !== undefined && !endsInSilence({ cluster, standing, evidence }),
  };
}

/** What keeps the hub from judging this cluster now, if anything. */
export function hubTrouble(known: Known | undefined, { nowMs, pulse, miss }: Present): string | undefined {
  if (!pulse) return 'deaf: the beat store has no pulse';
  const { hearing } = known?.evidence ?? {};
  if (!hearing && Math.abs(nowMs - pulse.atMs) > pulse.maxGapMs)
    return `deaf since ${formatTime(pulse.atMs)}: no replica has written the pulse for ${formatSpan(nowMs - pulse.atMs)}`;
  if (known?.cluster.agentless && !hearing)
    return `deaf to this cluster: ${miss?.deaf ? miss.detail : 'no replica has probed it lately'}`;
  if (known && !hearing) return "deaf to this cluster's Lease: it cannot watch the API server";
  return pulse.tenure === 'ailing' ? 'ailing: it cannot reach Temporal or the API server' : undefined;
}

/** The lines that only the journal can give, for the time that the history covers. */
export function journalLines({ past }: Present, fromMs: number): TimelineLine[] {
  const lines: Omit<TimelineLine, 'times'>[] = [];
  for (const span of past?.deaf ?? []) {
    const length = span.untilMs === past?.nowMs ? 'from here on' : `for ${formatSpan(span.untilMs - span.fromMs)}`;
    lines.push({ kind: 'deaf', atMs: span.fromMs, text: `the hub is not known to have heard it ${length}` });
  }
  let stock = 'True';
  for (const record of past?.records ?? []) {
    const { atMs } = record;
    const why = 'reason' in record && record.reason ? ` (${record.reason})` : '';
    if (record.kind === 'pause')
      lines.push({
        kind: 'pause',
        atMs,
        text: record.paused ? `all evictions are paused${why}` : 'evictions are resumed',
      });
    if (record.kind !== 'stock' || record.status === stock) continue;
    stock = record.status;
    const heard =
      stock === 'True' || record.lastBeatMs === undefined
        ? ''
        : `; rollcall's last beat of it was at ${formatTime(record.lastBeatMs)}`;
    lines.push({ kind: 'stock', atMs, text: `the platform's own condition became ${stock}${why}${heard}` });
  }
  return lines.filter(({ atMs }) => atMs >= fromMs).map((line) => ({ ...line, times: 1 }));
}
