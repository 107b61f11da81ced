import type { Logger } from '../../clients/log.js';
import type { Metrics } from '../../clients/metrics.js';
import { floodLimits, type Traffic } from '../../domain/protocol/floods.js';

/** Names those who flood, in the log and in a metric. */
export class Flooders {
  private readonly seen = new Map<string, { cluster: string; subject: Traffic; atMs: number }>();

  constructor(
    metrics: Metrics,
    private readonly log: Logger,
  ) {
    metrics.gauge(
      'flooding',
      'Is 1 for a sender that was over its limit in the last two minutes.',
      ['cluster', 'subject'],
      () => this.current().map(({ cluster, subject }) => [{ cluster, subject }, 1]),
    );
  }

  note(cluster: string, subject: Traffic): void {
    const key = `${subject} ${cluster}`;
    const isNew = performance.now() - (this.seen.get(key)?.atMs ?? -Infinity) >= floodLimits.namedForMs;
    if (isNew && this.current().length >= floodLimits.named) return;
    if (isNew) this.log.warn({ cluster, subject }, 'a sender floods the hub: mend it, or revoke its NATS credentials');
    this.seen.set(key, { cluster, subject, atMs: performance.now() });
  }

  private current(): { cluster: string; subject: Traffic }[] {
    for (const [key, { atMs }] of this.seen)
      if (performance.now() - atMs >= floodLimits.namedForMs) this.seen.delete(key);
    return [...this.seen.values()];
  }
}
