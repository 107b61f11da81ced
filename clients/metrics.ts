import { collectDefaultMetrics, Counter, Histogram } from 'prom-client';
import { states } from '../domain/liveness/standing.js';
import { purposes } from '../domain/protocol/looks.js';
import { Gauges } from './gauges.js';

const refusals = ['unknown_cluster', 'too_many_names', 'too_large', 'too_fast', 'malformed', 'identity_conflict'];

/** The hub's metrics. Gauges are set when they are scraped, by workers/view/gauges.ts. */
export class Metrics extends Gauges {
  readonly beats = this.counter('beats_total', 'Beats of known clusters that this replica read.');
  readonly refusedBeats = this.counter('beats_refused_total', 'Beats that were not taken as they came.', 'reason');
  readonly signals = this.counter('signals_total', 'Signals that the relay sent to workflows.', 'why');
  readonly failedSignals = this.counter(
    'signal_failures_total',
    'Signals that Temporal did not take. They are sent again.',
  );
  readonly transitions = this.counter('transitions_total', 'Changes of state that this replica wrote.', 'to');
  readonly failedLooks = this.counter('write_failures_total', 'Attempts to check or write that failed.', 'activity');
  readonly conflicts = this.counter('write_conflicts_total', 'Writes that met a newer object, and were checked again.');
  readonly failedDeliveries = this.counter(
    'delivery_failures_total',
    'Attempts to tell a transition that failed.',
    'sink',
  );
  readonly questions = this.counter(
    'witness_questions_total',
    "Questions to clusters' API servers, trials too.",
    'reply',
  );
  readonly skippedObjects = this.counter('objects_skipped_total', 'Objects of an unexpected shape.');

  readonly verdictLag = new Histogram({
    name: 'rollcall_verdict_lag_seconds',
    help: 'From the end of the grace period to Unknown on the API server.',
    buckets: [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300],
    registers: [this.registry],
  });

  constructor() {
    super();
    // increase() misses the step that brings a series into being, so those that alerts watch begin at zero.
    for (const reason of refusals) this.refusedBeats.inc({ reason }, 0);
    for (const to of [...states, 'eviction-announced']) this.transitions.inc({ to }, 0);
    for (const activity of [...purposes, 'tend', 'askWitness']) this.failedLooks.inc({ activity }, 0);
    for (const sink of ['event', 'webhook']) this.failedDeliveries.inc({ sink }, 0);
  }

  /** Adds those of the process: its CPU, memory and event loop. */
  ofProcess(): this {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 200 });
    return this;
  }

  counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `rollcall_${name}`, help, labelNames, registers: [this.registry] });
  }
}
