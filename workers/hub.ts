import { clusterActivities } from '../activities/cluster.js';
import { deliveryActivities } from '../activities/deliveries.js';
import { fleetActivities } from '../activities/fleet.js';
import { sendWebhook } from '../activities/webhook.js';
import { witnessActivities } from '../activities/witness.js';
import { systemClock } from '../clients/clock.js';
import { serveEndpoints } from '../clients/endpoints.js';
import { withWatches } from '../clients/kubernetes/port.js';
import type { Logger } from '../clients/log.js';
import { Metrics } from '../clients/metrics.js';
import { askServer } from '../clients/witness.js';
import { hearingAt } from '../domain/liveness/hearing.js';
import { Assignments } from './agents/assignments.js';
import { Intake } from './agents/intake.js';
import { connectHubKubernetes, connectHubStore, connectHubTemporal } from './connect.js';
import { incidentWorkflows } from './features/incidents.js';
import { optionalParts } from './features/optional.js';
import type { Hub } from './features/parts.js';
import { witnessTrials } from './features/trials.js';
import { type Replica, wireReplica } from './replica.js';
import type { HubSettings } from './settings.js';
import { CrossOver } from './temporal/cross-over.js';
import { TemporalHealth } from './temporal/health.js';
import { temporalSignals } from './temporal/signals.js';
import { Watchdog } from './temporal/watchdog.js';
import { type Activities, createWorkers, installRuntime } from './temporal/workers.js';
import { Entry } from './upkeep/entry.js';
import { keepToOneMode } from './upkeep/mode.js';
import { registerGauges } from './view/gauges.js';

/** Runs one hub replica on real servers until `signal` aborts. */
export async function runHub(settings: HubSettings, log: Logger, signal: AbortSignal): Promise<void> {
  const { platform, defaults } = settings.reading;
  const metrics = new Metrics().ofProcess();
  const entry = new Entry(settings, metrics, log);
  let problems = (): string[] => entry.problems();
  const endpoints = {
    problems: () => problems(),
    remark: () => entry.standingBy,
    metrics: () => metrics.registry.metrics(),
  };
  const stopServing = await serveEndpoints(settings.listen, endpoints, log);

  installRuntime(log);
  const [kube, { nats, store }, temporal] = await Promise.all([
    connectHubKubernetes(settings, log, signal).then(withWatches),
    connectHubStore(settings, log, signal),
    connectHubTemporal(settings, log, signal),
  ]);
  const ownership = await entry.pass({ kube, store, temporal }, signal);
  const temporalHealth = new TemporalHealth(temporal);
  const crossOver = new CrossOver(temporal, log);
  const taskQueue = (): string => crossOver.taskQueue();
  const signals = temporalSignals(temporal, temporalHealth, crossOver, platform.name, log);
  const replica = wireReplica(settings, { store, kube, clock: systemClock, signals, askServer }, metrics, log);
  const { view, roster } = replica.core;
  const intake = new Intake({ nats, view, metrics, log });
  const hub: Hub = { ...replica.core, settings, kube, nats, intake, store, temporal, taskQueue };
  replica.parts.push(new Assignments(hub), witnessTrials(hub), incidentWorkflows(hub), ...optionalParts(hub));
  replica.parts.push(ownership, { run: (stop) => keepToOneMode(hub, stop) }, new Watchdog(hub, replica));
  registerGauges(metrics, hub, () => replica.relay.queued);

  // Beats are read only for names in the roster, so it comes first.
  const known = Promise.all([roster.synced, crossOver.check().catch(() => undefined)]);
  await Promise.race([known, new Promise((resolve) => signal.addEventListener('abort', resolve))]);
  signal.throwIfAborted();
  const following = new AbortController();
  const followed = view.follower.run(following.signal);
  const running = [replica.run(signal), temporalHealth.run(log, signal), crossOver.run(hub.isActive, signal)];
  const workers = await createWorkers(settings, activitiesOf(replica), log, signal);
  running.push(workers.run(crossOver.needed, signal));

  problems = () => {
    const moment = view.moment();
    return [
      ...(moment && hearingAt(moment.pulse, moment.nowMs)
        ? []
        : ['not hearing: the beat store is out of reach, or has no pulse']),
      ...(temporalHealth.reachable ? [] : ['cannot reach Temporal']),
      ...(workers.isStarting() ? ['starting the worker for the released workflows'] : []),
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

function activitiesOf({ core, parts, looks, fleet }: Replica): Activities {
  const { settings, reading, events, metrics, log } = core;
  const webhook = settings.webhook && { ...settings.webhook, platform: reading.platform.name };
  return {
    main: Object.assign(
      {},
      clusterActivities(looks),
      fleetActivities(fleet),
      ...parts.map((part) => part.activities),
    ) as object,
    witnesses: witnessActivities(core),
    deliveries: deliveryActivities(
      {
        event: (told) => ('incident' in told ? events.incident(told) : events.transition(told)),
        webhook: webhook && ((told) => sendWebhook(webhook, told)),
      },
      metrics,
      log,
    ),
  };
}
