import { limits } from '../protocol/limits.js';
import type { Review } from '../protocol/signals.js';
import { bunched } from './checkpoint.js';
import type { Member } from './fleet.js';
import { type Told, toldByStanding } from './news.js';

/** A checkpoint costs a sender this share of what news does. */
const checkpointShare = 1 / 20;

/** What the relay owes one cluster's workflow, and how fast it may pay. Times are by the relay's own clock. */
export class Track {
  told: Told;
  checkpointDue = false;
  /** After a failed signal, the other clusters get their turn. */
  retryAtMs = -Infinity;
  /** Of the standing that `told` started from. */
  private revision: number;
  private toldTerms?: string;
  private review?: Review;
  private remindAtMs?: number;
  private checkedAtMs = -Infinity;
  /** A sender that keeps changing its news runs up a debt, and waits while the debt is too high. */
  private debtUntilMs = -Infinity;
  /** The sequence of the beat that was last found to leave nothing owed. */
  private restingOnSeq = 0;

  constructor(
    private readonly member: Member,
    private nextCheckpointMs: number,
  ) {
    this.revision = member.standing?.revision ?? 0;
    this.told = toldByStanding(member);
  }

  isOf(member: Member): boolean {
    return member === this.member;
  }

  /** True if a look has written since, perhaps on evidence older than the last signal. The object is what counts. */
  followStanding(): boolean {
    const revision = this.member.standing?.revision ?? 0;
    if (revision === this.revision) return false;
    this.revision = revision;
    this.told = toldByStanding(this.member);
    this.toldTerms = this.remindAtMs = undefined;
    return true;
  }

  askForReview(review: Review | undefined): void {
    this.review ??= review;
  }

  reviewOwed(): Review | undefined {
    const { standing, terms } = this.member;
    if (terms === standing?.terms || terms === this.toldTerms) return this.review;
    return standing ? 'changed' : 'enrol';
  }

  /** Notes whether a signal is owed, as the member now stands. */
  noteOwed(owed: boolean): void {
    this.restingOnSeq = owed || this.remindAtMs !== undefined ? 0 : (this.member.beat?.seq ?? 0);
  }

  /** Nothing was owed after the member's last beat, and no checkpoint has come due since. */
  isResting(clockMs: number): boolean {
    return this.restingOnSeq === this.member.beat?.seq && clockMs < this.nextCheckpointMs;
  }

  noteTime(clockMs: number): void {
    this.checkpointDue ||= clockMs >= this.nextCheckpointMs;
  }

  /** Whether to compare the object with the evidence again. */
  isDueForCheck(everyMs: number, mayRemind: boolean, clockMs: number): boolean {
    return clockMs - this.checkedAtMs >= everyMs || (mayRemind && clockMs >= (this.remindAtMs ?? Infinity));
  }

  /** Whether the object has lagged behind the evidence for longer than a working workflow would let it. */
  hasLaggedTooLong(lags: boolean, clockMs: number): boolean {
    this.checkedAtMs = clockMs;
    this.remindAtMs = lags ? (this.remindAtMs ?? clockMs + this.patienceMs()) : undefined;
    return clockMs >= (this.remindAtMs ?? Infinity);
  }

  remind(graceMs: number, clockMs: number): void {
    this.remindAtMs = clockMs + Math.min(Math.max(5_000, graceMs), 60_000);
    this.askForReview('drift');
  }

  isInDebt(clockMs: number): boolean {
    return this.debtUntilMs - clockMs > (limits.signalBurst - 1) * this.signalCostMs();
  }

  /** Any signal settles all that was owed. A `routine` one is only a checkpoint. */
  sent(routine: boolean, checkpointPeriodMs: number, clockMs: number): void {
    this.debtUntilMs = Math.max(this.debtUntilMs, clockMs) + this.signalCostMs() * (routine ? checkpointShare : 1);
    if (clockMs >= this.nextCheckpointMs)
      this.nextCheckpointMs = bunched(clockMs + checkpointPeriodMs, checkpointPeriodMs);
    if (!routine && this.remindAtMs !== undefined)
      this.remindAtMs = Math.max(this.remindAtMs, clockMs + this.patienceMs());
    this.review = undefined;
    this.toldTerms = this.member.terms;
    this.checkpointDue = false;
  }

  /** The signal may have arrived all the same, so the workflow could believe either. A look settles it. */
  failed(carriedBeat: boolean, clockMs: number): void {
    this.told = toldByStanding(this.member);
    this.askForReview('drift');
    this.checkpointDue ||= carriedBeat;
    this.retryAtMs = clockMs + 1_000;
    this.debtUntilMs = Math.min(this.debtUntilMs, clockMs);
  }

  private patienceMs(): number {
    return Math.min(Math.max(2_000, this.member.cluster.policy.gracePeriodMs / 8), 10_000);
  }

  private signalCostMs(): number {
    return Math.min(Math.max(this.member.cluster.policy.heartbeatIntervalMs / 2, 1_000), 5_000);
  }
}
