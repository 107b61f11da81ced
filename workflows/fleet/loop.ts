import type { FleetState, Granted, Tick } from '../../domain/eviction/permits.js';
import type { Permit } from '../../domain/liveness/evidence.js';
import type { Host } from '../host.js';

export interface FleetHost extends Host {
  /** Retried until it works. */
  choosePermits(granted: Granted): Promise<Tick>;
  /** Resolves whether or not that workflow is running. */
  sendPermit(workflowId: string, permit: Permit): Promise<void>;
  show(details: string): void;
}

/** The replica that runs a tick may see a due eviction a moment after the one that said so. */
const emptyTicksBeforeRest = 3;

function details(claims: number, otherWaits: string | undefined): string {
  if (claims === 0 && !otherWaits) return 'No eviction is waiting.';
  const others = otherWaits
    ? `\n- **Due, and waiting for something else:** ${otherWaits}. \`rollcall status\` names them`
    : '';
  return `- **Waiting for a permit:** ${claims}${others}`;
}

/** Hands out permits at the set rate while any eviction is due. It keeps no queue, and unused ticks do not add up. */
export async function runFleet(carried: FleetState, host: FleetHost): Promise<FleetState> {
  let { granted, ticksLeft, otherWaits } = carried;
  host.onSignal('due', () => void (ticksLeft = emptyTicksBeforeRest));

  while (!host.runIsOver()) {
    if (ticksLeft === 0) {
      host.show(details(0, otherWaits));
      const summary = otherWaits ? `due evictions wait: ${otherWaits}` : 'rest until an eviction is due';
      await host.wait(() => ticksLeft > 0, Infinity, summary);
      continue;
    }
    ticksLeft -= 1;
    const tick = await host.choosePermits(granted);
    ({ granted, otherWaits } = tick);
    if (tick.waiting > 0) ticksLeft = emptyTicksBeforeRest;
    host.show(details(tick.waiting, otherWaits));

    for (const { workflowId, permit } of tick.grants) await host.sendPermit(workflowId, permit);
    await host.sleep(tick.periodMs, tick.grants.length > 0 ? 'keep to the eviction rate' : 'next tick');
  }
  return { version: 1, granted, ticksLeft, otherWaits };
}
