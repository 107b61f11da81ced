import { type Beat, isLater } from './beat.js';
import { lastSignMs } from './evidence.js';
import type { Policy } from './policy.js';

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
