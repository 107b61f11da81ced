import type { Governed } from '../../activities/fleet.js';
import { repeat } from '../../clients/waiting.js';
import type { Core } from '../features/parts.js';

const wakeAgainAfterMs = 15_000;

/** Wakes the fleet workflow, or starts it, when a claim lacks only a permit; and again while any does, in case it was lost. */
export function wakeFleet(
  { signals, clock, isActive, log }: Core,
  fleet: Governed,
  signal: AbortSignal,
): Promise<void> {
  let wokenAtMs = -Infinity;
  async function check(): Promise<void> {
    const moment = fleet.moment();
    if (!moment || !isActive() || fleet.claims(moment).length === 0) {
      wokenAtMs = -Infinity;
    } else if (clock.monotonicMs() - wokenAtMs >= wakeAgainAfterMs) {
      await signals.wakeFleet();
      wokenAtMs = clock.monotonicMs();
    }
  }
  return repeat('wake the fleet workflow', () => 200, check, log, signal, clock);
}
