import type { Clock } from '../../clients/clock.js';
import type { Logger } from '../../clients/log.js';
import type { Metrics } from '../../clients/metrics.js';
import { describeError, repeat } from '../../clients/waiting.js';
import { limits } from '../../domain/protocol/limits.js';
import { type Outgoing, Relay, type RelayOptions } from '../../domain/relay/relay.js';
import type { Signals } from '../ports.js';
import type { View } from '../view/view.js';

export interface RelayContext extends RelayOptions {
  signals: Pick<Signals, 'signalCluster'>;
  clock: Clock;
  view: View;
  isActive(): boolean;
  /** Called when a beat is overdue. */
  onOverdue(cluster: string): void;
  metrics: Metrics;
  log: Logger;
}

/** Runs the relay's logic while this replica holds the pulse, and carries its signals to Temporal. */
export class RelayWorker {
  private relay?: Relay;
  private scanSoon = false;
  private inFlight = 0;
  private failing = false;

  constructor(private readonly context: RelayContext) {
    const { view, clock } = context;
    view.on('beat', (member) => {
      this.relay?.onBeat(member, clock.monotonicMs());
      this.onEvent();
    });
    view.on('object', (member, review) => {
      if (review) this.relay?.review(member, review, clock.monotonicMs());
      this.onEvent();
    });
    view.on('removed', ({ cluster }) => {
      this.relay?.onRemoved(cluster.name);
      this.onEvent();
    });
  }

  get queued(): number {
    return this.relay?.queued ?? 0;
  }

  isBacklogged(name: string): boolean {
    return this.relay?.isBacklogged(name) ?? false;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { view, clock, log } = this.context;
    // Often enough that an overdue beat is signalled well before the shortest grace period ends.
    const pauseMs = (): number => Math.min(1_000, Math.max(100, view.members.size / 5));
    await repeat('relay what is due', pauseMs, () => this.scan(), log, signal, clock);
    this.relay = undefined;
  }

  /** News goes out at once, with one scan for a whole batch of events. */
  private onEvent(): void {
    if (!this.relay || this.scanSoon) return;
    this.scanSoon = true;
    void Promise.resolve()
      .then(() => {
        this.scanSoon = false;
        if (this.relay) this.scan();
      })
      .catch((err: unknown) => this.context.log.error({ err }, 'the relay failed to take in an event'));
  }

  /** While the view is behind the store, nobody is called overdue and nothing is sent. */
  private scan(): void {
    const { view, clock } = this.context;
    const moment = view.moment();
    if (!moment) return;
    this.relay = this.context.isActive() ? (this.relay ?? new Relay(view.members, this.context)) : undefined;
    const { relay } = this;
    if (!relay) return view.members.advance(moment);
    relay.scan(moment, clock.monotonicMs());

    // While Temporal is away, one signal at a time finds out when it is back.
    while (this.inFlight < (this.failing ? 1 : limits.signalsInFlight)) {
      const outgoing = relay.take(moment, clock.monotonicMs());
      if (!outgoing) break;
      void this.deliver(relay, outgoing);
    }
  }

  private async deliver(relay: Relay, outgoing: Outgoing): Promise<void> {
    const { metrics, log, signals, clock } = this.context;
    const { cluster, signal } = outgoing;
    const { why } = signal.payload;
    let delivered = true;
    this.inFlight += 1;
    if (why === 'overdue') this.context.onOverdue(cluster);
    try {
      await signals.signalCluster(outgoing);
      metrics.signals.inc({ why });
      if (this.failing) log.info('Temporal takes signals again');
    } catch (error) {
      delivered = false;
      metrics.failedSignals.inc();
      if (!this.failing) log.warn({ cluster, why: describeError(error) }, 'a signal failed, and will be sent again');
      await clock.sleep(250);
    }
    this.failing = !delivered;
    this.inFlight -= 1;
    relay.done(outgoing, delivered, clock.monotonicMs());
    this.onEvent();
  }
}
