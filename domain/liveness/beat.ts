import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { limits } from '../protocol/limits.js';
import { cleanReason, cleanText, parseTime } from '../text/text.js';
import type { Policy } from './policy.js';

export const reasons = {
  received: 'HeartbeatReceived',
  unhealthy: 'ClusterUnhealthy',
  stopped: 'HeartbeatStopped',
  neverHeard: 'NeverHeard',
  malformed: 'MalformedHeartbeat',
  conflict: 'IdentityConflict',
  cannotCheck: 'AgentCannotCheck',
  clockOutOfSync: 'ClockOutOfSync',
  apiServerUnhealthy: 'APIServerUnhealthy',
  apiServerUnreachable: 'APIServerUnreachable',
} as const;

/** What a sender said, cleaned. */
export interface Report {
  healthy: boolean;
  reason?: string;
  message?: string;
  clusterId?: string;
  agentVersion?: string;
  /** Tells the replicas of one agent apart. */
  replica?: string;
  /** From the Lease bridge: its ill health was reported before an outage, and the agent has not had time to say more. */
  stale?: true;
  /** From the Lease bridge: how often the stock agent renews. */
  everyMs?: number;
  /** From the Lease bridge: only the condition has changed so far, which anyone may have done. */
  unrenewed?: true;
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
  /** The store time of the last healthy beat before this run that met the recovery threshold. */
  wellAtMs?: number;
  /** Since when no gap between beats has been as long as the cluster's present grace period. */
  onPaceSinceMs?: number;
  /** The cluster's stock agent is heard too, through its Lease. */
  viaLease?: boolean;
}

const malformed = (why: string): Report => ({ healthy: false, reason: reasons.malformed, message: `The beat ${why}.` });

const optionalText = (value: unknown, maxBytes: number): string | undefined =>
  typeof value === 'string' ? cleanText(value, maxBytes) || undefined : undefined;

/** Reads a beat's body, in UTF-8 or UTF-16. It never throws: what cannot be read is an unhealthy report. */
export function parseReport(body: Uint8Array): Report {
  if (body.length > limits.beatBytes) return malformed(`is over ${limits.beatBytes} bytes`);
  let parsed: unknown;
  try {
    parsed = JSON.parse(legacyHookDecode(body).trim() || '{}') ?? {};
  } catch {
    return malformed('is not JSON');
  }
  if (typeof parsed !== 'object' || Array.isArray(parsed)) return malformed('is not a JSON object');

  const { healthy, reason, message, clusterId, agentVersion, replica, stale, everyMs, unrenewed, sentAt } =
    parsed as Record<string, unknown>;
  if (typeof (healthy ?? true) !== 'boolean') return malformed('has a "healthy" that is neither true nor false');
  if (typeof (clusterId ?? '') !== 'string') return malformed('has a "clusterId" that is not a string');
  const told = optionalText(message, limits.messageBytes);
  // An agent of format 1 blames the API server when it is refused itself.
  const refused = reason === reasons.apiServerUnhealthy && /^\/\w+ answered (401|403|429):/.test(told ?? '');
  return {
    healthy: healthy !== false,
    reason: refused
      ? reasons.cannotCheck
      : typeof reason === 'string'
        ? cleanReason(reason, limits.reasonLength)
        : undefined,
    message: told,
    clusterId: optionalText(clusterId, limits.identifierLength),
    agentVersion: optionalText(agentVersion, limits.identifierLength),
    replica: optionalText(replica, limits.identifierLength),
    stale: stale === true || undefined,
    everyMs: typeof everyMs === 'number' ? everyMs : undefined,
    unrenewed: unrenewed === true || undefined,
    sentAtMs: typeof sentAt === 'string' ? parseTime(sentAt) : undefined,
  };
}

/** A beat from another cluster than the one bound to this name is unhealthy, whatever it says. */
export function checkIdentity<T extends Report>(report: T, boundId: string | undefined): T {
  if (boundId === undefined || report.clusterId === undefined || report.clusterId === boundId) return report;
  const message = `Cluster id ${report.clusterId} is beating under a name that is bound to ${boundId}.`;
  return { ...report, healthy: false, reason: reasons.conflict, message };
}

/** Reasons that say nothing sure about the cluster, and so never lead to an eviction. */
export const doubts: readonly string[] = [
  reasons.cannotCheck,
  reasons.clockOutOfSync,
  reasons.malformed,
  reasons.conflict,
  reasons.neverHeard,
];
export const isDoubt = (reason: string | undefined): boolean => reason !== undefined && doubts.includes(reason);

export const isSame = (a: Position, b: Position): boolean => a.seq === b.seq && a.atMs === b.atMs;

/** Sequence orders beats when the store's clock steps back, and time when the store is restored to an older sequence. */
export const isLater = (a: Position, b: Position): boolean =>
  a.atMs > b.atMs || (a.epoch === b.epoch ? a.seq > b.seq : a.epoch > b.epoch);

/** A beat read by itself, with nothing known of those before it. */
export const loneBeat = (report: Report, { epoch, seq, atMs }: Position): Beat => ({
  // Spelt out, because this runs for every beat and a spread with added fields is many times slower.
  healthy: report.healthy,
  reason: report.reason,
  message: report.message,
  clusterId: report.clusterId,
  agentVersion: report.agentVersion,
  replica: report.replica,
  stale: report.stale,
  everyMs: report.everyMs,
  unrenewed: report.unrenewed,
  sentAtMs: report.sentAtMs,
  epoch,
  seq,
  atMs,
  sinceMs: atMs,
  sinceSeen: false,
  wellAtMs: undefined,
  onPaceSinceMs: undefined,
});

/** Where ill health is silence, doubt is still a sign of life, so that silence cannot have begun before its end. */
export function continuesRun(earlier: Report, later: Report, boundId: string | undefined, policy: Policy): boolean {
  const [before, after] = [checkIdentity(earlier, boundId), checkIdentity(later, boundId)];
  if (before.healthy !== after.healthy) return false;
  return after.healthy || !policy.illHealthIsSilence || !isDoubt(before.reason) || isDoubt(after.reason);
}

/** The beat that directly follows `previous`. A change of health, or a silence, begins a new run. */
export function nextBeat(
  previous: Beat,
  beat: Beat,
  boundId: string | undefined,
  graceMs: number,
  policy: Policy,
): Beat {
  const gapMs = beat.atMs - previous.atMs;
  const wasHealthy = checkIdentity(previous, boundId).healthy;
  const unbroken = continuesRun(previous, beat, boundId, policy) && gapMs >= 0 && gapMs < graceMs;
  const recovered = wasHealthy && !unbroken && previous.atMs - previous.sinceMs >= policy.recoveryThresholdMs;
  const next = { ...beat };
  // Set apart from the copy, for the same reason of speed as above.
  next.sinceMs = unbroken ? previous.sinceMs : beat.atMs;
  next.sinceSeen = unbroken ? previous.sinceSeen : true;
  next.wellAtMs = recovered ? previous.atMs : previous.wellAtMs;
  if (gapMs >= 0 && gapMs < policy.gracePeriodMs) next.onPaceSinceMs = previous.onPaceSinceMs ?? previous.atMs;
  return next;
}
