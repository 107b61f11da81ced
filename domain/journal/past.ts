import type { Change } from '../history/changes.js';
import { isDoubt } from '../liveness/beat.js';
import { diagnosisWord } from '../text/diagnosis.js';
import { groupBy } from '../text/group-by.js';
import type { Coverage } from './hearing.js';
import { type ClusterRecord, type JournalRecord, ofKind, type RecordOf } from './records.js';
import { covers, type Span } from './spans.js';

type Verdict = RecordOf<'verdict'>;

/** From a cluster's last healthy sign to its first healthy beat after, where the hub gave a verdict in between. */
export interface Outage extends Span {
  cluster: string;
  /** The first verdict. */
  verdict: Verdict;
  /** Absent while it lasts. `doubt`: the hub can no longer tell. `left`: it was deleted, or is no longer accepted. */
  end?: 'recovered' | 'doubt' | 'left';
  /** When its first silence ended, if it began with one. */
  heardAgainMs?: number;
  /** The hub was hearing at both of its ends, so its length is known. */
  measured: boolean;
  eviction?: RecordOf<'eviction'>;
  /** The last, or the one that found the cluster alive. */
  diagnosis?: string;
  incident?: string;
}

/** One cluster's past, as the journal has it. */
export interface Past {
  cluster: string;
  records: ClusterRecord[];
  /** The last, which has its present group and settings. */
  latest: Verdict;
  /** When it was Ready or down. While it was waiting, in doubt or deleted, it was neither. */
  spells: (Span & { down: boolean })[];
  outages: Outage[];
  /** When the hub could hear it. */
  heard: Span[];
}

export const stillAnswered = ({ diagnosis }: Pick<Outage, 'diagnosis'>): boolean =>
  diagnosisWord(diagnosis) === 'AgentDown';

/** Each verdict once and in order, though the journal repeats one when the cluster's group or settings change. */
function verdictsOf(records: JournalRecord[]): Verdict[] {
  return ofKind(records, 'verdict').filter((each, at, all) => {
    const before = all[at - 1];
    return each.verdict !== before?.verdict || each.atMs !== before.atMs || each.reason !== before.reason;
  });
}

/** One cluster's transitions, in the form that `explain` gives them. */
export function changesOf(records: JournalRecord[]): Change[] {
  const evictions = ofKind(records, 'eviction').map(({ atMs, announced }): Change => ({
    atMs,
    to: announced ? 'eviction-announced' : 'evicted',
  }));
  const verdicts = verdictsOf(records).map(({ atMs, verdict, reason }): Change => ({ atMs, to: verdict, reason }));
  let evicted = false;
  return [...verdicts, ...evictions]
    .sort((a, b) => a.atMs - b.atMs)
    .filter(({ to }, at, all) => to !== all[at - 1]?.to)
    .filter(({ to }) => {
      // An evicted cluster stays so while it goes from silent to ill and back.
      const hidden = evicted && (to === 'silent' || to === 'unhealthy');
      evicted = hidden || to === 'evicted';
      return !hidden;
    });
}

export function pastsOf(records: JournalRecord[], coverage: Coverage, nowMs: number): Past[] {
  const byCluster = groupBy(
    records.filter((record) => 'cluster' in record),
    ({ cluster }) => cluster,
  );
  return [...byCluster.values()].flatMap((own) => pastOf(own, coverage, nowMs) ?? []);
}

const isDown = ({ verdict, reason }: Verdict): boolean =>
  (verdict === 'silent' || verdict === 'unhealthy') && !isDoubt(reason);

function pastOf(records: ClusterRecord[], coverage: Coverage, nowMs: number): Past | undefined {
  const latest = ofKind(records, 'verdict').findLast(({ verdict }) => verdict !== 'deleted');
  if (!latest) return undefined;
  const { cluster } = latest;
  const past: Past = {
    cluster,
    records,
    latest,
    spells: [],
    outages: [],
    heard: coverage[latest.viaLease ? 'lease' : 'nats'],
  };

  let open: Outage | undefined;
  let fromMs = 0;
  for (const verdict of verdictsOf(records)) {
    fromMs = Math.min(nowMs, Math.max(fromMs, Math.min(verdict.beganMs ?? Infinity, verdict.atMs)));
    const [last, down, ready] = [past.spells.at(-1), isDown(verdict), verdict.verdict === 'ready'];
    if (last) last.untilMs = Math.min(last.untilMs, fromMs);
    if (down || ready) past.spells.push({ fromMs, untilMs: nowMs, down });

    if (open?.verdict.verdict === 'silent' && (ready || verdict.verdict === 'unhealthy')) open.heardAgainMs ??= fromMs;
    if (down && !open) past.outages.push((open = { cluster, fromMs, untilMs: nowMs, verdict, measured: false }));
    if (down || !open) continue;
    open.untilMs = fromMs;
    open.end = ready ? 'recovered' : isDoubt(verdict.reason) ? 'doubt' : 'left';
    open = undefined;
  }
  addDetails(past);
  return past;
}

function addDetails({ records, outages, heard }: Past): void {
  for (const outage of outages) {
    // A beat that was stored while the hub was deaf may not have been the first, nor one before then the last.
    const { fromMs, untilMs, verdict } = outage;
    const nearMs = Math.min(verdict.settings?.gracePeriodMs ?? 0, untilMs - fromMs) / 2;
    outage.measured =
      covers(heard, { fromMs, untilMs: fromMs + nearMs }) && covers(heard, { fromMs: untilMs - nearMs, untilMs });
  }
  for (const record of records) {
    if (record.kind !== 'eviction' && record.kind !== 'outage') continue;
    const outage = outages.findLast(({ verdict }) => verdict.atMs <= record.atMs);
    if (!outage) continue;
    if (record.kind === 'eviction') outage.eviction ??= record;
    else {
      outage.incident ??= record.incident;
      if (!stillAnswered(outage) || outage.end !== 'recovered') outage.diagnosis = record.diagnosis ?? outage.diagnosis;
    }
  }
}
