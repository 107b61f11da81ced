import { type Beat, isLater } from './beat.js';
import { type Hearing, lastSignMs } from './evidence.js';
import type { Policy } from './policy.js';
import type { Standing } from './standing.js';

/** A cluster is heard through its own beats, through its stock agent's Lease, or through both. */
export type Source = 'nats' | 'lease';
export type Sources = Partial<Record<Source, Beat>>;

/** One beat that speaks for all sources. A cluster is silent only when each is, and ill when a live one says so. */
export function combine({ nats, lease }: Sources, policy: Policy, graceMs: number): Beat | undefined {
  if (!lease) return nats;
  if (!nats) return { ...lease, viaLease: true };
  if (nats.atMs - lease.atMs >= graceMs) return nats;
  if (lease.atMs - nats.atMs >= graceMs) return { ...lease, viaLease: true };

  const [earlier, later] = isLater(lease, nats) ? [nats, lease] : [lease, nats];
  if (policy.illHealthIsSilence) {
    return { ...(lastSignMs(earlier, policy) > lastSignMs(later, policy) ? earlier : later), viaLease: true };
  }
  const ill = [nats, lease].find((beat) => !beat.healthy);
  // Good health has held since the last source was seen to return to it.
  const returned = [nats, lease].filter((beat) => beat.sinceSeen).sort((a, b) => b.sinceMs - a.sinceMs)[0];
  const { sinceMs, sinceSeen } = ill ?? returned ?? (nats.sinceMs < lease.sinceMs ? nats : lease);
  const { epoch, seq, atMs } = later;
  return { ...(ill ?? nats), epoch, seq, atMs, sinceMs, sinceSeen, viaLease: true };
}

/** Where a Lease may be a source, the API server is the hub's ear too: both it and the store must be hearing. */
export function withBridgeHearing(
  hearing: Hearing | undefined,
  bridgeSinceMs: number | undefined,
  policy: Policy,
  standing: Standing | undefined,
  beat: Beat | undefined,
): Hearing | undefined {
  const natsAlone = standing?.heard && !standing.viaLease && !beat?.viaLease;
  if (!policy.hasLease || natsAlone) return hearing;
  if (!hearing || bridgeSinceMs === undefined) return undefined;
  return { ...hearing, sinceMs: Math.max(hearing.sinceMs, bridgeSinceMs) };
}

/**
 * A Lease stops being a source only once the bridge has listened to it in vain for G. Otherwise an outage of the API
 * server would leave a cluster that runs both agents to be judged by its NATS agent alone.
 */
export function keepingLease(
  beat: Beat | undefined,
  standing: Standing | undefined,
  bridgeSinceMs: number | undefined,
  graceMs: number,
): Beat | undefined {
  if (!beat || beat.viaLease || !standing?.viaLease) return beat;
  return beat.atMs - (bridgeSinceMs ?? Infinity) >= graceMs ? beat : { ...beat, viaLease: true };
}
