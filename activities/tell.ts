import type { Clock } from '../clients/clock.js';
import type { ObjectCalls } from '../clients/kubernetes/port.js';
import type { Logger } from '../clients/log.js';
import type { Metrics } from '../clients/metrics.js';
import { describeError } from '../clients/waiting.js';
import { isToldByIncident } from '../domain/eviction/notices.js';
import type { Delivery, Sink, Transition } from '../domain/liveness/transition.js';
import { limits } from '../domain/protocol/limits.js';
import { cleanText } from '../domain/text/text.js';
import type { Reading } from '../platforms/cluster.js';
import { summarise } from '../platforms/stock/impact.js';
import type { Events } from './events.js';

export interface TellContext {
  kube: ObjectCalls;
  clock: Clock;
  reading: Reading;
  events: Events;
  /** Sinks besides Events. */
  sinks: Sink[];
  /** Of the run that this look is part of. */
  runId?: string;
  metrics: Metrics;
  log: Logger;
}

/**
 * Logs each of a look's transitions and posts its Event, and returns what is left for the workflow to deliver.
 * `inIncidents` counts the clusters in incidents if this one is or was among them, and is otherwise 0.
 */
export async function tell(
  context: TellContext,
  transitions: Transition[],
  inIncidents: number,
  signal: AbortSignal,
): Promise<Delivery[]> {
  const { events, sinks, runId, metrics, log } = context;
  const deliveries: Delivery[] = [];
  for (const bare of transitions) {
    const transition = await withImpact(context, bare, signal);
    const { cluster, from, kind, reason, message, mode } = transition;
    log.info({ cluster, from, to: kind, reason, detail: message, mode }, 'transition');
    metrics.transitions.inc({ to: kind });
    const linked = { ...transition, runId };
    if (!isToldByIncident(transition, inIncidents))
      await events.transition(linked, signal).catch(() => deliveries.push({ sink: 'event', transition: linked }));
    deliveries.push(...sinks.map((sink) => ({ sink, transition })));
  }
  return deliveries;
}

/** Bounds a read of what an eviction would touch. */
export const forImpactRead = (clock: Clock, signal: AbortSignal): AbortSignal =>
  AbortSignal.any([signal, clock.timeout(limits.impactReadMs)]);

/** An eviction that is only announced says what it would have done. */
async function withImpact(context: TellContext, transition: Transition, signal: AbortSignal): Promise<Transition> {
  const { kube, clock, reading } = context;
  if (transition.kind !== 'eviction-announced' || !reading.platform.impact) return transition;
  const summary = await reading.platform
    .impact(kube, transition.cluster, forImpactRead(clock, signal))
    .then(summarise, (error: unknown) => `What it would touch cannot be read: ${describeError(error)}`);
  return { ...transition, message: `${transition.message} ${cleanText(summary, 480)}` };
}
