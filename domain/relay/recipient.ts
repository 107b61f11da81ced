import { settingsHash } from '../liveness/policy.js';
import { limits } from '../protocol/limits.js';
import type { Review } from '../protocol/signals.js';
import { bunched } from './checkpoint.js';
import type { Member } from './member.js';
import { type Told, toldByStanding } from './news.js';

/** A checkpoint costs a sender this share of what news does. */
const checkpointShare = 1 / 20;

/** What the relay owes one cluster's workflow, and how fast it may send it. Times are by the relay's own clock. */
export class Recipient {
  told: Told;
  checkpointDue = false;
  /** When to remind the workflow, while its object lags behind the evidence. */
  remindAtMs?: number;
  /** Of the standing that `told` started from. */
  private revision: number;
  private toldSettings?: string;
  private review?: Review;
  /** It lapses if the workflow catches up while the reminder waits its turn. */
  private reminder?: 'drift';
  /** After a failed signal, the other clusters get their turn. */
  private retryAtMs = -Infinity;
  /** Each signal moves this ahead. A sender that keeps changing its news gets too far ahead, and is throttled. */
  private spentUntilMs = -Infinity;

  constructor(
    readonly member: Member,
    public nextCheckpointMs: number,
  ) {
    this.revision = member.standing?.revision ?? 0;
    this.told = toldByStanding(member);
  }

  /** True if a look has written since, perhaps on evidence older than the last signal. The object is what counts. */
  followStanding(): boolean {
    const revision = this.member.standing?.revision ?? 0;
    if (revision === this.revision) return false;
    this.revision = revision;
    this.told = toldByStanding(this.member);
    this.toldSettings = this.remindAtMs = this.reminder = undefined;
    return true;
  }

  askForReview(review: Review): void {
    this.review ??= review;
  }

  reviewOwed(): Review | undefined {
    const { standing, cluster } = this.member;
    const settings = settingsHash(cluster);
    if (settings === standing?.terms || settings === this.toldSettings) return this.review ?? this.reminder;
    return standing ? 'changed' : 'enrol';
  }

  /** A working workflow is given a little while to catch up. */
  noteLag(lags: boolean, clockMs: number): void {
    this.remindAtMs = lags ? (this.remindAtMs ?? clockMs + this.patienceMs()) : undefined;
  }

  remind(clockMs: number): void {
    this.remindAtMs = clockMs + Math.min(Math.max(5_000, this.member.cluster.policy.gracePeriodMs), 60_000);
    this.reminder = 'drift';
  }

  /** An overdue beat is never throttled. */
  maySendFromMs(overdue: boolean): number {
    const throttledUntilMs = this.spentUntilMs - (limits.signalBurst - 1) * this.signalCostMs();
    return Math.max(this.retryAtMs, overdue ? -Infinity : throttledUntilMs);
  }

  /** Any signal settles all that was owed. A `routine` one is only a checkpoint. */
  sent(routine: boolean, checkpointPeriodMs: number, clockMs: number): void {
    this.spentUntilMs = Math.max(this.spentUntilMs, clockMs) + this.signalCostMs() * (routine ? checkpointShare : 1);
    if (clockMs >= this.nextCheckpointMs)
      this.nextCheckpointMs = bunched(clockMs + checkpointPeriodMs, checkpointPeriodMs);
    if (!routine && this.remindAtMs !== undefined)
      this.remindAtMs = Math.max(this.remindAtMs, clockMs + this.patienceMs());
    this.review = this.reminder = undefined;
    this.toldSettings = settingsHash(this.member.cluster);
    this.checkpointDue = false;
  }

  /** The signal may have arrived all the same, so the workflow could believe either. A look settles it. */
  failed(carriedBeat: boolean, clockMs: number): void {
    this.told = toldByStanding(this.member);
    this.askForReview('drift');
    this.checkpointDue ||= carriedBeat;
    this.retryAtMs = clockMs + 1_000;
    this.spentUntilMs = Math.min(this.spentUntilMs, clockMs);
  }

  private patienceMs(): number {
    return Math.min(Math.max(2_000, this.member.cluster.policy.gracePeriodMs / 8), 10_000);
  }

  private signalCostMs(): number {
    return Math.min(Math.max(this.member.cluster.policy.heartbeatIntervalMs / 2, 1_000), 5_000);
  }
}
