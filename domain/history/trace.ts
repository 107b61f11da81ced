import { type Beat, isLater, isSame } from '../liveness/beat.js';
import { isOverdue, type Observation } from '../liveness/evidence.js';
import type { LookReport } from '../protocol/looks.js';
import type { Stepped } from './retrace.js';

/** One moment at which the history shows the evidence on a cluster, with what the hub had decided once it had acted on that. */
export interface Recorded extends Observation {
  /** `judged`: a look applied the rules to this evidence. `seen`: a signal, or a look that was dropped. */
  use: 'judged' | 'seen';
}

/** The observations of one object, from when the history first shows it until it went or the history ends. */
export interface Life {
  observations: Recorded[];
  goneAtMs?: number;
}

export function livesOf(steps: Stepped[]): Life[] {
  const lives: Life[] = [];
  for (const { entry, after, atMs } of steps) {
    const life = lives.at(-1);
    const { known } = after;
    if (after.gone && life) life.goneAtMs ??= atMs;
    if (!known) continue;

    const report = entry.kind === 'looked' ? (entry.result as LookReport) : undefined;
    const news = entry.kind === 'signal' && entry.signal.name === 'heartbeat';
    if (!report && !news && life) continue;
    const { cluster, standing, evidence } = report ?? known;
    const use = report && report.outcome !== 'dropped' ? 'judged' : 'seen';
    const observation: Recorded = { cluster, standing, evidence, use };

    if (life?.observations[0]?.cluster.uid === cluster.uid) life.observations.push(observation);
    else {
      if (life) life.goneAtMs ??= atMs;
      lives.push({ observations: [observation] });
    }
  }
  return lives;
}

/** Whether the last beat is known to have been followed by silence. */
export const endsInSilence = ({ cluster, standing, evidence: { beat, nowMs } }: Observation): boolean =>
  beat !== undefined && isOverdue(beat.atMs, standing, cluster.policy, nowMs);

/** A recorded beat, and what followed it up to the next. */
export interface Stretch {
  beat: Beat;
  /** True when the beat was seen overdue. Otherwise the relay vouched that more like it kept coming. */
  silent: boolean;
}

/** Every beat that the history proves, in order. */
export function stretchesOf(observations: Recorded[]): Stretch[] {
  const stretches: Stretch[] = [];
  for (const observation of observations) {
    const { beat } = observation.evidence;
    if (!beat) continue;
    let last = stretches.at(-1);
    if (last && !isSame(beat, last.beat) && !isLater(beat, last.beat)) continue;
    if (!last || !isSame(beat, last.beat)) {
      // The first beat of a run is known by its time, even when only a later one was signalled.
      if (last && beat.sinceMs > last.beat.atMs && beat.sinceMs < beat.atMs)
        stretches.push({ beat: { ...beat, atMs: beat.sinceMs }, silent: false });
      stretches.push((last = { beat, silent: false }));
    }
    last.silent ||= endsInSilence(observation);
  }
  return stretches;
}

/**
 * A silence of one grace period ends a run of good or ill health, so another grace period moves the start of some
 * runs. Gives the start of each beat's run as it would have been.
 */
export function runStarts(stretches: Stretch[], gracePeriodMs: number): (beat: Beat) => number {
  const moves: { fromMs: number; recordedMs: number; sinceMs: number }[] = [];
  const startOf = (beat: Beat): number =>
    moves.findLast((move) => move.recordedMs === beat.sinceMs && move.fromMs <= beat.atMs)?.sinceMs ?? beat.sinceMs;

  for (const [at, { beat, silent }] of stretches.entries()) {
    const next = stretches[at + 1]?.beat;
    if (!silent || next?.healthy !== beat.healthy) continue;
    const broken = next.atMs - beat.atMs >= gracePeriodMs;
    moves.push({ fromMs: next.atMs, recordedMs: next.sinceMs, sinceMs: broken ? next.atMs : startOf(beat) });
  }
  return startOf;
}
