import { isFresh } from '../liveness/evidence.js';
import { graceMs } from '../liveness/standing.js';
import { limits } from '../protocol/limits.js';
import { isCalm } from '../relay/calm.js';
import { beatOf, evidenceOf, isOverdue, type Member, type Moment } from '../relay/fleet.js';
import { type Brakes, hearingAt, pulsePeriodMs } from '../relay/pulse.js';

export type BrakeThreshold = number | 'off';

const fewestClusters = 3;
const forgetEvictedAfterMs = 24 * 3_600_000;

export const trips = (down: number, counted: number, threshold: BrakeThreshold): boolean =>
  threshold !== 'off' && down >= fewestClusters && down / counted >= threshold;

interface Tally {
  counted: number;
  down: number;
  /** The longest grace period among those that are down. */
  graceMs: number;
}

/** Whether the store shows this member to be down. Undefined for one that the brake does not count. */
function isDown(member: Member, moment: Moment): boolean | undefined {
  const { cluster, standing } = member;
  const evidence = evidenceOf(member, moment);
  const beat = beatOf(member, evidence);
  if (!cluster.accepted || cluster.deleting || (!beat && !standing?.heard)) return undefined;
  if (moment.nowMs - (standing?.evictedAtMs ?? Infinity) > forgetEvictedAfterMs) return undefined;

  // Overdue is enough: waiting for the verdicts would let running countdowns end in the first part of an outage.
  if (isOverdue(member, beat, evidence) || beat?.healthy === false) return true;
  const wasDown = standing?.verdict === 'silent' || standing?.verdict === 'unhealthy';
  return wasDown && !(beat && isFresh(beat, cluster.policy, graceMs(standing, cluster.policy, moment.nowMs), evidence));
}

/** The brakes for the next pulse. One that trips stays on for a grace period after the last pulse that saw it trip. */
export function nextBrakes(members: Iterable<Member>, moment: Moment, threshold: BrakeThreshold): Brakes {
  const { nowMs, pulse } = moment;
  const fleet: Tally = { counted: 0, down: 0, graceMs: 0 };
  const groups = new Map<string, Tally>();
  const hearing = hearingAt(pulse, nowMs);
  const braking = pulse !== undefined && (pulse.brakes.fleetUntilMs !== undefined || pulse.brakes.groups.length > 0);
  let longestGraceMs = 0;

  for (const member of members) {
    const down = isCalm(member, nowMs, hearing) ? false : isDown(member, moment);
    const grace = down || braking ? graceMs(member.standing, member.cluster.policy, nowMs) : 0;
    longestGraceMs = Math.max(longestGraceMs, grace);
    if (down === undefined) continue;
    count(fleet, down, grace);
    const { group } = member.cluster;
    if (group === undefined) continue;
    if (!groups.has(group)) groups.set(group, { counted: 0, down: 0, graceMs: 0 });
    count(groups.get(group) as Tally, down, grace);
  }

  const until = (tally: Tally | undefined, formerMs: number | undefined): number | undefined => {
    if (tally && trips(tally.down, tally.counted, threshold)) return nowMs + tally.graceMs + pulsePeriodMs;
    // The cap matters only after the store's clock has stepped back.
    return formerMs !== undefined && formerMs > nowMs
      ? Math.min(formerMs, nowMs + longestGraceMs + pulsePeriodMs)
      : undefined;
  };
  const former = new Map(pulse?.brakes.groups.map(({ name, untilMs }) => [name, untilMs]));
  const braked = [...new Set([...groups.keys(), ...former.keys()])].flatMap((name) => {
    const untilMs = until(groups.get(name), former.get(name));
    return untilMs === undefined ? [] : [{ name, untilMs }];
  });
  const fleetUntilMs = until(fleet, pulse?.brakes.fleetUntilMs);
  if (braked.length <= limits.brakedGroups) return { fleetUntilMs, groups: braked };
  return { fleetUntilMs: Math.max(fleetUntilMs ?? 0, ...braked.map(({ untilMs }) => untilMs)), groups: [] };
}

function count(tally: Tally, down: boolean, grace: number): void {
  tally.counted += 1;
  if (!down) return;
  tally.down += 1;
  tally.graceMs = Math.max(tally.graceMs, grace);
}
