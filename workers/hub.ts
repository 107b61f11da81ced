import { clusterActivities } from '../activities/cluster.js';
import { deliveryActivities } from '../activities/deliveries.js';
import { Events } from '../activities/events.js';
import { fleetActivities, type Governed } from '../activities/fleet.js';
import { objectLedger, storeLedger } from '../activities/ledger.js';
import { sendWebhook } from '../activities/webhook.js';
import { serveEndpoints } from '../clients/endpoints.js';
import type { Logger } from '../clients/log.js';
import { Metrics } from '../clients/metrics.js';
import { evictionClaims } from '../domain/eviction/permits.js';
import { workflowUrl } from '../domain/protocol/names.js';
import { hearingAt } from '../domain/relay/pulse.js';
import { Assignments } from './agents/assignments.js';
import { reportConflicts } from './agents/conflicts.js';
import { sweepStrangers } from './agents/strangers.js';
import { connectHubKubernetes, connectHubStore, connectHubTemporal } from './connect.js';
import { optionalParts } from './features/optional.js';
import type { Hub, Part } from './features/parts.js';
import { wakeFleet } from './relay/governor.js';
import { Pulser } from './relay/pulse.js';
import { RelayWorker } from './relay/relay.js';
import type { HubSettings } from './settings.js';
import { reviveCluster } from './temporal/cluster-start.js';
import { TemporalHealth } from './temporal/health.js';
import { createWorkers, installRuntime } from './temporal/workers.js';
import { registerGauges } from './view/gauges.js';
import { startRoster } from './view/roster.js';
import { View } from './view/view.js';

/** Runs one hub replica until `signal` aborts. This is the one place where its parts are wired together. */
export async function runHub(settings: HubSettings, log: Logger, signal: AbortSignal): Promise<void> {
  const { reading, mirrorLeases, manageLifecycle, temporalUiUrl } = settings;
  const { platform, defaults, brakeGroupLabel } = reading;
  const metrics = new Metrics();
  let problems = (): string[] => ['waiting for NATS, Temporal and the API server'];
  const endpoints = { problems: () => problems(), metrics: () => metrics.registry.metrics() };
  const stopServing = await serveEndpoints(settings.listen, endpoints, log);

  installRuntime(log);
  const [kube, { nats, store }, temporal] = await Promise.all([
    connectHubKubernetes(settings, log, signal),
    connectHubStore(settings, log, signal),
    connectHubTemporal(settings, log, signal),
  ]);
  const view = new View(
    store,
    { observing: defaults.mode === 'observe', streamReplicas: settings.streamReplicas },
    metrics,
    log,
  );
  const roster = startRoster({ kube, reading, view, metrics, log });
  const linkTo = (workflowId: string): string | undefined => workflowUrl(settings, workflowId);
  const events = new Events(kube, { resource: platform.resource, mode: defaults.mode, workflowUrl: linkTo }, log);
  const isActive = (): boolean => pulser.isActive();
  const hub: Hub = { settings, reading, kube, nats, store, temporal, view, roster, events, metrics, log, isActive };

  const parts = optionalParts(hub);
  const temporalHealth = new TemporalHealth(temporal);
  const pulser: Pulser = new Pulser({
    ...hub,
    facts: { platform: platform.name, defaults, brakeGroupLabel, mirrorLeases, manageLifecycle, temporalUiUrl },
    brakeThreshold: settings.brakeThreshold,
    isAble: () => temporalHealth.reachable && roster.isFresh() && parts.every((part) => part.isAble?.() ?? true),
    bridgeSinceMs: (moment) => parts.find((part) => part.bridgeSinceMs !== undefined)?.bridgeSinceMs?.(moment),
  });
  const assignments = new Assignments(hub);
  const relay = new RelayWorker({
    ...settings,
    ...hub,
    platform: platform.name,
    mayLookLocally: () => temporalHealth.localLooks,
    // An agent that missed a change of its interval is told again before its grace period ends.
    onOverdue: (name) => assignments.tell(view.members.get(name), 'anyway'),
  });
  const fleet: Governed = {
    evictionsPerMinute: settings.evictionsPerMinute,
    moment: () => view.moment(),
    revive: (workflowId) => reviveCluster(temporal, workflowId, platform.name, log),
    claims: (moment) => [
      ...evictionClaims(view.members.due(), moment),
      ...parts.flatMap((part) => part.claims?.(moment) ?? []),
    ],
  };
  reportConflicts(view, events, isActive, metrics);
  registerGauges(metrics, hub, () => relay.queued);

  // Beats are read only for names in the roster, so it comes first.
  const known = Promise.all([roster.synced, temporalHealth.check().catch(() => undefined)]);
  await Promise.race([known, new Promise((resolve) => signal.addEventListener('abort', resolve))]);
  signal.throwIfAborted();
  const following = new AbortController();
  const followed = view.follower.run(following.signal);
  const running = [
    pulser.run(signal),
    assignments.run(signal),
    temporalHealth.run(log, signal),
    sweepStrangers({ ...hub, mayDelete: () => isActive() && roster.isFresh() }, signal),
    wakeFleet(temporal, fleet, isActive, log, signal),
    relay.run(signal),
    ...parts.map((part) => part.run(signal)),
  ];
  const workers = await createWorkers(settings, activitiesOf(hub, fleet, parts), log, signal);
  running.push(workers.run(signal));

  problems = () => {
    const moment = view.moment();
    return [
      ...(moment && hearingAt(moment.pulse, moment.nowMs)
        ? []
        : ['not hearing: the beat store is out of reach, or has no pulse']),
      ...(temporalHealth.reachable ? [] : ['cannot reach Temporal']),
      ...(roster.isFresh() ? [] : ['cannot watch the cluster objects']),
      ...(signal.aborted ? ['shutting down'] : []),
    ];
  };
  log.info({ platform: platform.name, mode: defaults.mode, clusters: view.members.size }, 'the hub is running');

  await Promise.all(running);
  following.abort();
  await Promise.all([followed, roster.stop(), temporal.connection.close()]);
  await nats.close();
  kube.close();
  stopServing();
}

function activitiesOf(hub: Hub, fleet: Governed, parts: Part[]): { main: object; deliveries: object } {
  const { settings, reading, kube, store, view, events, metrics, log } = hub;
  const webhook = settings.webhook && { ...settings.webhook, platform: reading.platform.name };
  const looks = clusterActivities({
    ...hub,
    ledger: reading.defaults.mode === 'observe' ? storeLedger(store) : objectLedger(kube, reading.platform),
    witnesses: { store, members: view.members, rereadLease: parts.find((part) => part.rereadLease)?.rereadLease },
    sinks: webhook ? ['webhook'] : [],
    checkpointInterval: settings.checkpointInterval,
  });
  return {
    main: Object.assign({}, looks, fleetActivities(fleet), ...parts.map((part) => part.activities)) as object,
    deliveries: deliveryActivities(
      {
        event: (transition) => events.transition(transition),
        webhook: webhook && ((transition) => sendWebhook(webhook, transition)),
      },
      metrics,
      log,
    ),
  };
}
