import type { Clock } from '../../clients/clock.js';
import type { Logger } from '../../clients/log.js';
import type { Metrics } from '../../clients/metrics.js';
import type { BeatStore } from '../../clients/store.js';
import { repeat } from '../../clients/waiting.js';
import { limits } from '../../domain/protocol/limits.js';
import type { View } from '../view/view.js';

export interface StrangerContext {
  store: BeatStore;
  clock: Clock;
  view: View;
  /** Only the active replica deletes, and only while it is sure which names have objects. */
  mayDelete(): boolean;
  metrics: Metrics;
  log: Logger;
}

const remembered = 50 * limits.unknownNames;
const deletesAtOnce = 16;

/**
 * Keeps beats for names without a cluster object from filling the store. A limit on the stream would not do: it
 * discards the oldest messages, and those are the last beats of the clusters that are down.
 */
export function sweepUnknownNames(
  { store, clock, view, metrics, log, ...context }: StrangerContext,
  signal: AbortSignal,
): Promise<void> {
  const unknownNames = new Map<string, { name: string; seq: number }>();
  let forgotSome = false;

  view.on('unknownName', (name, subject, seq) => {
    if (unknownNames.size === 0)
      log.warn({ name: name.slice(0, 253) }, 'the store holds a beat for a name that has no cluster object');
    if (unknownNames.size >= limits.unknownNames && !unknownNames.has(subject))
      metrics.refusedBeats.inc({ reason: 'too_many_names' });
    if (unknownNames.size < remembered || unknownNames.has(subject)) unknownNames.set(subject, { name, seq });
    else forgotSome = true;
  });

  async function sweep(): Promise<void> {
    for (const [subject, { name }] of unknownNames) if (view.members.get(name)) unknownNames.delete(subject);
    const surplus = [...unknownNames].slice(0, Math.max(0, unknownNames.size - limits.unknownNames));
    for (let at = 0; at < surplus.length; at += deletesAtOnce) {
      if (!context.mayDelete() || signal.aborted) return;
      const deletions = surplus.slice(at, at + deletesAtOnce).map(async ([subject, { name, seq }]) => {
        unknownNames.delete(subject);
        if (!view.members.get(name)) await store.remove(seq);
      });
      await Promise.all(deletions);
    }
    if (forgotSome) view.follower.restart();
    forgotSome = false;
  }
  return repeat('delete the beats of unknown names', () => 1_000, sweep, log, signal, clock);
}
