import { groupBy } from '../text/group-by.js';
import { type Availability, availabilityOf, flapping, lifeIn, mostInADay, outagesIn } from './availability.js';
import { coverageOf } from './hearing.js';
import { type Outage, type Past, pastsOf } from './past.js';
import { type Journal, type JournalRecord, ofKind } from './records.js';
import { gapsIn, joined, type Span, touch } from './spans.js';
import { type Comparison, compareWithStock } from './stock.js';
import { type Advice, advise } from './timings.js';

export interface ClusterFigures extends Availability {
  cluster: string;
  group?: string;
  /** The most outages that began within one day. */
  mostInADay: number;
  flaps: boolean;
}

export interface OutageRow extends Span, Pick<Outage, 'cluster' | 'measured' | 'diagnosis' | 'incident'> {
  group?: string;
  verdict: string;
  reason?: string;
  verdictMs: number;
  end: NonNullable<Outage['end']> | 'ongoing';
  eviction?: { atMs: number; announced: boolean };
}

export interface IncidentRow extends Span {
  id: string;
  why: string;
  /** Absent while it is open. */
  closed?: string;
  clusters: number;
}

/** All that `rollcall report` says. Its span is what was asked for, cut to what the journal covers. */
export interface Report extends Span {
  /** The journal begins after the time that was asked for. */
  cutShort: boolean;
  /** When the hub could not hear some or all of the clusters. */
  deaf: Span[];
  fleet: Availability & { clusters: number };
  /** These two lists have the least available first. */
  groups: (Availability & { group?: string; clusters: number })[];
  clusters: ClusterFigures[];
  /** The newest first. */
  outages: OutageRow[];
  incidents: IncidentRow[];
  /** What operators did, the oldest first. */
  actions: Extract<JournalRecord, { kind: 'hold' | 'rebind' | 'approval' | 'pause' }>[];
  stock: Comparison;
  timings?: Advice;
  unreadable: number;
}

const worstFirst = (a: Availability, b: Availability): number => (a.availability ?? 2) - (b.availability ?? 2);

export function reportOf(journal: Journal, asked: Span): Report {
  const nowMs = Math.min(journal.nowMs, asked.untilMs);
  const coverage = coverageOf(journal.records);
  const records = nowMs < journal.nowMs ? journal.records.filter(({ atMs }) => atMs <= nowMs) : journal.records;
  const fromMs = Math.min(nowMs, Math.max(asked.fromMs, coverage.nats[0]?.fromMs ?? nowMs));
  const period = { fromMs, untilMs: nowMs };
  const pasts = pastsOf(records, coverage, nowMs)
    .filter((past) => lifeIn(past, period).length > 0)
    .sort((a, b) => (a.cluster < b.cluster ? -1 : 1));
  const outages = pasts.flatMap((past) => outagesIn(past, period).map((outage) => rowOf(outage, past)));

  const byGroup = groupBy(pasts, ({ latest }) => latest.group);
  const sources = new Set([coverage.nats, ...pasts.map(({ heard }) => heard)]);
  return {
    ...period,
    cutShort: fromMs > asked.fromMs,
    deaf: joined([...sources].flatMap((heard) => gapsIn(heard, period))),
    fleet: { clusters: pasts.length, ...availabilityOf(pasts, period) },
    groups: [...byGroup]
      .map(([group, own]) => ({ group, clusters: own.length, ...availabilityOf(own, period) }))
      .sort(worstFirst),
    clusters: pasts.map((past) => figuresOf(past, period)).sort(worstFirst),
    outages: outages.sort((a, b) => b.fromMs - a.fromMs),
    incidents: incidentsOf(records, outages, nowMs).filter((incident) => touch(incident, period)),
    actions: records
      .filter(
        (each) => each.kind === 'hold' || each.kind === 'rebind' || each.kind === 'approval' || each.kind === 'pause',
      )
      .filter(({ atMs }) => atMs >= fromMs),
    stock: compareWithStock(pasts, period, nowMs),
    timings: advise(pasts, period),
    unreadable: journal.unreadable,
  };
}

function figuresOf(past: Past, period: Span): ClusterFigures {
  const most = mostInADay(outagesIn(past, period));
  const { cluster, latest } = past;
  return {
    cluster,
    group: latest.group,
    ...availabilityOf([past], period),
    mostInADay: most,
    flaps: most >= flapping.outages,
  };
}

function rowOf(outage: Outage, { latest }: Past): OutageRow {
  const { cluster, fromMs, untilMs, verdict, end = 'ongoing', measured, eviction, diagnosis, incident } = outage;
  return {
    cluster,
    group: latest.group,
    fromMs,
    untilMs,
    verdict: verdict.verdict,
    reason: verdict.reason,
    verdictMs: verdict.atMs,
    end,
    measured,
    eviction: eviction && { atMs: eviction.atMs, announced: eviction.announced },
    diagnosis,
    incident,
  };
}

function incidentsOf(records: JournalRecord[], outages: OutageRow[], nowMs: number): IncidentRow[] {
  const rows = new Map<string, IncidentRow>();
  for (const { id, atMs, open, why } of ofKind(records, 'incident')) {
    const row = rows.get(id);
    if (open && !row) rows.set(id, { id, fromMs: atMs, untilMs: nowMs, why, clusters: 0 });
    if (row && !open) Object.assign(row, { untilMs: atMs, closed: why });
  }
  const sizeOf = (id: string): number =>
    new Set(outages.filter(({ incident }) => incident === id).map(({ cluster }) => cluster)).size;
  return [...rows.values()].map((row) => ({ ...row, clusters: sizeOf(row.id) }));
}
