import { isEvicted, longestGraceMs, longestRetryMs, type Life, Violation } from '../truth.js';
import type { World } from '../world.js';
import { mayAnswer, patienceEndsMs, questionMs } from './witnesses.js';

/** What must happen, and by when. Checked every two seconds. */

export const checkEveryMs = 2_000;
/** With a sound hub: one scan of the relay, a signal and a look. */
const promptMs = 2_500;
/** After trouble: late signals, a look's timeout and back-off, and the relay's slowest reminder. */
const healMs = 90_000;
/** For a change that hurries no look, such as the reason for a wait, to reach the object. */
const recordMs = 12_000;
/** A permit that was not used keeps its place in the budget for this long. */
const inFlightMs = 45_000;

export function checkProgress(world: World): void {
  const { time, truth, restraint } = world;
  restraint.follow();
  for (const record of truth.clusters.values()) {
    const { cluster, shown, downAtMs } = record;
    const counting = downAtMs !== undefined && !isEvicted(shown);
    if (counting && mayAnswer(world, record)) record.mayAnswerAtMs = time.nowMs;
    if (counting && restraint.keeps(record)) record.keptAtMs = time.nowMs;
    if (time.nowMs < truth.troubleUntilMs || !cluster.accepted) continue;
    checkVerdict(world, record);
    checkOrder(world, record);
    if (counting) checkEviction(world, record, downAtMs);
  }
}

/** The operator's word, unless the hub has since begun a new outage. */
const wordOf = ({ word, shown }: Life): Life['word'] => (word?.outageMs === shown?.downSinceMs ? word : undefined);

function checkOrder({ time, truth, clusters }: World, record: Life): void {
  const { cluster, shown, lastMs } = record;
  const word = wordOf(record);
  if (word?.action !== 'evict' || cluster.policy.mode !== 'enforce' || isEvicted(shown)) return;
  const afterGraceMs = Math.max(lastMs.good, truth.troubleUntilMs + healMs) + longestGraceMs(record);
  const lateMs = time.nowMs - Math.max(word.atMs, clusters.paused.untilMs, afterGraceMs);
  if (lateMs > recordMs + promptMs) throw new Violation('late eviction', cluster.name, `${lateMs} ms after the order`);
}

function checkVerdict({ time, truth }: World, record: Life): void {
  const { cluster, shown, beats, acceptedAtMs, editedAtMs, paceChange } = record;
  const { policy } = cluster;
  const graceMs = longestGraceMs(record);
  const last = beats.at(-1);
  const expect = (invariant: string, fromMs: number, waitMs: number): void => {
    const dueMs = Math.max(fromMs, editedAtMs, truth.troubleUntilMs + healMs) + waitMs;
    if (time.nowMs > dueMs + promptMs)
      throw new Violation(invariant, cluster.name, `still ${shown?.verdict} ${time.nowMs - dueMs} ms after it was due`);
  };

  const lifeless = last?.kind === 'ill' && policy.illHealthIsSilence;
  if (shown?.verdict !== 'silent') {
    const startingUp = (shown?.verdict ?? 'waiting') === 'waiting' || shown?.heard === false;
    const signMs = lifeless ? last.runFromMs : (last?.atMs ?? acceptedAtMs);
    const waitMs = startingUp ? Math.max(policy.startupGracePeriodMs, graceMs) + promptMs : graceMs;
    // A beat that is remembered from a lost stream can be placed only by its time, which a step back has made later.
    const misplacedMs = signMs < truth.streamMadeAtMs ? Math.min(truth.lostMs(signMs), 2 * graceMs) : 0;
    expect('late verdict', signMs, waitMs + misplacedMs);
  }
  if (!last || lifeless || time.nowMs - last.atMs >= policy.gracePeriodMs) return;
  if (shown?.verdict === (last.kind === 'good' ? 'ready' : 'unhealthy')) return;

  // A threshold is met by a beat, so the time that counts is that of the last one. A flapping sender is slowed down.
  const thresholdMs = last.kind === 'good' ? policy.recoveryThresholdMs : policy.failureThresholdMs;
  const fromMs = Math.max(last.runFromMs, editedAtMs, truth.troubleUntilMs + healMs);
  const beatsMs = 2.5 * (paceChange ? graceMs / 3 : policy.heartbeatIntervalMs);
  if (last.atMs - fromMs > thresholdMs + beatsMs)
    expect(last.kind === 'good' ? 'late recovery' : 'late failure', fromMs, thresholdMs + beatsMs);
}

/** A dead cluster is evicted, or shows a reason to wait that is true. */
function checkEviction({ time, truth, clusters, store, setup }: World, record: Life, downAtMs: number): void {
  const { cluster, shown, lastMs, editedAtMs, holdAtMs, mayAnswerAtMs, keptAtMs } = record;
  const { evictionDelayMs, maxHoldMs } = cluster.policy;
  if (evictionDelayMs === 'never') return;
  const graceMs = longestGraceMs(record);
  const healedMs = truth.troubleUntilMs + healMs;

  // A sign of life that the hub may have missed, or a clock that stepped, starts the delay again. No restart does.
  const aliveMs = Math.max(lastMs.good, lastMs.doubtful);
  const mayRestart = aliveMs > downAtMs - 1_000 || truth.storeJumps.length > 0 || truth.temporalJumped;
  const startMs = mayRestart ? Math.max(downAtMs, aliveMs + graceMs, healedMs) : downAtMs;
  // So does the end of an incident.
  const dueMs = Math.max(startMs, record.shownInIncidentAtMs) + evictionDelayMs;
  const unexplainedMs = time.nowMs - Math.max(dueMs, editedAtMs, healedMs);
  if (!shown?.wait && unexplainedMs > recordMs + promptMs)
    throw new Violation('unexplained wait', cluster.name, `its eviction has been due for ${unexplainedMs} ms`);

  const holdEndMs = cluster.hold ? cluster.hold.untilMs - store.offsetMs : -Infinity;
  // One grace period until the next question, and one after it.
  const answersMs =
    mayAnswerAtMs < downAtMs ? -Infinity : Math.max(mayAnswerAtMs, healedMs) + 2 * (graceMs + questionMs);
  // Ill health from before an outage is stale. The hub measures that outage by the store's clock, jumps and all.
  const jumpsMs = truth.storeJumps.map(({ atMs }) => atMs + longestRetryMs + healMs);
  const retriedByMs = Math.max(record.retriedByMs, truth.retriedByMs + healMs, ...jumpsMs);
  const staleMs = Math.min(retriedByMs + cluster.policy.recoveryThresholdMs, lastMs.ill) + graceMs;
  const freeMs = Math.max(
    truth.stockAgents.has(cluster.name) ? staleMs + cluster.policy.heartbeatIntervalMs : -Infinity,
    dueMs,
    editedAtMs,
    aliveMs + 2 * graceMs,
    healedMs + truth.longestGraceMs(),
    Math.min(holdEndMs, Math.max(dueMs, holdAtMs, editedAtMs, healedMs) + maxHoldMs),
    clusters.paused.untilMs,
    Math.min(answersMs, patienceEndsMs(record, dueMs - evictionDelayMs)),
    Math.min(keptAtMs, wordOf(record)?.atMs ?? Infinity) + recordMs,
    truth.evictionsAtMs.at(-1) ?? -Infinity,
    truth.turnLostAtMs + inFlightMs,
  );
  const turnMs = 2 * Math.max(1_000, 60_000 / setup.evictionsPerMinute) + 10_000 + questionMs;
  if (time.nowMs > freeMs + turnMs + promptMs)
    throw new Violation('late eviction', cluster.name, `nothing has stood in its way for ${time.nowMs - freeMs} ms`);

  // The alert for a cluster that still answers rests on `aliveBy`.
  const hiddenMs = time.nowMs - Math.max(record.shownAliveAtMs, healedMs) - graceMs;
  if (shown?.wait === 'StillAnswers' && !shown.aliveBy && hiddenMs > recordMs + promptMs)
    throw new Violation('unexplained wait', cluster.name, 'it shows no witness');
}
