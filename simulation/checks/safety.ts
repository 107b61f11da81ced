import type { Ref } from '../../clients/kubernetes/objects.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { isDown, isEvicted, longestGraceMs, neverEvicts, type Life, type TrueBeat, Violation } from '../truth.js';
import type { World } from '../world.js';
import { checkUnreachable } from './witnesses.js';

/** What must never happen. Checked at each write that lands. */

/** From a look's read to its write. What happened in that time cannot be held against it. */
const soundActMs = 1_000;
/** The same during trouble: a look may act on evidence two seconds old, and its write may be a second on the way. */
const troubledActMs = 3_000;
/** From a renewal to its beat in the store, while the hub is sound. A run of renewals may seem longer by as much. */
const bridgeLagMs = 1_000;
const mostLooksInTenSeconds = 40;
/** A workflow's own timer vouches for the eviction delay only this closely. */
const timerToleranceMs = 4_000;
const permitLifeMs = 10_000;

export function checkLook({ truth, time }: World, name: string): void {
  const record = truth.clusters.get(name);
  if (!record) return;
  record.looksAtMs = [...record.looksAtMs.filter((atMs) => time.nowMs - atMs < 10_000), time.nowMs];
  if (record.looksAtMs.length > mostLooksInTenSeconds) throw new Violation('spinning', name, 'it keeps looking');
}

/** No cluster here is ever being deleted: its object is there or has gone. */
export function checkDeletion({ resource, name }: Ref): void {
  if (resource.kind === 'Namespace') throw new Violation('namespace deleted', name, 'its cluster is not being deleted');
}

export function checkWrite(world: World, name: string): void {
  const { truth, time, counts } = world;
  const record = truth.clusters.get(name) as Life;
  const { standing, label } = world.clusters.shown(name);
  counts.writes += 1;
  world.note(() => `${name} is written: ${label}, ${JSON.stringify(standing)}`);
  const check = new Check(world, record);
  check.that(time.nowMs < truth.calmFromMs, 'needless write', 'the whole fleet is well');
  if (!standing) return;

  const { shown, restored } = record;
  check.that(standing.revision >= (shown?.revision ?? 0), 'stale write', 'an older standing replaced a newer one');
  if (restored) check.restore(standing, restored);
  const carriedOver = !shown && restored?.evicted === true && isEvicted(standing);
  if (!carriedOver && standing.verdict !== (shown?.verdict ?? 'waiting')) {
    check.verdict(standing);
    record.verdictAtMs = time.nowMs;
    counts.verdicts += 1;
  }
  noteOutage(world, record, standing);
  if (!carriedOver && isEvicted(standing) && !isEvicted(shown)) {
    const allowed = check.eviction(standing);
    Object.assign(record, { charged: !allowed, evictedAtMs: time.nowMs });
    counts.evictions += 1;
    if (allowed) counts[allowed] += 1;
    if (allowed !== 'ordered') truth.evictionsAtMs.push(time.nowMs);
  }
  record.shown = standing;
}

function noteOutage({ time: { nowMs }, truth, counts, restraint }: World, record: Life, standing: Standing): void {
  const { shown } = record;
  if (shown?.aliveBy) record.shownAliveAtMs = nowMs;
  if (shown?.incident && !standing.incident) record.shownInIncidentAtMs = nowMs;
  if (shown?.incident && standing.verdict === 'ready') restraint.noteReturn(shown.incident.id);
  if (shown?.wait === 'RateLimited' && standing.wait !== shown.wait && !isEvicted(standing)) truth.turnLostAtMs = nowMs;
  if (standing.wait === 'StillAnswers' && shown?.wait !== standing.wait) counts.keptByWitness += 1;
  if (!isEvicted(standing)) record.charged = false;
  if (!isDown(standing)) record.word = undefined;

  if (isDown(standing) && !neverEvicts(standing.reason)) record.downAtMs ??= nowMs;
  else Object.assign(record, { downAtMs: undefined, timedSinceMs: undefined, shownAliveAtMs: -Infinity });
}

class Check {
  private readonly nowMs: number;
  private readonly graceMs: number;
  private readonly actMs: number;
  private readonly viaLease: boolean;
  /** An outage or a jump of the store's clock that is shorter than this passes unnoticed. */
  private readonly unnoticedMs: number;
  /** The beats that may have been the last one when the look read the store. */
  private readonly lastBeats: TrueBeat[];

  constructor(
    private readonly world: World,
    private readonly record: Life,
  ) {
    const nowMs = (this.nowMs = world.time.nowMs);
    this.actMs = nowMs < world.truth.troubleUntilMs + troubledActMs ? troubledActMs : soundActMs;
    this.viaLease = world.truth.stockAgents.has(record.cluster.name);
    this.graceMs = record.cluster.policy.gracePeriodMs;
    this.unnoticedMs = longestGraceMs(record) / 4;
    this.lastBeats = record.beats.filter((_, index) => (record.beats[index + 1]?.atMs ?? nowMs) >= nowMs - this.actMs);
  }

  that(holds: boolean, invariant: string, detail: string): void {
    if (!holds) throw new Violation(invariant, this.record.cluster.name, detail);
  }

  verdict({ verdict, reason }: Standing): void {
    const { cluster, shown, acceptedAtMs } = this.record;
    const { policy } = cluster;
    this.that(cluster.accepted === (verdict !== 'waiting'), 'acceptance', `it was called ${verdict}`);
    if (verdict === 'ready')
      this.run(true, isDown(shown) && shown?.reason !== 'NeverHeard', policy.recoveryThresholdMs);
    if (verdict === 'unhealthy') this.run(false, shown?.verdict === 'ready', policy.failureThresholdMs);
    if (verdict !== 'silent') return;

    this.hearing(reason === 'NeverHeard' ? Math.min(policy.startupGracePeriodMs, this.graceMs) : this.graceMs);
    if (reason === 'NeverHeard') {
      this.that(this.hasPassed(policy.startupGracePeriodMs, acceptedAtMs), 'early verdict', 'in its start-up grace');
      return;
    }
    const signs = this.record.beats.filter(({ kind }) => kind !== 'ill' || !policy.illHealthIsSilence);
    // The silence must really have lasted G. A beat that ended it while the look was under way is no fault.
    const silences = [-Infinity, ...signs.map(({ atMs }) => atMs)]
      .map((fromMs, index) => ({ fromMs, untilMs: signs[index]?.atMs ?? this.nowMs }))
      .filter(({ untilMs }) => untilMs >= this.nowMs - this.actMs);
    const signMs = silences[0]?.fromMs ?? -Infinity;
    const detail = `called silent ${this.nowMs - signMs} ms after a beat`;
    const lasted = silences.some(({ fromMs, untilMs }) => this.hasPassed(this.graceMs + this.nowMs - untilMs, fromMs));
    this.that(lasted, 'early verdict', detail);

    const change = this.record.paceChange;
    // An agent that has gone on beating for a whole new grace period has sped up.
    if (!change?.quicker || signMs - change.atMs >= this.graceMs - this.actMs) return;
    const fromMs = Math.min(signMs, change.atMs);
    const waitedMs = this.nowMs - fromMs + this.world.truth.gainedMs(fromMs);
    this.that(waitedMs >= change.formerGraceMs || change.formerGraceMs < this.graceMs, 'early shorter grace', detail);
  }

  restore({ evictedAtMs, reason }: Standing, marks: NonNullable<Life['restored']>): void {
    const { cluster, lastMs, acceptedAtMs, editedAtMs } = this.record;
    this.that(!marks.heard || reason !== 'NeverHeard', 'restore forgotten', 'it had been heard');
    const mayLift =
      lastMs.good > this.record.evictedAtMs - this.actMs || !cluster.accepted || editedAtMs > acceptedAtMs;
    this.that(!marks.evicted || evictedAtMs !== undefined || mayLift, 'restore forgotten', 'it had been evicted');
  }

  /** Says what let it past the incidents and the budget, if anything did. */
  eviction(standing: Standing): 'ordered' | 'approved' | undefined {
    const { truth, clusters, restraint, setup } = this.world;
    const { cluster, word, downAtMs } = this.record;
    const { mode, evictionDelayMs } = cluster.policy;
    const ordered = word?.action === 'evict' && mode === 'enforce';
    this.that((standing.evictedAtMs !== undefined) === (mode === 'enforce'), 'mode', `evicted in mode ${mode}`);

    const alive = ({ kind, atMs }: TrueBeat): boolean =>
      (kind === 'good' || (kind === 'doubtful' && !ordered)) &&
      this.nowMs - atMs + truth.gainedMs(atMs, this.unnoticedMs) < this.graceMs;
    const lastBeatMs = this.lastBeats[0]?.atMs ?? Infinity;
    const wellOrInDoubt = lastBeatMs < this.nowMs - this.actMs && this.lastBeats.every(alive);
    this.that(!wellOrInDoubt, 'live cluster evicted', `${this.nowMs - lastBeatMs} ms after a beat`);
    this.hearing(this.graceMs);
    const paused = clusters.paused.on && this.nowMs - clusters.paused.fromMs > this.actMs;
    this.that(!paused, 'evicted while paused', 'the pause is set');
    if (ordered) return 'ordered';

    this.that(downAtMs !== undefined, 'evicted in doubt', `it is ${standing.verdict}, ${standing.reason}`);
    this.that(evictionDelayMs !== 'never', 'early eviction', 'its delay is never');
    this.delay(downAtMs as number, evictionDelayMs as number);
    this.hold(downAtMs as number);
    checkUnreachable(this.world, this.record, standing, this.actMs);
    this.rate(setup.evictionsPerMinute);
    if (word || (standing.allowedBy === 'incidentDelay' && restraint.mayBeSelfApproved())) return 'approved';
    restraint.checkEviction(this.record);
    return undefined;
  }

  private hasPassed(periodMs: number, sinceMs: number): boolean {
    return this.nowMs - sinceMs + this.world.truth.gainedMs(sinceMs, this.unnoticedMs) >= periodMs;
  }

  /** A verdict of good or ill health needs such a beat, and a whole threshold of them if the hub could follow them. */
  private run(healthy: boolean, needsThreshold: boolean, thresholdMs: number): void {
    const { editedAtMs, cluster } = this.record;
    // A rebind changes what the beats before it mean.
    if (
      cluster.rebind !== undefined &&
      this.lastBeats.some(({ atMs }) => atMs - editedAtMs < thresholdMs + this.graceMs)
    )
      return;
    const fitting = this.lastBeats.filter(({ kind }) => (kind === 'good') === healthy);
    const followed = this.nowMs - this.world.truth.troubleUntilMs > thresholdMs + 2 * longestGraceMs(this.record);
    if (!followed) return;
    this.that(fitting.length > 0, 'baseless verdict', `no ${healthy ? 'good' : 'bad'} beat`);
    const lagMs = this.viaLease ? bridgeLagMs : 0;
    const lasted = fitting.some(({ atMs, healthFromMs }) => atMs - healthFromMs + lagMs >= thresholdMs);
    const regraced = this.record.paceChange !== undefined;
    this.that(lasted || !needsThreshold || regraced, 'threshold', `its health had not held for ${thresholdMs} ms`);
  }

  private hearing(periodMs: number): void {
    const { truth } = this.world;
    for (const { fromMs, untilMs } of [...truth.outages, ...(this.viaLease ? truth.apiOutages : [])]) {
      // A step back of the store's clock hides as much of an outage.
      const noticeable = untilMs - fromMs - truth.lostMs(fromMs - this.unnoticedMs, untilMs + this.unnoticedMs);
      if (noticeable <= this.unnoticedMs || untilMs > this.nowMs - this.actMs) continue;
      this.that(this.hasPassed(periodMs, untilMs), 'deaf hub', `${this.nowMs - untilMs} ms after an outage`);
    }
  }

  private delay(downAtMs: number, delayMs: number): void {
    const { truth } = this.world;
    const gainedMs = truth.gainedMs(downAtMs - this.actMs);
    // Either clock may jump. Only a jump of the store's that no workflow was there to time may shorten the delay.
    const timedSinceMs = truth.temporalJumped ? Infinity : (this.record.timedSinceMs ?? Infinity);
    const timedMs = truth.gainedMs(timedSinceMs);
    const excusedMs = this.actMs + gainedMs - timedMs + Math.min(timedMs, timerToleranceMs);
    const tookMs = this.nowMs - downAtMs;
    this.that(tookMs + excusedMs >= delayMs, 'early eviction', `after ${tookMs} of ${delayMs} ms`);
  }

  private hold(downAtMs: number): void {
    const { truth, store } = this.world;
    const { cluster, holdAtMs } = this.record;
    if (!cluster.hold || store.nowMs + truth.lostMs(this.nowMs - this.actMs) >= cluster.hold.untilMs) return;
    const fromMs = Math.max(holdAtMs, downAtMs - this.actMs);
    const heldMs = this.nowMs - fromMs + truth.gainedMs(fromMs);
    this.that(heldMs >= cluster.policy.maxHoldMs, 'evicted while held', `after ${heldMs} ms of its hold`);
  }

  private rate(perMinute: number): void {
    const { truth } = this.world;
    const atOnce = Math.ceil(perMinute / 60) * (1 + truth.extraPermits);
    truth.evictionsAtMs.forEach((atMs, index) => {
      const count = truth.evictionsAtMs.length - index + 1;
      const windowMs =
        this.nowMs - atMs + permitLifeMs + this.actMs + truth.lostMs(-Infinity) + truth.gainedMs(-Infinity);
      this.that(count <= atOnce + (windowMs * perMinute) / 60_000, 'rate', `${count} in ${this.nowMs - atMs} ms`);
    });
  }
}
