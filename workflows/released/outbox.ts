import { condition, isCancellation, log, proxyActivities } from '@temporalio/workflow';
import type { Delivery, Sink } from './rules/transition.js';

const activityFor = { event: 'postEvent', webhook: 'callWebhook' } as const;

/** Tells each sink its transitions in order, beside the workflow's own loop, which never waits for it. */
export function deliverOutbox(outbox: () => Delivery[], delivered: (delivery: Delivery) => void): void {
  async function serve(sink: Sink): Promise<never> {
    const next = (): Delivery | undefined => outbox().find((delivery) => delivery.sink === sink);
    for (;;) {
      await condition(() => next() !== undefined);
      const delivery = next() as Delivery;
      const activities = proxyActivities<Record<(typeof activityFor)[Sink], (transition: object) => Promise<void>>>({
        taskQueue: 'rollcall-deliveries',
        startToCloseTimeout: '10s',
        scheduleToCloseTimeout: '24h',
        retry: { initialInterval: '1s', maximumInterval: '1m' },
        summary: `tell the ${sink}: ${delivery.transition.kind}`,
      });
      await activities[activityFor[sink]](delivery.transition).catch((error: unknown) => {
        if (isCancellation(error)) throw error;
        log.error('gave up telling a transition', { sink, id: delivery.transition.id });
      });
      delivered(delivery);
    }
  }
  // Only cancellation ends these, and the workflow's own loop reports that.
  for (const sink of ['event', 'webhook'] as const) serve(sink).catch(() => undefined);
}
