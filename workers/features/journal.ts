import { JournalStream } from '../../clients/journal.js';
import { repeat } from '../../clients/waiting.js';
import { provenBy } from '../../domain/journal/hearing.js';
import { Ledger } from '../../domain/journal/ledger.js';
import { journalLimits, type JournalRecord, journalSubjects } from '../../domain/journal/records.js';
import type { StockCondition } from '../../domain/leases/health.js';
import { evidenceOf, type Member, type Moment } from '../../domain/relay/member.js';
import type { Hub, Part } from './parts.js';

const tickMs = 250;
const retryMs = 2_000;
const upkeepEveryMs = 30_000;
const appendsAtOnce = 64;

/**
 * Keeps the journal while this replica is the active one. It writes what its view shows, and nothing waits for it. A
 * replica that takes over first writes whatever differs from the journal's last word.
 */
export class JournalWriter implements Part {
  private readonly stream: JournalStream;
  private readonly conditions = new WeakMap<Member, StockCondition | undefined>();
  /** Those that changed while the view was behind the store. */
  private readonly changed = new Set<Member>();
  private kept?: { ledger: Ledger; created: string };
  private unwritten: JournalRecord[] = [];
  private approvals: Moment['approvals'];
  private upkeepAtMs = 0;
  private failing = false;

  constructor(
    private readonly hub: Hub,
    private readonly ageMs: number,
  ) {
    const { view, reading, metrics, store } = hub;
    this.stream = new JournalStream(store);
    view.on('object', (member) => this.note(member));
    view.on('removed', ({ cluster }) => {
      const moment = view.moment();
      if (moment) this.kept?.ledger.noteGone(cluster.name, moment.nowMs);
    });
    if (reading.platform.lease) {
      view.on('seen', (object) => {
        const member = view.members.get(object.metadata.name);
        if (!member) return;
        this.conditions.set(member, reading.platform.conditionOf(object));
        this.note(member);
      });
    }
    metrics.single('journal_failing', '1 while this replica cannot write the journal.', () => this.failing);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { view, log } = this.hub;
    const what = 'keep the journal, so reports will have a gap; nothing else is affected';
    // Apart from the writing, so that a stream which takes nothing does not hide what happens meanwhile.
    await Promise.all([
      repeat(
        'follow the pulse for the journal',
        () => tickMs,
        () => this.follow(view.moment()),
        log,
        signal,
      ),
      repeat(
        what,
        () => (this.failing ? retryMs : tickMs),
        () => this.write(),
        log,
        signal,
      ),
    ]);
    await this.flush().catch(() => undefined);
  }

  private note(member: Member): void {
    const { cluster, standing } = member;
    if (!this.kept || !standing) return;
    const moment = this.hub.view.moment();
    if (!moment) return void this.changed.add(member);
    this.kept.ledger.noteCluster(
      { cluster, standing, evidence: evidenceOf(member, moment) },
      this.conditions.get(member),
    );
  }

  private follow(moment: Moment | undefined): void {
    const ledger = this.kept?.ledger;
    if (!ledger || !moment?.pulse) return;
    for (const member of this.changed) if (this.hub.view.members.get(member.cluster.name) === member) this.note(member);
    this.changed.clear();
    const { nowMs, pulse, approvals } = moment;
    const { pause, members } = this.hub.view;
    if (approvals !== this.approvals)
      for (const member of members.values()) if (approvals?.has(member.cluster.uid)) this.note(member);
    this.approvals = approvals;
    // A pause that cannot be read stops evictions too, but nobody has asked for it.
    if (pause || !moment.paused)
      ledger.note({ kind: 'pause', atMs: nowMs, paused: pause !== undefined, reason: pause?.reason }, nowMs);
    if (pulse.incidents) ledger.noteIncidents(pulse.incidents, nowMs);
    ledger.noteHearing(provenBy(pulse), nowMs);
    if (this.unwritten.length + ledger.waiting <= journalLimits.queued + 4 * members.size) return;
    // Its hearing goes too, so the time is unknown and not wrongly quiet.
    this.kept = undefined;
    this.unwritten = [];
  }

  private async write(): Promise<void> {
    const { view, clock, isActive, isInCharge } = this.hub;
    if (!view.moment()?.pulse) return;
    try {
      if (isInCharge() && (this.failing || !this.kept || clock.monotonicMs() >= this.upkeepAtMs)) await this.upkeep();
      await this.flush();
      if (!isActive()) this.kept = undefined;
      this.failing = false;
    } catch (error) {
      this.failing = isActive();
      if (!this.failing) [this.kept, this.unwritten] = [undefined, []];
      throw error;
    }
  }

  /** Makes the stream if it is missing, and mends what events do not show: a new stream, age, and unseen deletions. */
  private async upkeep(): Promise<void> {
    const { view, clock } = this.hub;
    const { created, state } = await this.stream.ensure(this.ageMs);
    if (this.kept?.created !== created) {
      const { written, nowMs } = await this.stream.read(journalSubjects.all, 'last');
      const entries = written.flatMap(({ record, writtenMs }) => (record ? [{ record, writtenMs }] : []));
      this.kept = { ledger: new Ledger(entries, nowMs), created };
      this.unwritten = [];
      this.follow(view.moment());
      for (const member of view.members.values()) this.note(member);
    }
    const nowMs = view.moment()?.nowMs;
    const ledger = this.kept?.ledger;
    if (!ledger || nowMs === undefined) return;
    for (const record of [...ledger.records()])
      if (record.kind === 'verdict' && !view.members.get(record.cluster)) ledger.noteGone(record.cluster, nowMs);
    // A stream that is full, or was purged, has lost its oldest records before their time.
    const droppedBeforeMs = state.first_seq <= 1 ? 0 : state.messages > 0 ? Date.parse(state.first_ts) : nowMs;
    ledger.restate(Math.max(nowMs - this.ageMs / 3, droppedBeforeMs), nowMs);
    this.upkeepAtMs = clock.monotonicMs() + upkeepEveryMs;
  }

  /** In order, so that the last record of a subject is the latest. After a failure some are written twice. */
  private async flush(): Promise<void> {
    this.unwritten = this.unwritten.concat(this.kept?.ledger.take() ?? []);
    while (this.unwritten.length > 0) {
      const batch = this.unwritten.slice(0, appendsAtOnce);
      await Promise.all(batch.map((record) => this.stream.append(record)));
      this.unwritten.splice(0, batch.length);
    }
  }
}
