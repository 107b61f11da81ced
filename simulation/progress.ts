import { isDown, isEvicted, longestGraceMs, type Life, Violation } from './truth.js';
import type { World } from './world.js';

/** What must happen, and by when. Checked every two seconds. */

export const checkEveryMs = 2_000;
/** With a sound hub: one scan of the relay, a signal and a look. */
const promptMs = 2_500;
/** After trouble: late signals, a look's timeout and back-off, and the relay's slowest reminder. */
const healMs = 90_000;

export function checkProgress(world: World): void {
  noteBrakes(world);
  if (world.time.nowMs < world.truth.troubleUntilMs) return;
  for (const record of world.truth.clusters.values()) {
    if (!record.cluster.accepted) continue;
    checkVerdict(world, record);
    if (record.downAtMs !== undefined && !isEvicted(record.shown)) checkEviction(world, record, record.downAtMs);
  }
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

function checkEviction({ time, truth, clusters, store, setup }: World, record: Life, downAtMs: number): void {
  const { cluster, lastMs, editedAtMs, holdAtMs } = record;
  const { evictionDelayMs, maxHoldMs } = cluster.policy;
  if (evictionDelayMs === 'never') return;
  const graceMs = longestGraceMs(record);
  const healedMs = truth.troubleUntilMs + healMs;

  // A sign of life that the hub may have missed, or a clock that stepped, starts the delay again. No restart does.
  const aliveMs = Math.max(lastMs.good, lastMs.doubtful);
  const mayRestart = aliveMs > downAtMs - 1_000 || truth.storeJumps.length > 0 || truth.temporalJumped;
  const dueMs = (mayRestart ? Math.max(downAtMs, aliveMs + graceMs, healedMs) : downAtMs) + evictionDelayMs;
  const holdEndMs = cluster.hold ? cluster.hold.untilMs - store.offsetMs : -Infinity;
  const brakedMs = Math.max(...['', cluster.group ?? ''].map((scope) => truth.maybeBrakedAtMs.get(scope) ?? -Infinity));
  const fleetGraceMs = Math.max(...[...truth.clusters.values()].map(longestGraceMs));
  const freeMs = Math.max(
    dueMs,
    editedAtMs,
    aliveMs + 2 * graceMs,
    healedMs + fleetGraceMs,
    Math.min(holdEndMs, Math.max(dueMs, holdAtMs, editedAtMs, healedMs) + maxHoldMs),
    clusters.paused.untilMs,
    brakedMs + fleetGraceMs + 2 * checkEveryMs,
    truth.evictionsAtMs.at(-1) ?? -Infinity,
  );
  // One permit may just have gone to a cluster that then recovered, or was held.
  const turnMs = 2 * Math.max(1_000, 60_000 / setup.evictionsPerMinute) + 10_000;
  if (time.nowMs > freeMs + turnMs + promptMs)
    throw new Violation('late eviction', cluster.name, `nothing has stood in its way for ${time.nowMs - freeMs} ms`);
}

/** Brackets the brake between the share that is surely down and the share that a hub could take to be. */
function noteBrakes({ time, truth, setup }: World): void {
  const { nowMs } = time;
  const { brakeThreshold } = setup;
  if (brakeThreshold === 'off') return;
  const tallies = new Map<string, { all: number; settled: number; surely: number; maybe: number }>();
  for (const record of truth.clusters.values()) {
    const { cluster, shown, lastMs, acceptedAtMs } = record;
    const graceMs = longestGraceMs(record);
    const settled = cluster.accepted && shown?.heard === true && shown.verdict !== 'waiting';
    const unwellMs = nowMs - Math.max(lastMs.good, acceptedAtMs, cluster.rebind ? record.editedAtMs : 0);
    const surely = settled && unwellMs >= graceMs && (isDown(shown) || nowMs - truth.troubleUntilMs >= graceMs + 5_000);
    const maybe =
      nowMs - lastMs.good >= cluster.policy.gracePeriodMs / 2 - checkEveryMs ||
      nowMs - Math.max(lastMs.ill, lastMs.doubtful) < graceMs ||
      isDown(shown);
    for (const scope of ['', cluster.group ?? '']) {
      const tally = tallies.get(scope) ?? { all: 0, settled: 0, surely: 0, maybe: 0 };
      tallies.set(scope, tally);
      tally.all += 1;
      tally.settled += Number(settled);
      tally.surely += Number(surely);
      tally.maybe += Number(maybe);
    }
  }
  for (const [scope, { all, settled, surely, maybe }] of tallies) {
    // An object that was just deleted may still be in a replica's roster.
    const counted = all + setup.clusters - truth.clusters.size;
    if (surely >= 3 && surely / counted >= brakeThreshold) truth.surelyBrakedAtMs.set(scope, nowMs);
    if (maybe >= 3 && maybe / settled >= brakeThreshold) truth.maybeBrakedAtMs.set(scope, nowMs);
  }
}
