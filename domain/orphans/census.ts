import { type BrakeThreshold, tripsFleet } from '../eviction/brake.js';

/** The orphans' brake, as the active replica last worked it out. Times are store time. */
export interface Census {
  version: 1;
  atMs: number;
  /** Clusters with orphans, those that may have some, and all that the brake counts. */
  affected: number;
  doubtful: number;
  counted: number;
  brakedUntilMs?: number;
  /** It would trip if the doubtful clusters had orphans. */
  unsure: boolean;
}

export interface Counted {
  /** Undefined until its agent has reported. */
  hasOrphans?: boolean;
  hasWorks: boolean;
  /** How long this replica has been waiting for that report, and how long it may take. */
  askedForMs: number;
  patienceMs: number;
  graceMs: number;
}

/**
 * A cluster that has not reported may have orphans. That doubt ends with time, since it may run no agent, but not
 * while the hub has no work for it: that is how every cluster of an empty restored hub looks.
 */
const isDoubtful = ({ hasOrphans, hasWorks, askedForMs, patienceMs }: Counted): boolean =>
  hasOrphans === undefined && (!hasWorks || askedForMs < patienceMs);

/** A brake that trips stays on for a grace period, so that a restore which is under way can finish. */
export function takeCensus(
  clusters: Counted[],
  former: Census | undefined,
  threshold: BrakeThreshold,
  nowMs: number,
): Census {
  const affected = clusters.filter(({ hasOrphans }) => hasOrphans);
  const doubtful = clusters.filter(isDoubtful).length;
  const counted = clusters.filter(({ hasOrphans }) => hasOrphans !== undefined).length + doubtful;
  // Counted from the former census, in case the store's clock has stepped back since.
  const leftMs = former?.brakedUntilMs === undefined ? 0 : former.brakedUntilMs - Math.max(nowMs, former.atMs);
  const forMs = tripsFleet(affected.length, counted, threshold)
    ? affected.reduce((longest, { graceMs }) => Math.max(longest, graceMs), 0)
    : leftMs;
  return {
    version: 1,
    atMs: nowMs,
    affected: affected.length,
    doubtful,
    counted,
    brakedUntilMs: forMs > 0 && threshold !== 'off' ? nowMs + forMs : undefined,
    unsure: tripsFleet(affected.length + doubtful, counted, threshold),
  };
}

export const isBraked = (census: Census | undefined): boolean => census?.brakedUntilMs !== undefined;
