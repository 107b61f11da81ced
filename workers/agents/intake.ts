import type { Msg, NatsConnection, Subscription } from 'nats';
import type { Logger } from '../../clients/log.js';
import type { Metrics } from '../../clients/metrics.js';
import { repeat, sleep } from '../../clients/waiting.js';
import { floodLimits, Meter, type Traffic } from '../../domain/protocol/floods.js';
import { prefixes } from '../../domain/protocol/names.js';
import type { View } from '../view/view.js';
import { Flooders } from './flooders.js';

export interface IntakeContext {
  nats: NatsConnection;
  view: { members: Pick<View['members'], 'get' | 'values'>; follower: Pick<View['follower'], 'overwritten'> };
  metrics: Metrics;
  log: Logger;
}

const checkEveryMs = 1_000;
const sample = { everyMs: 5_000, forMs: 1_000, messages: 1_000 };

/**
 * All that agents send the hub comes in here, where no sender can starve the others. It is not enough to drop a flood:
 * reading it costs the CPU and clogs the connection. So the hub unsubscribes from a flooder, and the server drops it.
 */
export class Intake {
  private readonly flooders: Flooders;

  constructor(private readonly context: IntakeContext) {
    this.flooders = new Flooders(context.metrics, context.log);
  }

  /** Hands on what is within the limits, until `signal` aborts. Replicas that name a `queue` share the messages. */
  async listen(
    traffic: Exclude<Traffic, 'beat'>,
    { queue, signal }: { queue?: string; signal: AbortSignal },
    onMessage: (name: string, message: Msg) => void,
  ): Promise<void> {
    const { nats, view, log } = this.context;
    const meter = new Meter();
    const subscriptions = new Map<string, Subscription>();
    const mutedUntilMs = new Map<string, number>();
    let waryUntilMs = -Infinity;

    const callback = (error: Error | null, message: Msg): void => {
      if (error) return;
      const name = message.subject.slice(prefixes[traffic].length);
      const flooder = this.meter(meter, traffic, name, message);
      if (flooder === undefined) return onMessage(name, message);
      waryUntilMs = performance.now() + floodLimits.waryMs;
      mutedUntilMs.set(flooder, performance.now() + floodLimits.mutedMs);
      if (subscriptions.has('>')) return subscribe();
      subscriptions.get(flooder)?.unsubscribe();
      subscriptions.delete(flooder);
    };

    /** A wildcard cannot leave a name out, so in a flood each cluster has a subscription of its own. */
    function wanted(): Set<string> {
      const nowMs = performance.now();
      for (const [name, untilMs] of mutedUntilMs) if (untilMs <= nowMs) mutedUntilMs.delete(name);
      if (signal.aborted) return new Set();
      if (nowMs >= waryUntilMs) return new Set(['>']);
      const names = [...view.members.values()].map(({ cluster }) => cluster.name);
      return new Set(names.filter((name) => !mutedUntilMs.has(name)));
    }

    function subscribe(): void {
      const names = wanted();
      for (const [name, subscription] of subscriptions) {
        if (names.has(name)) continue;
        subscription.unsubscribe();
        subscriptions.delete(name);
      }
      for (const name of names)
        if (!subscriptions.has(name))
          subscriptions.set(name, nats.subscribe(prefixes[traffic] + name, { queue, callback }));
    }

    await repeat(`listen on ${prefixes[traffic]}>`, () => checkEveryMs, subscribe, log, signal);
    subscribe();
  }

  /**
   * Beats go to the store, which overwrites a flood before it is read and so hides its sender. While that happens, this
   * listens in on a few.
   */
  watchBeats(signal: AbortSignal): Promise<void> {
    const { nats, view, log } = this.context;
    let before = 0;
    const listenIn = async (): Promise<void> => {
      const { overwritten } = view.follower;
      const perSecond = ((overwritten - before) * 1000) / sample.everyMs;
      before = overwritten;
      if (perSecond < floodLimits.messagesPerSecond / 2) return;
      const meter = new Meter();
      const beats = nats.subscribe(`${prefixes.beat}>`, {
        max: sample.messages,
        callback: (error, message) => {
          if (!error && this.meter(meter, 'beat', message.subject.slice(prefixes.beat.length), message))
            beats.unsubscribe();
        },
      });
      await sleep(sample.forMs, signal);
      beats.unsubscribe();
    };
    return repeat('look for a flood of beats', () => sample.everyMs, listenIn, log, signal);
  }

  private meter(meter: Meter, traffic: Traffic, name: string, { data }: Msg): string | undefined {
    const known = this.context.view.members.get(name) !== undefined;
    const flooder = meter.count(name, known, data.length, performance.now());
    if (flooder !== undefined) this.flooders.note(flooder, traffic);
    return flooder;
  }
}
