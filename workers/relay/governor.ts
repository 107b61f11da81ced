import type { Governed } from '../../activities/fleet.js';
import { repeat } from '../../clients/waiting.js';
import type { Core } from '../features/parts.js';

const wakeAgainAfterMs = 15_000;
const showEveryMs = 3_000;

/**
 * Wakes the fleet workflow, or starts it, when a claim lacks only a permit; and again while any does, in case it was
 * lost. It is woken too when its page no longer says what other evictions wait for.
 */
export function wakeFleet(
  { signals, clock, view, isActive, log }: Core,
  fleet: Governed,
  signal: AbortSignal,
): Promise<void> {
  let wokenAtMs = -Infinity;
  let shown: { waits?: string; atMs: number } = { atMs: -Infinity };
  async function check(): Promise<void> {
    const moment = isActive() ? fleet.moment() : undefined;
    const nowMs = clock.monotonicMs();
    const claimed = moment !== undefined && fleet.claims(moment).length > 0;
    if (!claimed) wokenAtMs = -Infinity;
    const showing =
      moment && nowMs - shown.atMs >= showEveryMs ? { waits: fleet.otherWaits(moment), atMs: nowMs } : shown;
    const wakes = claimed && nowMs - wokenAtMs >= wakeAgainAfterMs;
    if (wakes || showing.waits !== shown.waits) await signals.wakeFleet();
    if (wakes) wokenAtMs = clock.monotonicMs();
    shown = showing;
  }
  // A check reads each eviction that is due, and in a mass outage that is the whole fleet.
  const pauseMs = (): number => Math.min(2_000, Math.max(200, view.members.counts.down.size / 5));
  return repeat('wake the fleet workflow', pauseMs, check, log, signal, clock);
}
