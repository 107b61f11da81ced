import { describeEnding, describeIncident, type Incidents } from '../eviction/incident.js';
import { diagnosisOf } from '../eviction/witnesses.js';
import { conditionStatuses } from '../leases/disagreement.js';
import type { StockCondition } from '../leases/health.js';
import { checkIdentity } from '../liveness/beat.js';
import { lastSignMs, type Observation } from '../liveness/evidence.js';
import { outageStartMs } from '../liveness/standing.js';
import { isSameData } from '../text/same-data.js';
import { parseTime } from '../text/text.js';
import { keptPart } from './hearing.js';
import { journalLimits, type JournalRecord, type RecordOf, subjectOf } from './records.js';

/** What a hub writes to the journal: whatever differs from the journal's last word on the same subject. */

export interface Entry {
  record: JournalRecord;
  writtenMs: number;
}

/** Whether the record says only that there is nothing to say, which needs no saying at first. */
function isBlank(record: JournalRecord): boolean {
  if (record.kind === 'outage') return (record.wait ?? record.diagnosis ?? record.incident) === undefined;
  if (record.kind === 'hold') return record.untilMs === undefined;
  return record.kind === 'pause' && !record.paused;
}

/** Without what depends on when the writer happened to look. */
function essentials(record: JournalRecord): object {
  if (record.kind === 'verdict' && record.verdict === 'deleted') return { verdict: record.verdict };
  if (record.kind === 'verdict') return { ...record, beganMs: undefined, message: undefined };
  if (record.kind === 'incident') return { open: record.open };
  return record.kind === 'eviction' ? record : { ...record, atMs: undefined, lastBeatMs: undefined };
}

export class Ledger {
  private readonly last = new Map<string, Entry>();
  /** The spell under way for each source, as far as it is known. Most of it is not written yet. */
  private readonly spells = new Map<string, RecordOf<'hearing'>>();
  private readonly openIncidents = new Set<string>();
  private unwritten: JournalRecord[] = [];

  /** `entries` has the last of each subject. */
  constructor(
    entries: Entry[],
    private readonly keptSinceMs: number,
  ) {
    for (const entry of entries) this.last.set(subjectOf(entry.record), entry);
    for (const record of this.records())
      if (record.kind === 'incident' && record.open) this.openIncidents.add(record.id);
  }

  /** The records to append, in order. */
  take(): JournalRecord[] {
    const { unwritten } = this;
    this.unwritten = [];
    return unwritten;
  }

  get waiting(): number {
    return this.unwritten.length;
  }

  /** The journal's last word on each subject. */
  *records(): Iterable<JournalRecord> {
    for (const { record } of this.last.values()) yield record;
  }

  note(record: JournalRecord, nowMs: number): void {
    const last = this.lastLike(record);
    if (last ? !isSameData(essentials(last), essentials(record)) : !isBlank(record)) this.write(record, nowMs);
  }

  noteCluster(seen: Observation, stock?: StockCondition): void {
    const { cluster, standing, evidence } = seen;
    const { nowMs } = evidence;
    const now = { cluster: cluster.name, atMs: nowMs };
    this.note({ kind: 'hold', ...now, untilMs: cluster.hold?.untilMs, reason: cluster.hold?.reason }, nowMs);
    if (cluster.rebind !== undefined) this.note({ kind: 'rebind', ...now, token: cluster.rebind }, nowMs);
    this.note(verdictOf(seen), nowMs);
    const { wait, incident, evictedAtMs, announcedAtMs, allowedBy } = standing;
    this.note(
      { kind: 'outage', ...now, wait, diagnosis: diagnosisOf(standing, cluster), incident: incident?.id },
      nowMs,
    );
    const { approval } = evidence;
    if (approval && approval.outageMs === outageStartMs(standing))
      this.note({ kind: 'approval', ...now, ...approval }, nowMs);
    const atMs = evictedAtMs ?? announcedAtMs;
    if (atMs !== undefined)
      this.note({ kind: 'eviction', ...now, atMs, announced: evictedAtMs === undefined, allowedBy }, nowMs);
    if (stock) this.noteStock(seen, stock);
  }

  /** Outside `observe` rollcall writes the condition too. It is another's only where it calls a Ready cluster down. */
  private noteStock({ cluster, standing, evidence }: Observation, condition: StockCondition): void {
    const status = conditionStatuses.find((each) => each === condition.status);
    if (!status) return;
    const { nowMs, beat } = evidence;
    const atMs = Math.min(nowMs, parseTime(condition.lastTransitionTime ?? '') ?? nowMs);
    const { reason } = condition;
    const record = { kind: 'stock', cluster: cluster.name, atMs, status, reason, lastBeatMs: beat?.atMs } as const;
    const overrules = status !== 'True' && standing.verdict === 'ready' && atMs > standing.sinceMs;
    const last = this.lastLike(record);
    const takesBack = status === 'True' && last !== undefined && last.status !== 'True';
    if (cluster.policy.mode === 'observe' || overrules || takesBack) this.note(record, nowMs);
    if (takesBack && standing.verdict === 'ready' && standing.sinceMs < last.atMs)
      this.write({ kind: 'disagreed', cluster: cluster.name, atMs: last.atMs }, nowMs);
  }

  /** An incident counts from its first member's verdict, as it does for Events and webhooks. */
  noteIncidents({ open, closed }: Incidents, nowMs: number): void {
    for (const incident of open.filter(({ announced }) => announced)) {
      this.note(
        { kind: 'incident', id: incident.id, atMs: incident.openedMs, open: true, why: describeIncident(incident) },
        nowMs,
      );
      this.openIncidents.add(incident.id);
    }
    for (const id of this.openIncidents) {
      if (open.some((incident) => incident.id === id)) continue;
      const ending = closed.find((each) => each.id === id);
      this.note({ kind: 'incident', id, atMs: ending?.atMs ?? nowMs, open: false, why: describeEnding(ending) }, nowMs);
      this.openIncidents.delete(id);
    }
  }

  noteGone(cluster: string, nowMs: number): void {
    if (this.verdictOn(cluster)) this.note({ kind: 'verdict', cluster, atMs: nowMs, verdict: 'deleted' }, nowMs);
  }

  /** A spell is written when it begins, now and then while it lasts, and when it has ended. */
  noteHearing(proven: RecordOf<'hearing'>[], nowMs: number): void {
    for (const heard of proven) {
      const written = this.lastLike(heard);
      const known = this.spells.get(heard.source) ?? written;
      const spell = keptPart(heard, known, this.keptSinceMs);
      if (!spell) continue;
      if (known && known.fromMs !== spell.fromMs && known.atMs !== written?.atMs) this.write(known, nowMs);
      this.spells.set(heard.source, spell);
      if (spell.fromMs !== written?.fromMs || spell.atMs - written.atMs >= journalLimits.hearingEveryMs)
        this.write(spell, nowMs);
    }
    for (const [source, spell] of this.spells) {
      if (proven.some((heard) => heard.source === source)) continue;
      if (spell.atMs !== this.lastLike(spell)?.atMs) this.write(spell, nowMs);
      this.spells.delete(source);
    }
  }

  /** Says again how each living cluster stands, where that was last said before `beforeMs` and would age out. */
  restate(beforeMs: number, nowMs: number): void {
    for (const [subject, { record, writtenMs }] of this.last) {
      if (writtenMs >= beforeMs) continue;
      const verdict = 'cluster' in record ? this.verdictOn(record.cluster) : undefined;
      const over = verdict?.verdict === 'deleted' || (record.kind === 'incident' && !record.open);
      const inForce = record.kind === 'eviction' && record.atMs >= (verdict?.atMs ?? Infinity);
      if (over) this.last.delete(subject);
      else if (record.kind === 'verdict' || record.kind === 'stock' || inForce) this.write(record, nowMs);
    }
  }

  private verdictOn(cluster: string): RecordOf<'verdict'> | undefined {
    return this.lastLike({ kind: 'verdict', cluster, atMs: 0, verdict: 'deleted' });
  }

  private lastLike<Like extends JournalRecord>(record: Like): RecordOf<Like['kind']> | undefined {
    return this.last.get(subjectOf(record))?.record as RecordOf<Like['kind']> | undefined;
  }

  private write(record: JournalRecord, writtenMs: number): void {
    this.last.set(subjectOf(record), { record, writtenMs });
    this.unwritten.push(record);
  }
}

function verdictOf({ cluster, standing, evidence }: Observation): RecordOf<'verdict'> {
  const { verdict, reason, message, sinceMs, beatAtMs, viaLease } = standing;
  const { gracePeriodMs, evictionDelayMs, mode } = cluster.policy;
  const beat = evidence.beat && checkIdentity(evidence.beat, standing.clusterId);
  const beganMs = (): number | undefined => {
    if (!beat || beat.sinceMs > sinceMs) return beatAtMs;
    if (verdict === 'silent') return Math.min(beatAtMs ?? Infinity, lastSignMs(beat, cluster.policy));
    return beat.healthy === (verdict === 'ready') ? beat.sinceMs : beatAtMs;
  };
  return {
    kind: 'verdict',
    cluster: cluster.name,
    atMs: sinceMs,
    verdict,
    reason: reason || undefined,
    message: verdict === 'unhealthy' ? message : undefined,
    beganMs: verdict === 'waiting' ? undefined : beganMs(),
    group: cluster.group,
    viaLease,
    settings: { gracePeriodMs, evictionDelayMs, mode },
  };
}
