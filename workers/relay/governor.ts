import type { Client } from '@temporalio/client';
import type { Governed } from '../../activities/fleet.js';
import type { Logger } from '../../clients/log.js';
import { within } from '../../clients/temporal.js';
import { repeat } from '../../clients/waiting.js';
import { newFleet } from '../../domain/eviction/permits.js';
import { fleetWorkflowId, taskQueue } from '../../domain/protocol/names.js';

const wakeAgainAfterMs = 15_000;

/** Wakes the fleet workflow, or starts it, when a claim lacks only a permit; and again while any does, in case it was lost. */
export function wakeFleet(
  temporal: Client,
  fleet: Governed,
  isActive: () => boolean,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  let wokenAtMs = -Infinity;
  async function check(): Promise<void> {
    const moment = fleet.moment();
    if (!moment || !isActive() || fleet.claims(moment).length === 0) {
      wokenAtMs = -Infinity;
    } else if (performance.now() - wokenAtMs >= wakeAgainAfterMs) {
      const options = { workflowId: fleetWorkflowId, taskQueue, args: [newFleet], signal: 'due', signalArgs: [] as [] };
      await within(temporal, 5_000, () => temporal.workflow.signalWithStart('fleet', options));
      wokenAtMs = performance.now();
    }
  }
  return repeat('wake the fleet workflow', () => 200, check, log, signal);
}
