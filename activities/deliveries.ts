import type { Logger } from '../clients/log.js';
import type { Metrics } from '../clients/metrics.js';
import { describeError } from '../clients/waiting.js';
import type { Sink, Transition } from '../domain/liveness/transition.js';
import type { IncidentNotice } from '../domain/protocol/incident.js';
import { asFailure } from './cluster.js';

export type Told = Transition | IncidentNotice;

export interface DeliveryActivities {
  postEvent(told: Told): Promise<void>;
  callWebhook(told: Told): Promise<void>;
}

export type Senders = Partial<Record<Sink, (told: Told) => Promise<void>>>;

/** A sink that is no longer configured takes its deliveries without a word, so that they do not wait for ever. */
export function deliveryActivities(senders: Senders, metrics: Metrics, log: Logger): DeliveryActivities {
  const deliver = (sink: Sink) => async (told: Told) => {
    try {
      await senders[sink]?.(told);
    } catch (error) {
      metrics.failedDeliveries.inc({ sink });
      const about = 'incident' in told ? { incident: told.incident } : { cluster: told.cluster };
      log.warn({ ...about, sink, why: describeError(error) }, 'a transition could not be told');
      throw asFailure(error);
    }
  };
  return { postEvent: deliver('event'), callWebhook: deliver('webhook') };
}
