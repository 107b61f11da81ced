import type { Logger } from '../clients/log.js';
import type { Metrics } from '../clients/metrics.js';
import { describeError } from '../clients/waiting.js';
import type { Sink, Transition } from '../domain/liveness/transition.js';
import { asFailure } from './cluster.js';

export interface DeliveryActivities {
  postEvent(transition: Transition): Promise<void>;
  callWebhook(transition: Transition): Promise<void>;
}

export type Senders = Partial<Record<Sink, (transition: Transition) => Promise<void>>>;

/** A sink that is no longer configured takes its deliveries without a word, so that they do not wait for ever. */
export function deliveryActivities(senders: Senders, metrics: Metrics, log: Logger): DeliveryActivities {
  const deliver = (sink: Sink) => async (transition: Transition) => {
    try {
      await senders[sink]?.(transition);
    } catch (error) {
      metrics.failedDeliveries.inc({ sink });
      log.warn({ cluster: transition.cluster, sink, why: describeError(error) }, 'a transition could not be told');
      throw asFailure(error);
    }
  };
  return { postEvent: deliver('event'), callWebhook: deliver('webhook') };
}
