import type { Series } from '../../clients/gauges.js';
import type { Metrics } from '../../clients/metrics.js';
import { witnessState, witnessStates } from '../../domain/eviction/trials.js';
import { conditionStatuses, type Disagreement, disagreement } from '../../domain/leases/disagreement.js';
import { doubts } from '../../domain/liveness/beat.js';
import { hearingAt } from '../../domain/liveness/hearing.js';
import { evictionDueMs, type State, stateOf, states, waitReasons } from '../../domain/liveness/standing.js';
import type { Member } from '../../domain/relay/member.js';
import type { Hub } from '../features/parts.js';

const stateOfMember = ({ standing }: Member): State => (standing ? stateOf(standing) : 'waiting');

/** Gauges that are read from the replica's view at each scrape. */
export function registerGauges(metrics: Metrics, hub: Hub, queued: () => number): void {
  registerHubGauges(metrics, hub, queued);
  registerFleetGauges(metrics, hub);
  if (hub.settings.perClusterMetrics) registerClusterGauges(metrics, hub);
  if (hub.reading.defaults.mode === 'observe') registerDisagreements(metrics, hub);
}

function registerHubGauges(metrics: Metrics, { view, isActive, reading, settings }: Hub, queued: () => number): void {
  metrics.gauge('hub_info', 'Always 1.', ['platform', 'mode'], () => [
    [{ platform: reading.platform.name, mode: reading.defaults.mode }, 1],
  ]);
  metrics.single('relay_active', '1 on the replica that holds the pulse.', isActive);
  metrics.single('relay_lag_seconds', 'Time since this replica had last read the whole stream.', () =>
    Math.min(view.follower.lagMs / 1000, process.uptime()),
  );
  metrics.single('relay_queue_length', 'Clusters that are owed a signal.', queued);
  metrics.single('deaf', '1 while this replica cannot tell that the hub hears.', () => {
    const moment = view.moment();
    return !moment || !hearingAt(moment.pulse, moment.nowMs);
  });
  metrics.single(
    'ailing',
    '1 while the active replica cannot reach Temporal or the API server.',
    () => view.pulse?.tenure === 'ailing',
  );
  metrics.single('paused', '1 while evictions are paused, or the pause cannot be read.', () => view.isPaused());
  metrics.single(
    'braked',
    '1 while an incident covers the whole fleet.',
    () => view.pulse?.brakes.fleetUntilMs !== undefined,
  );
  metrics.gauge('group_braked', '1 for each group that has tripped an open incident.', ['group'], () =>
    (view.pulse?.brakes.groups ?? []).map(({ name }) => [{ group: name }, 1]),
  );
  metrics.gauge('incident_clusters', 'Clusters in each open incident.', ['incident'], () =>
    (view.pulse?.incidents?.open ?? [])
      .filter(({ announced }) => announced)
      .map(({ id, size }) => [{ incident: id }, size]),
  );
  metrics.credentialExpiry(settings);
}

function registerFleetGauges(metrics: Metrics, { view }: Hub): void {
  function tally(label: string, values: readonly string[], valueOf: (member: Member) => string | undefined): Series {
    const all = [...view.members.values()].map(valueOf);
    return values.map((value) => [{ [label]: value }, all.filter((each) => each === value).length]);
  }
  metrics.gauge('clusters', 'Clusters in each state.', ['state'], () => tally('state', states, stateOfMember));
  metrics.gauge('evictions_waiting', 'Evictions that are due, by what they wait for.', ['reason'], () =>
    tally('reason', waitReasons, ({ standing }) => standing?.wait),
  );
  metrics.gauge(
    'clusters_in_doubt',
    'Clusters that are not Ready and will not be evicted, by reason.',
    ['reason'],
    () => tally('reason', doubts, ({ standing }) => standing?.reason),
  );
  metrics.gauge(
    'clusters_still_answering',
    'Clusters that are not Ready, by the witness that finds them alive.',
    ['witness'],
    () => tally('witness', ['direct', 'agent'], ({ standing }) => standing?.aliveBy),
  );
  metrics.gauge('witnesses', 'Clusters by what is known of their direct witness.', ['state'], () =>
    tally('state', witnessStates, ({ cluster }) => witnessState(cluster, view.trials.get(cluster.name))),
  );
}

function registerClusterGauges(metrics: Metrics, { view }: Hub): void {
  const timestamps = (name: string, help: string, read: (member: Member) => number | undefined): void =>
    metrics.gauge(`cluster_${name}_timestamp_seconds`, help, ['name'], function* () {
      for (const member of view.members.values()) {
        const ms = read(member);
        if (ms !== undefined) yield [{ name: member.cluster.name }, ms / 1000];
      }
    });

  // The label is not `cluster`, which Prometheus set-ups commonly give to the cluster that is scraped.
  metrics.gauge('cluster_state', '1 for the state that a cluster is in.', ['name', 'state'], () =>
    [...view.members.values()].map((member) => [{ name: member.cluster.name, state: stateOfMember(member) }, 1]),
  );
  timestamps(
    'last_beat',
    "The store time of a cluster's last beat.",
    ({ sources }) => Math.max(...Object.values(sources).map((beat) => beat?.atMs ?? 0)) || undefined,
  );
  timestamps(
    'eviction_due',
    'When the eviction delay ends, while one runs.',
    ({ standing, cluster }) => standing && evictionDueMs(standing, cluster.policy),
  );
}

function registerDisagreements(metrics: Metrics, { view, reading, settings }: Hub): void {
  const stockStatuses = new WeakMap<Member, string | undefined>();
  view.on('seen', (object) => {
    const member = view.members.get(object.metadata.name);
    if (member) stockStatuses.set(member, reading.platform.conditionOf(object)?.status);
  });
  const found = (): (Disagreement & { name: string })[] =>
    [...view.members.values()].flatMap((member) => {
      const differing = disagreement(member.standing, stockStatuses.get(member));
      return differing ? [{ name: member.cluster.name, ...differing }] : [];
    });

  const pairs = conditionStatuses.flatMap((rollcall) =>
    conditionStatuses.filter((stock) => stock !== rollcall).map((stock) => ({ rollcall, stock })),
  );
  const help = 'Clusters that rollcall and the stock controller judge differently.';
  metrics.gauge('disagreements', help, ['rollcall', 'stock'], () => {
    const all = found();
    return pairs.map((pair) => [
      pair,
      all.filter(({ rollcall, stock }) => rollcall === pair.rollcall && stock === pair.stock).length,
    ]);
  });
  if (!settings.perClusterMetrics) return;
  metrics.gauge(
    'cluster_disagreement',
    '1 for a cluster that the two judge differently.',
    ['name', 'rollcall', 'stock'],
    () => found().map((labels) => [{ ...labels }, 1]),
  );
}
