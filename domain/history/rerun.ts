import { lacksAnswer, stillAnswersUntilMs } from '../eviction/witnesses.js';
import type { Beat } from '../liveness/beat.js';
import type { Evidence } from '../liveness/evidence.js';
import { judge } from '../liveness/judge.js';
import { deadlines } from '../liveness/next.js';
import type { Cluster, Policy } from '../liveness/policy.js';
import { evictionDueMs, type Standing, whatChanged } from '../liveness/standing.js';
import { type Change, changesBetween, endOf, isEviction } from './changes.js';
import { inOutage, outageEvidence, type Replied, withLaterReplies } from './outage-evidence.js';
import { type Life, type Recorded, runStarts, type Stretch, stretchesOf } from './trace.js';

/** What a rerun had to suppose, because the history does not say. */
export type Supposition = 'permit' | 'witness' | 'hearing' | 'beats';

export interface Rerun {
  changes: Change[];
  supposed: Set<Supposition>;
}

/**
 * Runs one object's recorded evidence through the rules, with `settings` over its own. Each recorded look is judged
 * again. Between them it adds a look wherever these settings call for one and the recorded settings did not: where
 * both did, the hub was late or could not write, and would have been so with any settings.
 */
export function rerun(life: Life, settings: Partial<Policy>, endMs: number): Rerun {
  const [first, ...rest] = withLaterReplies(life.observations);
  if (!first) return { changes: [], supposed: new Set() };
  const hub = new OtherHub(first, stretchesOf(life.observations), settings);
  for (const observation of rest) hub.advanceTo(observation);
  hub.finish(life.goneAtMs ?? endMs, life.goneAtMs === undefined);
  return { changes: [...hub.changes, ...endOf(life)], supposed: hub.supposed };
}

const isGoverned = ({ wait }: Standing): boolean => wait === 'Paused' || wait === 'Braked' || wait === 'RateLimited';

const moves = (before: Standing, after: Standing): boolean =>
  ['verdict', 'eviction'].includes(whatChanged(before, after) ?? '');

const permitted = { paused: false, brake: undefined, permitUntilMs: Infinity } as const;
const permittedUnlessPaused = ({ paused = false }: Evidence): Partial<Evidence> => ({ ...permitted, paused });

class OtherHub {
  readonly changes: Change[];
  readonly supposed = new Set<Supposition>();
  private standing: Standing;
  private nowMs: number;
  private readonly runStart?: (beat: Beat) => number;

  constructor(
    private last: Replied,
    private readonly stretches: Stretch[],
    private readonly settings: Partial<Policy>,
  ) {
    const { gracePeriodMs } = settings;
    if (gracePeriodMs !== undefined) this.runStart = runStarts(stretches, gracePeriodMs);
    // What was decided before the history begins stays as it was.
    const otherGrace = gracePeriodMs !== undefined && gracePeriodMs !== last.cluster.policy.gracePeriodMs;
    this.standing = otherGrace ? { ...last.standing, gracePeriodMs, formerGrace: undefined } : last.standing;
    this.changes = changesBetween(undefined, last.standing);
    this.nowMs = last.evidence.nowMs;
  }

  advanceTo(next: Replied): void {
    const { evidence, standing, cluster } = next;
    // A look that wrote and then failed left its time in the standing, but not its evidence.
    for (const { atMs, to } of changesBetween(this.last.standing, standing)) {
      if (atMs >= evidence.nowMs) continue;
      this.passTime(atMs, next);
      const granted = isEviction({ to });
      const supposed = {
        ...this.evidenceAt(atMs, next),
        ...(granted && { ...permitted, ...outageEvidence(next, atMs) }),
      };
      this.take(this.judged(cluster, supposed));
      this.last = { ...this.last, standing: judge(this.last.standing, cluster, supposed) };
    }
    this.passTime(evidence.nowMs, next);

    if (next.use === 'judged') {
      const before = this.standing;
      const governor = isGoverned(standing) ? {} : permittedUnlessPaused(evidence);
      this.take(this.judged(cluster, { ...evidence, ...outageEvidence(next, evidence.nowMs), ...governor }));
      const recorded = evidence.permitUntilMs !== undefined;
      if (!recorded)
        this.supposeEviction(before, this.standing, { ...evidence, ...outageEvidence(next, evidence.nowMs) });
    }
    this.last = next;
    this.nowMs = evidence.nowMs;
  }

  /** Goes to the end of the history, and then on to whatever is still counting down. */
  finish(endMs: number, alive: boolean): void {
    this.passTime(endMs);
    if (!alive) return;
    const told = this.changes.length;
    const { standing } = this.last;
    if (standing.wait === 'RateLimited') this.last = { ...this.last, standing: { ...standing, wait: undefined } };
    for (let atMs: number | undefined = endMs; atMs !== undefined; atMs = this.nextMoment()) {
      this.nowMs = atMs;
      const judged = this.judged(this.last.cluster, this.evidenceAt(atMs));
      if (moves(this.standing, judged)) this.take(judged);
    }
    for (const change of this.changes.slice(told)) change.ahead = true;
  }

  private passTime(untilMs: number, next?: Recorded): void {
    for (
      let atMs: number | undefined = this.nowMs;
      atMs !== undefined && atMs < untilMs;
      atMs = this.nextMoment(next)
    ) {
      this.nowMs = atMs;
      const { cluster, standing: recorded } = this.last;
      const evidence = this.evidenceAt(atMs, next);
      const judged = this.judged(cluster, evidence);
      if (!moves(this.standing, judged) || moves(recorded, judge(recorded, cluster, evidence))) continue;

      this.supposeEviction(this.standing, judged, evidence);
      if (next && atMs < (next.evidence.hearing?.sinceMs ?? Infinity)) this.supposed.add('hearing');
      const verdict = judged.verdict !== this.standing.verdict && judged.verdict !== 'silent';
      if (verdict && this.stretchAt(atMs)?.beat.atMs !== atMs) this.supposed.add('beats');
      this.take(judged);
    }
    this.nowMs = Math.max(this.nowMs, untilMs);
  }

  /** The next time at which the evidence changes, or a countdown ends. */
  private nextMoment(next?: Recorded): number | undefined {
    const cluster = this.adjusted(this.last.cluster);
    const { policy, hold } = cluster;
    const evidence = this.withRun(this.evidenceAt(this.nowMs, next));
    const stretch = this.stretchAt(this.nowMs);
    const beating = stretch?.silent === false && (stretch.beat.healthy || !policy.illHealthIsSilence);
    const hearing = [evidence.hearing, next?.evidence.hearing].flatMap((each) => each?.sinceMs ?? []);

    const moments = [
      ...deadlines(this.standing, cluster, evidence)
        .filter(({ kind }) => kind !== 'hearing' && !(beating && (kind === 'grace' || kind === 'startUp')))
        .map(({ atMs }) => atMs),
      ...hearing.flatMap((sinceMs) => [sinceMs, sinceMs + policy.gracePeriodMs]),
      this.stretches.find(({ beat }) => beat.atMs > this.nowMs)?.beat.atMs,
      stretch?.silent ? stretch.beat.atMs + policy.gracePeriodMs : undefined,
      evictionDueMs(this.standing, policy),
      stillAnswersUntilMs(this.standing, cluster),
      evidence.incident?.approvedFromMs,
      hold && Math.min(hold.untilMs, (evictionDueMs(this.standing, policy) ?? Infinity) + policy.maxHoldMs),
      hold && (this.standing.heldSinceMs ?? Infinity) + policy.maxHoldMs,
    ].filter((atMs): atMs is number => atMs !== undefined && atMs > this.nowMs && Number.isFinite(atMs));
    return moments.length > 0 ? Math.min(...moments) : undefined;
  }

  private stretchAt(atMs: number): Stretch | undefined {
    return this.stretches.findLast(({ beat }) => beat.atMs <= atMs);
  }

  /** What a look at this time would have read, as far as the observations on either side of it tell. */
  private evidenceAt(nowMs: number, next?: Recorded): Evidence {
    const { evidence, standing, cluster } = this.last;
    const later = next?.evidence.hearing;
    const hearing = later && later.sinceMs <= nowMs ? later : evidence.hearing;
    const stretch = this.stretchAt(nowMs);
    const beat =
      stretch?.silent === false
        ? { ...stretch.beat, atMs: nowMs, seq: Math.max(stretch.beat.seq, hearing?.sinceSeq ?? 0) }
        : stretch?.beat;
    // In a backlog, an eviction can be due under the brake for minutes before a look records that.
    const unrecorded =
      evidence.brake && !standing.wait && nowMs >= (evictionDueMs(standing, cluster.policy) ?? Infinity);
    const governor =
      isGoverned(standing) || unrecorded
        ? { paused: evidence.paused, brake: evidence.brake }
        : permittedUnlessPaused(evidence);
    return {
      nowMs,
      hearing,
      beat,
      firstSeenMs: evidence.firstSeenMs,
      ...outageEvidence(this.last, nowMs),
      ...governor,
    };
  }

  private adjusted(cluster: Cluster): Cluster {
    return { ...cluster, policy: { ...cluster.policy, ...this.settings } };
  }

  private withRun(evidence: Evidence): Evidence {
    const { beat } = evidence;
    const same = this.settings.gracePeriodMs === this.last.cluster.policy.gracePeriodMs;
    return beat && this.runStart && !same ? { ...evidence, beat: { ...beat, sinceMs: this.runStart(beat) } } : evidence;
  }

  private judged(cluster: Cluster, evidence: Evidence): Standing {
    return judge(this.standing, this.adjusted(cluster), inOutage(this.withRun(evidence), this.standing));
  }

  private supposeEviction(before: Standing, after: Standing, evidence: Evidence): void {
    if (!evicts(before, after) || after.allowedBy === 'operator') return;
    this.supposed.add('permit');
    if (lacksAnswer({ cluster: this.adjusted(this.last.cluster), standing: before, evidence }))
      this.supposed.add('witness');
  }

  private take(standing: Standing): void {
    this.changes.push(...changesBetween(this.standing, standing));
    this.standing = standing;
  }
}

const evicts = (before: Standing, after: Standing): boolean => changesBetween(before, after).some(isEviction);
