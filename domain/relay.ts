import { type Beat, reasons } from './beat.js';
import { type BrakeThreshold, trips } from './brake.js';
import { type CheckpointInterval, checkpointPeriodMs, vouchForMs } from './checkpoint.js';
import type { Evidence } from './evidence.js';
import { judge } from './judge.js';
import { limits } from './limits.js';
import { beatOf, evidenceOf, isOverdue, type Member, type Members, type Moment, silenceMs } from './members.js';
import { type Priority, SignalQueue } from './queue.js';
import type { ClusterSignal, HeartbeatSignal, Review } from './signals.js';
import { graceMs } from './standing.js';
import { hashFraction } from './text.js';

export interface RelayOptions {
  checkpointInterval: CheckpointInterval;
  brakeThreshold: BrakeThreshold;
}

export interface Outgoing {
  cluster: string;
  signal: ClusterSignal;
  /** Whether to start the workflow if it is not running. */
  start: boolean;
}

/** What a workflow is believed to know of its cluster's beats. */
interface Told {
  /** Absent when it knows of no beat. */
  report?: Pick<Beat, 'healthy' | 'reason' | 'clusterId' | 'viaLease'>;
  overdue: boolean;
  /** Of the beat that was called overdue. */
  beatAtMs?: number;
}

interface Track {
  uid: string;
  /** Of the standing that `told` started from. */
  revision: number;
  told: Told;
  toldTerms?: string;
  review?: Review;
  checkpointDue: boolean;
  /** These are in the relay's own time, which never steps. */
  nextCheckpointMs: number;
  remindAtMs?: number;
  /** A sender that keeps changing its news runs up a debt, and waits while the debt is too high. */
  debtUntilMs: number;
}

const enrolmentTimeoutMs = 10_000;

/**
 * Decides what is news to each workflow. It decides no verdict, and a new one knows all that it needs from the objects
 * and the store. `moment` is store time; `clockMs` is any clock that only runs forward.
 */
export class Relay {
  private readonly tracks = new Map<string, Track>();
  private readonly queue = new SignalQueue();
  private readonly enrolling = new Map<string, number>();
  private massOverdue = false;
  private remindersFromMs = -Infinity;

  constructor(
    private readonly members: Members,
    private readonly options: RelayOptions,
  ) {}

  get queued(): number {
    return this.queue.size;
  }

  /** After a member's beat. */
  onBeat(member: Member, moment: Moment, clockMs: number): void {
    const track = this.track(member, clockMs);
    if (this.options.checkpointInterval === 0 && member.cluster.accepted) track.checkpointDue = true;
    this.consider(member, track, evidenceOf(member, moment), clockMs);
  }

  /** After a member's object has changed. `review` asks for a look even if nothing shows on it. */
  onObject(member: Member, moment: Moment, clockMs: number, review?: Review): void {
    const track = this.track(member, clockMs);
    track.review ??= review;
    this.consider(member, track, evidenceOf(member, moment), clockMs);
  }

  onRemoved(name: string): void {
    this.tracks.delete(name);
    this.enrolling.delete(name);
    this.queue.put(name, 'enrolment');
  }

  /** Finds what the passing of time has made news: overdue beats, checkpoints, and objects that lag behind. */
  scan(moment: Moment, clockMs: number): void {
    const unsettled: [Member, Track, Evidence][] = [];
    let overdue = 0;
    for (const member of this.members.values()) {
      const track = this.track(member, clockMs);
      const evidence = evidenceOf(member, moment);
      const beat = beatOf(member, evidence);
      const late = isOverdue(member, beat, evidence);
      if (late && member.standing?.verdict !== 'silent') overdue += 1;
      if (clockMs >= track.nextCheckpointMs) track.checkpointDue = true;

      const calm = !late && beat?.healthy && member.standing?.verdict === 'ready' && !member.drifted;
      if (calm && member.terms === member.standing?.terms) track.remindAtMs = undefined;
      else this.remind(member, track, evidence, clockMs);
      if (late || this.priority(member, track, evidence)) unsettled.push([member, track, evidence]);
    }
    this.massOverdue = trips(overdue, this.members.size, this.options.brakeThreshold);
    for (const [member, track, evidence] of unsettled) this.consider(member, track, evidence, clockMs);
    for (const [name, untilMs] of this.enrolling) if (clockMs >= untilMs) this.enrolling.delete(name);
  }

  /** The most urgent signal, built now. Each must be followed by `done`. */
  take(moment: Moment, clockMs: number): Outgoing | undefined {
    for (;;) {
      const name = this.queue.take(this.enrolling.size < limits.enrolmentsInFlight);
      if (name === undefined) return undefined;
      const member = this.members.get(name);
      if (!member)
        return { cluster: name, signal: { name: 'roster', payload: { version: 1, why: 'gone' } }, start: false };
      const signal = this.build(member, this.track(member, clockMs), evidenceOf(member, moment), clockMs);
      if (signal) return { cluster: name, signal, start: true };
      this.queue.release(name);
    }
  }

  done({ cluster, signal }: Outgoing, delivered: boolean, moment: Moment, clockMs: number): void {
    this.queue.release(cluster);
    const member = this.members.get(cluster);
    if (!member) {
      if (!delivered) this.queue.put(cluster, 'enrolment');
      return;
    }
    const track = this.track(member, clockMs);
    if (!delivered) {
      // It may have arrived all the same, so the workflow could believe either. A look settles it.
      track.told = toldByStanding(member);
      track.review ??= 'drift';
      track.checkpointDue ||= signal.name === 'heartbeat';
      track.debtUntilMs = Math.min(track.debtUntilMs, clockMs);
      this.enrolling.delete(cluster);
    }
    this.consider(member, track, evidenceOf(member, moment), clockMs);
  }

  private track(member: Member, clockMs: number): Track {
    const { name, uid } = member.cluster;
    const revision = member.standing?.revision ?? 0;
    let track = this.tracks.get(name);
    if (track?.uid !== uid) {
      const nextCheckpointMs = clockMs + hashFraction(name) * this.periodMs();
      track = {
        uid,
        revision,
        told: toldByStanding(member),
        checkpointDue: false,
        nextCheckpointMs,
        debtUntilMs: -Infinity,
      };
      this.tracks.set(name, track);
    } else if (track.revision !== revision) {
      // A look has written, perhaps on evidence older than the last signal. The object is what counts.
      Object.assign(track, { revision, told: toldByStanding(member), toldTerms: undefined, remindAtMs: undefined });
      this.enrolling.delete(name);
    }
    return track;
  }

  private periodMs(): number {
    return checkpointPeriodMs(this.options.checkpointInterval, this.members.size);
  }

  /** An object that stays behind the evidence has drifted, or has lost its workflow or a signal. */
  private remind(member: Member, track: Track, evidence: Evidence, clockMs: number): void {
    const { standing, cluster, drifted } = member;
    if (!drifted && judge(standing, cluster, evidence) === standing) {
      track.remindAtMs = undefined;
      return;
    }
    const grace = graceMs(standing, cluster.policy, evidence.nowMs);
    track.remindAtMs ??= clockMs + patienceMs(member);
    if (clockMs < track.remindAtMs || clockMs < this.remindersFromMs || this.queue.has(cluster.name)) return;
    this.remindersFromMs = Math.max(this.remindersFromMs, clockMs - 1_000) + 1_000 / limits.remindersPerSecond;
    track.remindAtMs = clockMs + Math.min(Math.max(5_000, grace), 60_000);
    track.review ??= 'drift';
  }

  private consider(member: Member, track: Track, evidence: Evidence, clockMs: number): void {
    const priority = this.priority(member, track, evidence);
    const inDebt = track.debtUntilMs - clockMs > (limits.signalBurst - 1) * signalCostMs(member);
    if (priority && (!inDebt || priority === 'overdue')) this.queue.put(member.cluster.name, priority);
  }

  private priority(member: Member, track: Track, evidence: Evidence): Priority | undefined {
    const news = this.news(member, track, evidence);
    if (news === 'overdue') return 'overdue';
    if (news && member.standing) return news === 'resumed' || member.beat?.healthy ? 'recovery' : 'change';
    if (news || reviewOwed(member, track)) return isCountingDown(member) ? 'change' : 'enrolment';
    return track.checkpointDue ? 'checkpoint' : undefined;
  }

  private news(member: Member, { told }: Track, evidence: Evidence): HeartbeatSignal['why'] | undefined {
    const beat = beatOf(member, evidence);
    const beatSince = beat !== undefined && beat.atMs !== told.beatAtMs;
    if (isOverdue(member, beat, evidence)) {
      // Where ill health is silence, beats go on while it is overdue, and only a healthy one is news.
      if (told.overdue && !(beatSince && beat.healthy)) return undefined;
      // When much of the fleet is overdue at once it is likely a blip, and not worth flooding Temporal for.
      const grace = graceMs(member.standing, member.cluster.policy, evidence.nowMs);
      return this.massOverdue && (silenceMs(member, beat, evidence) ?? 0) < grace ? undefined : 'overdue';
    }
    if (!beat) return undefined;
    if (told.overdue) return beatSince ? 'resumed' : undefined;
    if (!told.report) return 'heard';
    const same =
      beat.healthy === told.report.healthy &&
      (beat.healthy || (beat.reason ?? reasons.unhealthy) === (told.report.reason ?? reasons.unhealthy)) &&
      (beat.clusterId === undefined || beat.clusterId === told.report.clusterId || !beat.healthy) &&
      beat.viaLease === told.report.viaLease;
    return same ? undefined : 'changed';
  }

  private build(member: Member, track: Track, evidence: Evidence, clockMs: number): ClusterSignal | undefined {
    const { cluster, standing } = member;
    const beat = beatOf(member, evidence);
    const news = this.news(member, track, evidence);
    const review = reviewOwed(member, track);
    const why = news ?? (track.checkpointDue ? 'checkpoint' : undefined);
    if (!why && !review) return undefined;

    const costMs = signalCostMs(member) / (news || review ? 1 : 20);
    track.debtUntilMs = Math.max(track.debtUntilMs, clockMs) + costMs;
    if (clockMs >= track.nextCheckpointMs) track.nextCheckpointMs = clockMs + this.periodMs();
    Object.assign(track, { review: undefined, toldTerms: member.terms, checkpointDue: false });
    track.remindAtMs &&= Math.max(track.remindAtMs, news || review ? clockMs + patienceMs(member) : 0);
    if (review) this.enrolling.set(cluster.name, clockMs + (review === 'drift' ? 250 : enrolmentTimeoutMs));
    if (!why) return review && { name: 'roster', payload: { version: 1, why: review } };

    const overdue = isOverdue(member, beat, evidence) || (track.told.overdue && news === undefined);
    track.told = { report: beat ?? track.told.report, overdue, beatAtMs: beat?.atMs };
    const grace = graceMs(standing, cluster.policy, evidence.nowMs);
    const vouchMs = overdue || !beat ? 0 : vouchForMs(this.options.checkpointInterval, this.members.size, grace);
    const { nowMs, hearing } = evidence;
    const revision = standing?.revision ?? 0;
    const payload = {
      version: 1,
      why,
      nowMs,
      hearing,
      beat: beat && member.beat,
      vouchForMs: vouchMs,
      revision,
      review,
    } as const;
    return { name: 'heartbeat', payload };
  }
}

const isCountingDown = ({ standing }: Member): boolean =>
  standing?.notReadySinceMs !== undefined && standing.evictedAtMs === undefined;

/** How long a workflow has to act before it is reminded. */
const patienceMs = ({ cluster }: Member): number => Math.min(Math.max(2_000, cluster.policy.gracePeriodMs / 8), 10_000);

const signalCostMs = ({ cluster }: Member): number =>
  Math.min(Math.max(cluster.policy.heartbeatIntervalMs / 2, 1_000), 5_000);

function reviewOwed({ standing, terms }: Member, track: Track): Review | undefined {
  if (terms === standing?.terms || terms === track.toldTerms) return track.review;
  return standing ? 'changed' : 'enrol';
}

/** What a workflow must know, having written this standing. */
function toldByStanding({ standing }: Member): Told {
  if (!standing?.heard || standing.verdict === 'waiting') return { overdue: false };
  const { verdict, reason, clusterId, viaLease, beatAtMs } = standing;
  return {
    report: { healthy: verdict === 'ready', reason, clusterId, viaLease },
    overdue: verdict === 'silent',
    beatAtMs,
  };
}
