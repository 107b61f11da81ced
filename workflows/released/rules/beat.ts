export const reasons = {
  received: 'HeartbeatReceived',
  unhealthy: 'ClusterUnhealthy',
  stopped: 'HeartbeatStopped',
  neverHeard: 'NeverHeard',
  malformed: 'MalformedHeartbeat',
  conflict: 'IdentityConflict',
} as const;

/** What a sender said, cleaned. */
export interface Report {
  healthy: boolean;
  reason?: string;
  message?: string;
  clusterId?: string;
  agentVersion?: string;
  /** By the agent's clock, so only ever shown. */
  sentAtMs?: number;
}

/** Where a message lies in the beat store. */
export interface Position {
  /** When the stream was created. */
  epoch: number;
  seq: number;
  /** Store time. */
  atMs: number;
}

export interface Beat extends Report, Position {
  /** The store time of the first beat in this unbroken run of good, or of ill, health. */
  sinceMs: number;
  /** Whether the run was seen to begin. If not, it may be older than `sinceMs`. */
  sinceSeen: boolean;
  /** The cluster's stock agent is heard too, through its Lease. */
  viaLease?: boolean;
}

/** A beat from another cluster than the one bound to this name is unhealthy, whatever it says. */
export function checkIdentity<T extends Report>(report: T, boundId: string | undefined): T {
  if (boundId === undefined || report.clusterId === undefined || report.clusterId === boundId) return report;
  const message = `Cluster id ${report.clusterId} is beating under a name that is bound to ${boundId}.`;
  return { ...report, healthy: false, reason: reasons.conflict, message };
}

/** Reasons that say nothing sure about the cluster, and so never lead to an eviction. */
export const isDoubt = (reason: string | undefined): boolean =>
  reason === reasons.malformed || reason === reasons.conflict || reason === reasons.neverHeard;

export const isSame = (a: Position, b: Position): boolean => a.seq === b.seq && a.atMs === b.atMs;

/** Sequence orders beats when the store's clock steps back, and time when the store is restored to an older sequence. */
export const isLater = (a: Position, b: Position): boolean =>
  a.atMs > b.atMs || (a.epoch === b.epoch ? a.seq > b.seq : a.epoch > b.epoch);
