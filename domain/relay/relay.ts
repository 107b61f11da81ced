import { type BrakeThreshold, trips } from '../eviction/brake.js';
import { limits } from '../protocol/limits.js';
import type { ClusterSignal, Review } from '../protocol/signals.js';
import { hashFraction } from '../text/text.js';
import { bunched, type CheckpointInterval, checkpointPeriodMs, vouchForMs } from './checkpoint.js';
import { DeadlineQueue } from './deadline-queue.js';
import type { Members } from './fleet.js';
import { assess, type Assessment, type Member, type Moment } from './member.js';
import { lagOf, newsOf, nextWithNews, toldBySignal } from './news.js';
import { type Priority, SignalQueue } from './queue.js';
import { Recipient } from './recipient.js';
import { UnderWay } from './under-way.js';

export interface RelayOptions {
  checkpointInterval: CheckpointInterval;
  brakeThreshold: BrakeThreshold;
}

type RelaySignal = Exclude<ClusterSignal, { name: 'permit' }>;

export interface Outgoing {
  cluster: string;
  signal: RelaySignal;
  /** Whether to start the workflow if it is not running. */
  start: boolean;
}

/**
 * Decides which workflow is signalled next, and with what. It decides no verdict, and a new one knows all that it needs
 * from the objects and the store. `moment` is store time; `clockMs` is any clock that only runs forward.
 */
export class Relay {
  private readonly recipients = new Map<string, Recipient>();
  /** Checkpoints, reminders and the ends of throttling, by the relay's own clock. */
  private readonly deadlines = new DeadlineQueue<Member>();
  private readonly queue = new SignalQueue();
  private readonly underWay = new UnderWay();
  /** Those that wait for a reminder. After a mass outage thousands lag only in their eviction, and hold up no repair. */
  private readonly lagging = { repairs: newReminders(), evictions: newReminders() };
  private massOverdue = false;

  constructor(
    private readonly members: Members,
    private readonly options: RelayOptions,
  ) {
    for (const member of members.values()) this.deadlines.wake(member);
  }

  get queued(): number {
    return this.queue.size;
  }

  /** Whether it is one of many that wait for a signal or a look, and has not been given up on. */
  isBacklogged(name: string): boolean {
    return this.queue.urgent >= limits.backlog && (this.queue.has(name) || this.underWay.has(name));
  }

  onBeat(member: Member, clockMs: number): void {
    if (this.options.checkpointInterval === 0 && member.cluster.accepted)
      this.recipient(member, clockMs).checkpointDue = true;
  }

  /** Asks for a look at the object, even if nothing shows on it. */
  review(member: Member, why: Review, clockMs: number): void {
    this.recipient(member, clockMs).askForReview(why);
    this.deadlines.wake(member);
  }

  onRemoved(name: string): void {
    const member = this.recipients.get(name)?.member;
    if (member) this.deadlines.delete(member);
    this.recipients.delete(name);
    this.underWay.drop(name);
    this.queue.put(name, 'enrolment');
  }

  /** Queues what is owed to each member that has changed, or has reached a deadline, since the last call. */
  scan(moment: Moment, clockMs: number): void {
    const { members } = this;
    members.advance(moment);
    const due = members.takeChanged();
    for (const member of this.deadlines.takeDue(clockMs)) due.add(member);
    for (const name of this.underWay.takeLate(clockMs)) {
      const member = members.get(name);
      if (member) due.add(member);
    }

    const wasMassOverdue = this.massOverdue;
    this.massOverdue = trips(members.unjudged.size, members.counts.size, this.options.brakeThreshold);
    if (wasMassOverdue && !this.massOverdue) for (const member of members.unjudged) due.add(member);

    for (const member of due) this.consider(member, moment, clockMs);
    this.remind(moment, clockMs);
  }

  /** The most urgent signal, built now. Each must be followed by `done`. */
  take(moment: Moment, clockMs: number): Outgoing | undefined {
    if (!this.underWay.maySignal()) return undefined;
    for (;;) {
      const name = this.queue.take(this.underWay.mayEnrol());
      if (name === undefined) return undefined;
      const member = this.members.get(name);
      if (!member) return { cluster: name, signal: rosterSignal('gone'), start: false };
      const signal = this.build(assess(member, moment), this.recipient(member, clockMs), clockMs);
      if (signal) return { cluster: name, signal, start: true };
      this.queue.finish(name);
      this.deadlines.wake(member);
    }
  }

  done({ cluster, signal }: Outgoing, delivered: boolean, clockMs: number): void {
    this.queue.finish(cluster);
    const member = this.members.get(cluster);
    if (member) this.deadlines.wake(member);
    if (delivered) return;
    this.underWay.drop(cluster);
    if (member) this.recipient(member, clockMs).failed(signal.name === 'heartbeat', clockMs);
    else this.queue.put(cluster, 'enrolment');
  }

  private consider(member: Member, moment: Moment, clockMs: number): void {
    const { name } = member.cluster;
    if (this.members.get(name) !== member) return;
    const assessment = assess(member, moment);
    this.members.noteDeadline(assessment);
    const recipient = this.recipient(member, clockMs);
    recipient.checkpointDue ||= clockMs >= recipient.nextCheckpointMs;

    const priority = this.priority(assessment, recipient);
    const sendFromMs = priority ? recipient.maySendFromMs(priority === 'overdue') : Infinity;
    if (priority && clockMs >= sendFromMs) this.queue.put(name, priority);

    // One that waits in the queue needs no reminder, and in a mass outage that is most of the fleet.
    if (!this.queue.has(name)) recipient.noteLag(lagOf(assessment) !== undefined, clockMs);
    const { remindAtMs = Infinity, nextCheckpointMs } = recipient;
    const onlyEviction = assessment.overdue && member.standing?.verdict === 'silent' && !member.drifted;
    if (clockMs >= remindAtMs) this.lagging[onlyEviction ? 'evictions' : 'repairs'].waiting.add(recipient);
    this.deadlines.set(member, Math.min(...[sendFromMs, remindAtMs, nextCheckpointMs].filter((ms) => ms > clockMs)));
  }

  private remind(moment: Moment, clockMs: number): void {
    for (const reminders of Object.values(this.lagging)) {
      for (const recipient of reminders.waiting) {
        if (clockMs < reminders.fromMs) break;
        reminders.waiting.delete(recipient);
        const { member, remindAtMs = Infinity } = recipient;
        const { name } = member.cluster;
        if (clockMs < remindAtMs || this.queue.has(name) || this.underWay.awaitsVerdict(name)) continue;
        reminders.fromMs = Math.max(reminders.fromMs, clockMs - 1_000) + 1_000 / limits.remindersPerSecond;
        recipient.remind(clockMs);
        this.consider(member, moment, clockMs);
      }
    }
  }

  private priority(assessment: Assessment, recipient: Recipient): Priority | undefined {
    const { standing } = assessment.member;
    const news = newsOf(assessment, recipient.told, this.massOverdue);
    if (news === 'overdue') return 'overdue';
    if (news && standing) return news === 'resumed' || assessment.beat?.healthy ? 'recovery' : 'change';
    if (!news && !recipient.reviewOwed()) return recipient.checkpointDue ? 'checkpoint' : undefined;
    const countingDown = standing?.notReadySinceMs !== undefined && standing.evictedAtMs === undefined;
    return countingDown ? 'change' : 'enrolment';
  }

  private build(assessment: Assessment, recipient: Recipient, clockMs: number): RelaySignal | undefined {
    const { member, evidence, beat, graceMs } = assessment;
    const news = newsOf(assessment, recipient.told, this.massOverdue);
    const review = recipient.reviewOwed();
    const why = news ?? (recipient.checkpointDue ? 'checkpoint' : undefined);
    if (!why && !review) return undefined;

    recipient.sent(!news && !review, this.periodMs(), clockMs);
    const { name } = member.cluster;
    if (review) this.underWay.begin(name, review, clockMs);
    else if (news && lagOf(assessment) === 'verdict') this.underWay.begin(name, 'verdict', clockMs);
    const backlog = Math.max(this.queue.urgent, this.members.unjudged.size) >= limits.backlog || undefined;
    if (!why) return review && rosterSignal(review, backlog);

    recipient.told = toldBySignal(assessment, recipient.told, news);
    const vouched = beat !== undefined && !recipient.told.overdue;
    const forMs = vouchForMs(this.options.checkpointInterval, this.members.size, graceMs);
    return {
      name: 'heartbeat',
      payload: {
        version: 1,
        why,
        nowMs: evidence.nowMs,
        hearing: evidence.hearing,
        // As it was stored, before any check of its identity.
        beat: beat && evidence.beat,
        vouchForMs: vouched ? forMs : 0,
        revision: member.standing?.revision ?? 0,
        next: nextWithNews(assessment, vouched, forMs),
        review,
        backlog,
      },
    };
  }

  private recipient(member: Member, clockMs: number): Recipient {
    const { name } = member.cluster;
    let recipient = this.recipients.get(name);
    if (recipient?.member !== member) {
      recipient = new Recipient(member, bunched(clockMs + hashFraction(name) * this.periodMs(), this.periodMs()));
      this.recipients.set(name, recipient);
    }
    if (recipient.followStanding()) this.underWay.written(name, clockMs);
    return recipient;
  }

  private periodMs(): number {
    return checkpointPeriodMs(this.options.checkpointInterval, this.members.size);
  }
}

const newReminders = (): { waiting: Set<Recipient>; fromMs: number } => ({ waiting: new Set(), fromMs: -Infinity });

const rosterSignal = (why: Review, backlog?: true): RelaySignal => ({
  name: 'roster',
  payload: { version: 1, why, backlog },
});
