import { ApplicationFailure } from '@temporalio/activity';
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

/** The receiver answered, and did not take it. */
export class DeliveryRefused extends Error {
  override readonly name = 'DeliveryRefused';

  /** @param retry When the receiver wants it again, if it says. */
  constructor(
    message: string,
    readonly retry?: { afterMs: number } | 'never',
  ) {
    super(message);
  }
}

/** A sink that is no longer configured takes its deliveries without a word, so that they do not wait for ever. */
export function deliveryActivities(senders: Senders, metrics: Metrics, log: Logger): DeliveryActivities {
  const deliver = (sink: Sink) => async (told: Told) => {
    try {
      await senders[sink]?.(told);
    } catch (error) {
      metrics.failedDeliveries.inc({ sink });
      const about = 'incident' in told ? { incident: told.incident } : { cluster: told.cluster };
      log.warn({ ...about, sink, why: describeError(error) }, 'a transition could not be told');
      throw asDeliveryFailure(error);
    }
  };
  return { postEvent: deliver('event'), callWebhook: deliver('webhook') };
}

/** Passes on to Temporal what the receiver said about trying again. */
function asDeliveryFailure(error: unknown): ApplicationFailure {
  if (!(error instanceof DeliveryRefused) || !error.retry) return asFailure(error);
  const retry = error.retry === 'never' ? { nonRetryable: true } : { nextRetryDelay: error.retry.afterMs };
  return Object.assign(ApplicationFailure.create({ message: error.message, type: error.name, ...retry }), {
    stack: '',
  });
}
