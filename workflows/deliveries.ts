import { isCancellation, log, proxyActivities } from '@temporalio/workflow';
import type { DeliveryActivities, Told } from '../activities/deliveries.js';
import type { Sink } from '../domain/liveness/transition.js';
import { deliveryTaskQueue } from '../domain/protocol/names.js';

/** Resolves once the sink has it, or has been given up on. */
export async function deliver(sink: Sink, told: Told): Promise<void> {
  const activities = proxyActivities<DeliveryActivities>({
    taskQueue: deliveryTaskQueue,
    startToCloseTimeout: '10s',
    scheduleToCloseTimeout: '24h',
    retry: { initialInterval: '1s', maximumInterval: '1m' },
    summary: `tell the ${sink}: ${told.kind}`,
  });
  await activities[sink === 'event' ? 'postEvent' : 'callWebhook'](told).catch((error: unknown) => {
    if (isCancellation(error)) throw error;
    log.error('gave up a delivery', { sink, id: told.id });
  });
}
