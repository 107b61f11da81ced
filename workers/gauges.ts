import type { Metrics } from '../clients/metrics.js';
import { hearingAt } from '../domain/pulse.js';
import { stateOf, states } from '../domain/standing.js';
import type { Hub } from './parts.js';

/** Gauges that are read from the replica's view at each scrape. */
export function registerGauges(metrics: Metrics, { view, isActive }: Hub, queued: () => number): void {
  const single = (name: string, help: string, read: () => number | boolean): void =>
    metrics.gauge(name, help, [], () => [[{}, Number(read())]]);

  metrics.gauge('clusters', 'Clusters in each state.', ['state'], () => {
    const counts = new Map(states.map((state) => [state, 0]));
    for (const { standing } of view.members.values()) {
      const state = standing ? stateOf(standing) : 'waiting';
      counts.set(state, (counts.get(state) ?? 0) + 1);
    }
    return [...counts].map(([state, count]) => [{ state }, count]);
  });
  single('relay_active', '1 on the replica that holds the pulse.', isActive);
  single('relay_lag_seconds', 'Time since this replica had last read the whole stream.', () =>
    Math.min(view.follower.lagMs / 1000, process.uptime()),
  );
  single('relay_queue_length', 'Clusters that are owed a signal.', queued);
  single('deaf', '1 while this replica cannot tell that the hub hears.', () => {
    const moment = view.moment();
    return !moment || !hearingAt(moment.pulse, moment.nowMs);
  });
  single('paused', '1 while evictions are paused, or the pause cannot be read.', () => view.isPaused());
  single(
    'braked',
    '1 while the brake stops evictions in the whole fleet.',
    () => view.pulse?.brakes.fleetUntilMs !== undefined,
  );
  metrics.gauge('group_braked', '1 for each group whose brake is on.', ['group'], () =>
    (view.pulse?.brakes.groups ?? []).map(({ name }) => [{ group: name }, 1]),
  );
}
