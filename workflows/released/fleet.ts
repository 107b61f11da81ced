import {
  condition,
  continueAsNew,
  defineSignal,
  getExternalWorkflowHandle,
  isCancellation,
  proxyActivities,
  setCurrentDetails,
  setHandler,
  sleep,
} from '@temporalio/workflow';
import { crossOver, listenForCrossOver } from './cross-over.js';
import { runIsFull } from './renewal.js';
import { limits } from './rules/limits.js';
import type { Fleet, Granted, Tick } from './rules/permits.js';

const activities = proxyActivities<{ choosePermits(granted: Granted): Promise<Tick> }>({
  startToCloseTimeout: '5s',
  retry: { initialInterval: '1s', maximumInterval: '5s' },
  summary: 'choose who gets a permit',
});

/** The replica that runs a tick may see a due eviction a moment after the one that said so. */
const emptyTicksBeforeRest = 3;

/** Hands out permits at the set rate while any eviction is due. It keeps no queue, and unused ticks do not add up. */
export async function fleet(carried: Fleet): Promise<void> {
  let { granted, ticksLeft } = carried;
  setHandler(defineSignal('due'), () => void (ticksLeft = emptyTicksBeforeRest));
  const asked = listenForCrossOver();

  while (!runIsFull()) {
    if (asked()) return crossOver({ version: 1, granted, ticksLeft });
    if (ticksLeft === 0) {
      setCurrentDetails('No eviction is waiting for a permit.');
      await condition(() => asked() || ticksLeft > 0, limits.runAgeMs, { summary: 'rest until an eviction is due' });
      continue;
    }
    ticksLeft -= 1;
    const tick = await activities.choosePermits(granted);
    granted = tick.granted;
    if (tick.waiting > 0) ticksLeft = emptyTicksBeforeRest;
    setCurrentDetails(`${tick.waiting} waiting for a permit.`);

    for (const { workflowId, permit } of tick.grants) {
      // A workflow that has just gone is started again with its next permit.
      await getExternalWorkflowHandle(workflowId)
        .signal('permit', permit)
        .catch((error: unknown) => {
          if (isCancellation(error)) throw error;
        });
    }
    await sleep(tick.periodMs, { summary: tick.grants.length > 0 ? 'keep to the eviction rate' : 'next tick' });
  }
  return continueAsNew<typeof fleet>({ version: 1, granted, ticksLeft });
}
