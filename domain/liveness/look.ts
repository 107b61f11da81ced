import { lacksAnswer } from '../eviction/witnesses.js';
import type { LookRequest, Purpose } from '../protocol/looks.js';
import { isSame } from './beat.js';
import { countedBeat, type Evidence, isOverdue, lastSignMs, type Observation, withKnownRun } from './evidence.js';
import { judge } from './judge.js';
import type { Cluster } from './policy.js';
import { latestStanding, type Standing, type Verdict } from './standing.js';
import { lastTransition, type Transition } from './transition.js';

/** The verdict that a look of this purpose may write. Undefined when it may write any. */
function intendedVerdict(purpose: Purpose, standing: Standing): Verdict | undefined {
  switch (purpose) {
    case 'markReady':
      return 'ready';
    case 'markUnhealthy':
      return 'unhealthy';
    case 'markUnknown':
      return 'silent';
    case 'requestEviction':
    case 'evict':
      return standing.verdict;
    default:
      return undefined;
  }
}

/**
 * Where the standing and the taint are two writes, an attempt may fail between them. That eviction has had no effect,
 * so it is taken back: the next attempt must pass the hold, the pause and the brake again.
 */
export function withoutHalfEviction(
  stored: Standing | undefined,
  known: Standing | undefined,
  shownState: string | undefined,
): Standing | undefined {
  if (stored?.evictedAtMs === undefined || shownState === 'evicted') return stored;
  if (known?.uid !== stored.uid || known.evictedAtMs !== undefined || known.revision >= stored.revision) return stored;
  return { ...known, revision: stored.revision + 1 };
}

/** A workflow that starts afresh does not retell a transition older than this. */
const retellWithinMs = 10 * 60_000;

export interface Decision {
  dropped: boolean;
  standing: Standing;
  evidence: Evidence;
  /** Those that the workflow does not know of: this look's, and one that an earlier attempt wrote before it failed. */
  transitions: Transition[];
}

/** What a look should leave on the object, given the standing that it found there and what it read from the store. */
export function decide(
  purpose: Purpose,
  request: LookRequest,
  cluster: Cluster,
  stored: Standing | undefined,
  read: Evidence,
): Decision {
  const known = latestStanding(cluster.uid, request.standing);
  // Of two copies with one revision, the object's has been edited.
  const found = latestStanding(cluster.uid, known, stored);
  const knownBeat = known && request.beat;
  const beat =
    read.beat && found ? withKnownRun(read.beat, knownBeat, found, cluster.policy) : (read.beat ?? knownBeat);
  // `mayBind` would refuse this id too, but not in a release, or for a rebind, that has no `rebound.lastBeat`.
  const misdated = beat && beat.atMs > read.nowMs && cluster.rebind !== undefined && found?.clusterId === undefined;
  const evidence: Evidence = {
    ...read,
    beat: misdated ? { ...beat, clusterId: undefined } : beat,
    countdown: request.countdown,
    answer: request.answer,
    permitUntilMs: purpose === 'evict' && request.permit?.uid === cluster.uid ? request.permit.untilMs : undefined,
  };

  // The reason may change in this very look, to one that a witness can overrule.
  if (request.asks && evidence.permitUntilMs !== undefined) {
    const unpermitted = judge(found, cluster, { ...evidence, permitUntilMs: undefined });
    if (lacksAnswer({ cluster, standing: unpermitted, evidence })) evidence.permitUntilMs = undefined;
  }

  const judged = judge(found, cluster, evidence);
  const dropped =
    found !== undefined &&
    judged.verdict !== found.verdict &&
    judged.verdict !== (intendedVerdict(purpose, found) ?? judged.verdict);
  const standing = dropped ? found : judged;

  const transitions: Transition[] = [];
  let toldAtMs = known?.change?.atMs;
  for (const step of [found, standing]) {
    const transition = step && lastTransition(step, cluster);
    if (!transition || transition.atMs === toldAtMs) continue;
    toldAtMs = transition.atMs;
    if (known || evidence.nowMs - transition.atMs < retellWithinMs) transitions.push(transition);
  }
  return { dropped, standing, evidence, transitions };
}

/** The relay vouches for a beat that a look finds on time, unless it has already called that one overdue. */
export function isVouchedAfterLook(
  request: Pick<LookRequest, 'beat' | 'vouched'>,
  { cluster, standing, evidence }: Observation,
): boolean {
  const beat = countedBeat(standing, evidence);
  if (!beat || (request.vouched === false && request.beat && isSame(beat, request.beat))) return false;
  const sinceMs = lastSignMs(beat, cluster.policy);
  return sinceMs <= evidence.nowMs && !isOverdue(sinceMs, standing, cluster.policy, evidence.nowMs);
}
