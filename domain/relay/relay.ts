import { type BrakeThreshold, trips } from '../eviction/brake.js';
import { judge } from '../liveness/judge.js';
import { limits } from '../protocol/limits.js';
import type { ClusterSignal, Review } from '../protocol/signals.js';
import { hashFraction } from '../text/text.js';
import { isCalm } from './calm.js';
import { bunched, type CheckpointInterval, checkpointPeriodMs, vouchForMs } from './checkpoint.js';
import type { Member, Members, Moment } from './fleet.js';
import { graceOf, newsOf, type Sight, sightOf, toldBySignal } from './news.js';
import { hearingAt } from './pulse.js';
import { type Priority, SignalQueue } from './queue.js';
import { Track } from './track.js';

export interface RelayOptions {
  checkpointInterval: CheckpointInterval;
  brakeThreshold: BrakeThreshold;
  /** Whether every replica could replay a look that ran as a local activity. */
  mayLookLocally?(): boolean;
  /** In place of `limits.backlog`. */
  backlog?: number;
}

type RelaySignal = Exclude<ClusterSignal, { name: 'permit' }>;

export interface Outgoing {
  cluster: string;
  signal: RelaySignal;
  /** Whether to start the workflow if it is not running. */
  start: boolean;
}

/** How long a review counts as under way. One for drift may write nothing, so its end is not waited for. */
const reviewTimeoutMs = (review: Review): number => (review === 'drift' ? 250 : 10_000);
/** The same for a verdict. It is short, since news of other clusters waits for it. */
const verdictTimeoutMs = 2_000;

/**
 * Decides which workflow is signalled next, and with what. It decides no verdict, and a new one knows all that it needs
 * from the objects and the store. `moment` is store time; `clockMs` is any clock that only runs forward.
 */
export class Relay {
  private readonly tracks = new Map<string, Track>();
  private readonly queue = new SignalQueue();
  /** Reviews and verdicts that are signalled and not yet written, with when each is given up on. */
  private readonly underWay = { reviews: new Map<string, number>(), verdicts: new Map<string, number>() };
  private massOverdue = false;
  /** Clusters that were overdue at the last scan, and had no verdict yet. */
  private unjudged = 0;
  private readonly remindersFromMs = { eviction: -Infinity, repair: -Infinity };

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
    this.consider(sightOf(member, moment), track, clockMs);
  }

  /** After a member's object has changed. `review` asks for a look even if nothing shows on it. */
  onObject(member: Member, moment: Moment, clockMs: number, review?: Review): void {
    const track = this.track(member, clockMs);
    track.askForReview(review);
    this.consider(sightOf(member, moment), track, clockMs);
  }

  onRemoved(name: string): void {
    this.tracks.delete(name);
    this.endLook(name);
    this.queue.put(name, 'enrolment');
  }

  /** Finds what the passing of time has made news: overdue beats, checkpoints, and objects that lag behind. */
  scan(moment: Moment, clockMs: number): void {
    const hearing = hearingAt(moment.pulse, moment.nowMs);
    const restless: Member[] = [];
    for (const member of this.members.values())
      if (!isCalm(member, moment.nowMs, hearing) || !this.resting(member, clockMs)) restless.push(member);

    // The rules are applied to at most 2,000 clusters a second, however many are down.
    const checkEveryMs = restless.length / 2;
    const { sights, unjudged } = this.survey(restless, checkEveryMs, moment, clockMs);
    this.unjudged = unjudged;
    this.massOverdue = trips(this.unjudged, this.members.size, this.options.brakeThreshold);

    for (const sight of sights) {
      const track = this.track(sight.member, clockMs);
      track.noteTime(clockMs);
      this.checkLag(sight, track, checkEveryMs, clockMs);
      this.consider(sight, track, clockMs);
    }
    for (const looks of Object.values(this.underWay))
      for (const [name, untilMs] of looks) if (clockMs >= untilMs) looks.delete(name);
  }

  /** The most urgent signal, built now. Each must be followed by `done`. */
  take(moment: Moment, clockMs: number): Outgoing | undefined {
    const { reviews, verdicts } = this.underWay;
    if (verdicts.size >= limits.verdictsInFlight) return undefined;
    for (;;) {
      const name = this.queue.take(reviews.size + verdicts.size < limits.enrolmentsInFlight);
      if (name === undefined) return undefined;
      const member = this.members.get(name);
      if (!member) return { cluster: name, signal: rosterSignal('gone'), start: false };
      const signal = this.build(sightOf(member, moment), this.track(member, clockMs), clockMs);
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
      track.failed(signal.name === 'heartbeat', clockMs);
      this.endLook(cluster);
    }
    this.consider(sightOf(member, moment), track, clockMs);
  }

  /** The members that need a closer look, and how many are overdue without a verdict. */
  private survey(
    restless: Member[],
    checkEveryMs: number,
    moment: Moment,
    clockMs: number,
  ): { sights: Sight[]; unjudged: number } {
    const sights: Sight[] = [];
    let unjudged = 0;
    for (const member of restless) {
      const silent = member.standing?.verdict === 'silent';
      // In a mass outage most of the fleet has nothing to say, or waits in a lane that it cannot be moved up from.
      if (silent && this.resting(member, clockMs)?.isDueForCheck(checkEveryMs, false, clockMs) === false) continue;
      const lane = this.queue.priorityOf(member.cluster.name);
      const sight = lane === 'overdue' || lane === 'recovery' ? undefined : sightOf(member, moment);
      if (sight) sights.push(sight);
      if (!silent && (sight?.overdue ?? lane === 'overdue')) unjudged += 1;
    }
    return { sights, unjudged };
  }

  private track(member: Member, clockMs: number): Track {
    const { name } = member.cluster;
    let track = this.tracks.get(name);
    if (!track?.isOf(member)) {
      track = new Track(member, bunched(clockMs + hashFraction(name) * this.periodMs(), this.periodMs()));
      this.tracks.set(name, track);
    }
    if (track.followStanding()) this.endLook(name);
    return track;
  }

  /** The member's track, if that owes its workflow nothing. */
  private resting(member: Member, clockMs: number): Track | undefined {
    const track = this.tracks.get(member.cluster.name);
    return track?.isOf(member) && track.isResting(clockMs) ? track : undefined;
  }

  private endLook(name: string): void {
    this.underWay.reviews.delete(name);
    this.underWay.verdicts.delete(name);
  }

  private hasBacklog(): boolean {
    return (
      Math.max(this.queue.urgent, this.unjudged) >= (this.options.backlog ?? limits.backlog) &&
      (this.options.mayLookLocally?.() ?? false)
    );
  }

  private periodMs(): number {
    return checkpointPeriodMs(this.options.checkpointInterval, this.members.size);
  }

  private checkLag(sight: Sight, track: Track, everyMs: number, clockMs: number): void {
    const { cluster, standing, drifted } = sight.member;
    // Such an object can lag only in its eviction. After a mass outage thousands do, and must not hold up repairs.
    const kind = sight.overdue && standing?.verdict === 'silent' && !drifted ? 'eviction' : 'repair';
    const mayRemind = clockMs >= this.remindersFromMs[kind];
    // One that waits in the queue needs no reminder, and in a mass outage that is most of the fleet.
    if (this.queue.has(cluster.name) || !track.isDueForCheck(everyMs, mayRemind, clockMs)) return;
    // Under the brake a look would only write why the eviction waits, so verdicts come first.
    const canWait = kind === 'eviction' && sight.evidence.brake !== undefined && this.hasBacklog();
    if (!track.hasLaggedTooLong(!canWait && lags(sight), clockMs) || !mayRemind) return;
    this.remindersFromMs[kind] =
      Math.max(this.remindersFromMs[kind], clockMs - 1_000) + 1_000 / limits.remindersPerSecond;
    track.remind(graceOf(sight), clockMs);
  }

  private consider(sight: Sight, track: Track, clockMs: number): void {
    const priority = this.priority(sight, track);
    track.noteOwed(priority !== undefined);
    if (clockMs < track.retryAtMs) return;
    if (priority === 'overdue' || (priority && !track.isInDebt(clockMs)))
      this.queue.put(sight.member.cluster.name, priority);
  }

  private priority(sight: Sight, track: Track): Priority | undefined {
    const { standing } = sight.member;
    const news = newsOf(sight, track.told, this.massOverdue);
    if (news === 'overdue') return 'overdue';
    if (news && standing) return news === 'resumed' || sight.beat?.healthy ? 'recovery' : 'change';
    if (!news && !track.reviewOwed()) return track.checkpointDue ? 'checkpoint' : undefined;
    const countingDown = standing?.notReadySinceMs !== undefined && standing.evictedAtMs === undefined;
    return countingDown ? 'change' : 'enrolment';
  }

  private build(sight: Sight, track: Track, clockMs: number): RelaySignal | undefined {
    const { member, evidence, beat } = sight;
    const news = newsOf(sight, track.told, this.massOverdue);
    const review = track.reviewOwed();
    const why = news ?? (track.checkpointDue ? 'checkpoint' : undefined);
    if (!why && !review) return undefined;

    track.sent(!news && !review, this.periodMs(), clockMs);
    const { name } = member.cluster;
    if (review) this.underWay.reviews.set(name, clockMs + reviewTimeoutMs(review));
    else if (news && changesVerdict(sight)) this.underWay.verdicts.set(name, clockMs + verdictTimeoutMs);
    const backlog = this.hasBacklog() || undefined;
    if (!why) return review && rosterSignal(review, backlog);

    track.told = toldBySignal(sight, track.told, news);
    const vouches = beat !== undefined && !track.told.overdue;
    return {
      name: 'heartbeat',
      payload: {
        version: 1,
        why,
        nowMs: evidence.nowMs,
        hearing: evidence.hearing,
        // As it was stored: the workflow checks its identity against its own standing.
        beat: beat && member.beat,
        vouchForMs: vouches ? vouchForMs(this.options.checkpointInterval, this.members.size, graceOf(sight)) : 0,
        revision: member.standing?.revision ?? 0,
        review,
        backlog,
      },
    };
  }
}

const rosterSignal = (why: Review, backlog?: true): RelaySignal => ({
  name: 'roster',
  payload: { version: 1, why, backlog },
});

const changesVerdict = ({ member: { standing, cluster }, evidence }: Sight): boolean =>
  judge(standing, cluster, evidence).verdict !== standing?.verdict;

/** An object that stays behind the evidence has drifted, or has lost its workflow or a signal. */
function lags({ member, evidence, beat, overdue }: Sight): boolean {
  const { standing, cluster, drifted, terms } = member;
  if (drifted || !standing) return true;
  // Most of a fleet is in this case, which spares it the rules on every scan.
  const unbound = beat?.clusterId !== undefined && standing.clusterId === undefined;
  if (!overdue && beat?.healthy && !unbound && standing.verdict === 'ready' && terms === standing.terms) return false;
  return judge(standing, cluster, evidence) !== standing;
}
