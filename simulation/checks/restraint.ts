import type { Incidents } from '../../domain/eviction/incident.js';
import type { Pulse } from '../../domain/relay/pulse.js';
import type { Stage } from '../stage.js';
import { isDown, isEvicted, type Life, longestGraceMs, Violation } from '../truth.js';

/** Checks the hub's incidents, by bracketing them between the clusters that are surely down and those that may seem so. */

const fewest = 3;
const togetherShare = 0.25;
const budgetShare = 0.2;
const dayMs = 86_400_000;
/** For the hub to count what the store shows, and to say so in a pulse. */
const noticeMs = 5_000;

/** Clusters that surely went down from a common cause. The hub's incident may have more, so it closes no sooner. */
interface CommonCause {
  left: Set<Life>;
  fewSinceMs?: number;
}

export class Restraint {
  private causes: CommonCause[] = [];
  /** Pulses have come on time since then, from one replica and in one stream. */
  private steady = { sinceMs: 0, atMs: 0, holder: '', epoch: 0 };
  private mayTripAtMs = -Infinity;
  private manyDownAtMs = -Infinity;
  private returnAtMs = -Infinity;
  /** What the last stored pulse says, and when each incident was first in one. */
  private open: Incidents['open'] = [];
  private readonly openedAtMs = new Map<string, number>();
  /** When each had its first return. */
  private readonly returns = new Map<string, number>();

  constructor(private readonly world: Stage) {}

  /** Once the fleet is well again. */
  checkClosed(): void {
    if (this.open[0]) throw new Violation('lasting incident', this.open[0].id, 'the whole fleet is well');
    this.openedAtMs.clear();
    this.returns.clear();
    this.causes = [];
  }

  checkPulse({ incidents, holder, epoch }: Pulse): void {
    const { time, truth, counts } = this.world;
    const { steady } = this;
    const unbroken = holder === steady.holder && epoch === steady.epoch && time.nowMs - steady.atMs < 2_500;
    this.steady = { sinceMs: unbroken ? steady.sinceMs : time.nowMs, atMs: time.nowMs, holder, epoch };
    // Only the standings outlast the stream.
    if (epoch !== steady.epoch)
      for (const { left } of this.causes) for (const life of left) if (!life.shown?.incident) left.delete(life);

    this.open = incidents?.open ?? [];
    for (const { id } of this.open) {
      if (this.openedAtMs.has(id)) continue;
      this.openedAtMs.set(id, time.nowMs);
      counts.opened += 1;
      this.follow();
      const troubled = time.nowMs - truth.troubleUntilMs < 2 * truth.longestGraceMs();
      if (!troubled && time.nowMs - this.mayTripAtMs > 2 * noticeMs)
        throw new Violation('baseless incident', id, 'too few clusters are down');
    }
  }

  /** A cluster that the hub showed in this incident is Ready again. */
  noteReturn(id: string): void {
    this.returnAtMs = this.world.time.nowMs;
    if (!this.returns.has(id)) this.returns.set(id, this.returnAtMs);
  }

  follow(): void {
    const { time, truth, setup } = this.world;
    if (setup.brakeThreshold === 'off') return;
    const fleet = [...truth.clusters.values()];
    if (this.mayTrip(fleet, setup.brakeThreshold)) this.mayTripAtMs = time.nowMs;

    for (const cause of this.causes) {
      for (const life of cause.left) if (!this.isSurelyDown(life) || isEvicted(life.shown)) cause.left.delete(life);
      if (cause.left.size < fewest) cause.fewSinceMs ??= time.nowMs;
    }
    this.causes = this.causes.filter(({ left }) => left.size > 0);
    for (const tripped of this.surelyTripped(fleet, setup.brakeThreshold)) {
      const left = tripped.filter(({ shown }) => !isEvicted(shown));
      const known = this.causes.some((cause) => left.every((life) => cause.left.has(life)));
      if (!known) this.causes.push({ left: new Set(left) });
    }
  }

  /** Whether `incidentDelay` may have approved some incident by now. */
  mayBeSelfApproved(): boolean {
    const { time, truth, setup } = this.world;
    const delayMs = setup.incidents?.incidentDelay ?? 'never';
    const firstMs = Math.min(...this.openedAtMs.values()) - noticeMs;
    return delayMs !== 'never' && time.nowMs - firstMs + truth.gainedMs(firstMs) >= delayMs;
  }

  /** For an eviction that nobody has approved. */
  checkEviction(life: Life): void {
    const { time, truth, setup } = this.world;
    if (setup.brakeThreshold === 'off') return;
    const { name, policy } = life.cluster;
    this.follow();
    const named = life.shown?.incident?.id;
    if (this.open.some(({ id }) => id === named)) throw new Violation('evicted from an incident', name, `${named}`);
    for (const { left, fewSinceMs = time.nowMs } of this.causes) {
      const waitedMs = time.nowMs - fewSinceMs + truth.gainedMs(fewSinceMs - noticeMs) + noticeMs;
      if (left.has(life) && (left.size >= fewest || waitedMs < Number(policy.evictionDelayMs)))
        throw new Violation('evicted from an incident', name, `it went down with others, and ${left.size} are left`);
    }

    const spent = [...truth.clusters.values()].filter((each) => each.charged && each.lastMs.good < each.evictedAtMs);
    const allowed = Math.max(fewest, Math.ceil(setup.clusters * budgetShare - 1e-9));
    if (spent.length >= allowed && truth.gainedMs(-Infinity) < dayMs / 2)
      throw new Violation('over budget', name, `${spent.length} of ${allowed} were evicted already`);
  }

  /** Whether the cluster has reason to wait: it shows an open incident, which is announced and so raises the alert. */
  keeps({ shown }: Life): boolean {
    const { time, truth, setup } = this.world;
    const incident = this.open.find(({ id }) => id === shown?.incident?.id);
    if (!incident?.announced) return false;
    const delayMs = setup.incidents?.incidentDelay ?? 'never';
    const openedAtMs = Math.max(this.openedAtMs.get(incident.id) ?? 0, truth.troubleUntilMs);
    if (delayMs !== 'never' && time.nowMs > openedAtMs + delayMs) return false;

    // A return that falls in the hub's trouble may go unseen, and then only a person ends the incident.
    const returnSeen = (this.returns.get(incident.id) ?? -Infinity) > truth.troubleUntilMs + 2 * truth.longestGraceMs();
    const quietSinceMs = Math.max(this.mayTripAtMs, this.manyDownAtMs, this.returnAtMs);
    return !returnSeen || time.nowMs - quietSinceMs < setup.defaults.gracePeriodMs + noticeMs;
  }

  private isSurelyDown(life: Life): boolean {
    const { time, truth } = this.world;
    const { cluster, shown, lastMs, acceptedAtMs, editedAtMs } = life;
    const wellAtMs = Math.max(lastMs.good, acceptedAtMs, cluster.rebind ? editedAtMs : 0);
    return (
      truth.clusters.get(cluster.name) === life &&
      isDown(shown) &&
      isCounted(life) &&
      time.nowMs - wellAtMs >= longestGraceMs(life)
    );
  }

  /** Since when the hub has surely been counting what the store and the objects show. */
  private countingSinceMs(): number {
    const { time, truth } = this.world;
    const { sinceMs, atMs } = this.steady;
    if (time.nowMs - atMs > 2_500) return Infinity;
    return Math.max(sinceMs, truth.staleViewUntilMs, truth.storeJumps.at(-1)?.atMs ?? 0);
  }

  private surelyTripped(fleet: Life[], threshold: number): Life[][] {
    const { time, setup } = this.world;
    const sinceMs = this.countingSinceMs();
    if (time.nowMs < sinceMs + noticeMs) return [];
    const isSettled = (life: Life): boolean => time.nowMs - Math.max(life.editedAtMs, life.verdictAtMs) > noticeMs;
    const down = fleet.filter(
      (life) =>
        this.isSurelyDown(life) && isSettled(life) && !mayBeExempt(life) && (life.charged || !isEvicted(life.shown)),
    );
    if (down.length < fewest) return down.length === 2 && setup.clusters === 2 ? [down] : [];

    // An object that was just deleted may still be in a replica's roster.
    const deleted = setup.clusters - fleet.length;
    const isShare = (some: Life[], of: number, share: number): boolean =>
      some.length >= fewest && some.length / of >= share;
    const groups = [...new Set(down.map(({ cluster }) => cluster.group))].flatMap((group) => {
      const inGroup = (life: Life): boolean => life.cluster.group === group;
      return isShare(down.filter(inGroup), fleet.filter(inGroup).length + deleted, threshold)
        ? [down.filter(inGroup)]
        : [];
    });
    const dated = down.filter((life) => wentDownMs(life) > sinceMs);
    const together = dated
      .map((first) =>
        dated.filter((life) => isWithin(wentDownMs(life) - wentDownMs(first), setup.defaults.gracePeriodMs - 2_000)),
      )
      .filter((some) => isShare(some, setup.clusters, togetherShare));
    return [...(isShare(down, setup.clusters, threshold) ? [down] : []), ...groups, ...together];
  }

  private mayTrip(fleet: Life[], threshold: number): boolean {
    const { time } = this.world;
    const down = fleet.filter((life) => maySeemDown(life, time.nowMs));
    if (down.length < 2) return false;
    if (down.length >= fewest) this.manyDownAtMs = time.nowMs;
    const counted = fleet.filter(
      (life) =>
        isCounted(life) && !mayBeExempt(life) && !isEvicted(life.shown) && time.nowMs - life.editedAtMs > noticeMs,
    );
    const isShare = (some: Life[], of: Life[], share: number): boolean =>
      some.length >= fewest && some.length / of.length >= share;
    const tripsGroup = ({ cluster: { group } }: Life): boolean => {
      const inGroup = (life: Life): boolean => life.cluster.group === group;
      return isShare(down.filter(inGroup), counted.filter(inGroup), threshold);
    };
    const evicted = down.filter(({ shown }) => isEvicted(shown));
    return (
      counted.length <= 2 ||
      evicted.length >= fewest ||
      isShare(down, counted, Math.min(threshold, togetherShare)) ||
      down.some(tripsGroup)
    );
  }
}

const isWithin = (ms: number, mostMs: number): boolean => ms >= 0 && ms <= mostMs;

const isCounted = ({ cluster, shown }: Life): boolean =>
  cluster.accepted && shown?.heard === true && shown.verdict !== 'waiting';

const mayBeExempt = ({ cluster }: Life): boolean =>
  cluster.hold !== undefined || cluster.policy.evictionDelayMs === 'never';

/** Its last beat, or the first of its ill health. NaN where it went down in more than one step. */
function wentDownMs({ beats, lastMs, cluster }: Life): number {
  const last = beats.at(-1);
  if (!last || last.kind === 'good') return last?.atMs ?? NaN;
  return last.runFromMs - lastMs.good <= 1.25 * cluster.policy.heartbeatIntervalMs && lastMs.doubtful < lastMs.good
    ? last.runFromMs
    : NaN;
}

function maySeemDown(life: Life, nowMs: number): boolean {
  const { cluster, shown, lastMs } = life;
  return (
    nowMs - lastMs.good >= cluster.policy.gracePeriodMs / 2 - 2_000 ||
    nowMs - Math.max(lastMs.ill, lastMs.doubtful) < longestGraceMs(life) ||
    isDown(shown) ||
    shown?.incident !== undefined
  );
}
