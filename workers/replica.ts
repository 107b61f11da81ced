import { Events } from '../activities/events.js';
import type { Governed } from '../activities/fleet.js';
import { standingsOnObjects, standingsInStore } from '../activities/standings.js';
import type { LookContext } from '../activities/look.js';
import type { Logger } from '../clients/log.js';
import type { Metrics } from '../clients/metrics.js';
import { budgetLeft, evictionClaims, otherWaits } from '../domain/eviction/permits.js';
import { workflowUrl } from '../domain/protocol/names.js';
import { reportConflicts } from './agents/conflicts.js';
import { keepStoreFromFilling } from './agents/store-room.js';
import { leaseParts } from './features/leases/index.js';
import type { Core, Part } from './features/parts.js';
import { recheckParts } from './features/recheck.js';
import type { Ports } from './ports.js';
import { wakeFleet } from './relay/governor.js';
import { Pulser } from './relay/pulse.js';
import { RelayWorker } from './relay/relay.js';
import type { ReplicaSettings } from './settings.js';
import { startRoster } from './view/roster.js';
import { View } from './view/view.js';

export interface Replica {
  core: Core;
  /** More may be added before `run`. */
  parts: Part[];
  relay: RelayWorker;
  /** What the activities of the cluster workflows and of the fleet workflow work with. */
  looks: LookContext;
  fleet: Governed;
  /** Every loop but the view's follower, until `signal` aborts. Beats are read only once the roster is synced. */
  run(signal: AbortSignal): Promise<unknown>;
}

/** Wires the core of one hub replica to its ports, and starts its roster. The hub and the simulation both run this. */
export function wireReplica(settings: ReplicaSettings, ports: Ports, metrics: Metrics, log: Logger): Replica {
  const { reading, mirrorLeases, manageLifecycle, temporalUiUrl, witnessSecretNamespaces, streamReplicas } = settings;
  const { platform, defaults, brakeGroupLabel } = reading;
  const { store, kube, signals } = ports;
  const observing = defaults.mode === 'observe';

  const view = new View(ports, { observing, streamReplicas }, metrics, log);
  const roster = startRoster({ kube, reading, view, metrics, log });
  const linkTo = (workflowId: string, runId?: string): string | undefined => workflowUrl(settings, workflowId, runId);
  const events = new Events(kube, { resource: platform.resource, mode: defaults.mode, workflowUrl: linkTo }, log);
  const isActive = (): boolean => pulser.isActive();
  const isInCharge = (): boolean => isActive() && roster.isFresh();
  const core: Core = { ...ports, settings, reading, view, roster, events, metrics, log, isActive, isInCharge };
  const parts = [...leaseParts(core), ...recheckParts(core)];

  const pulser: Pulser = new Pulser({
    ...core,
    facts: {
      platform: platform.name,
      defaults,
      brakeGroupLabel,
      mirrorLeases,
      manageLifecycle,
      guard: settings.guard,
      judgePush: settings.judgePush,
      temporalUiUrl,
      witnessSecretNamespaces,
      argocdNamespace: settings.argocdNamespace,
      argocdSkip: settings.argocdSkip,
      publishClusterProfiles: settings.publishClusterProfiles,
    },
    isAble: () => signals.isReachable() && roster.isFresh() && parts.every((part) => part.isAble?.() ?? true),
    bridgeSinceMs: (moment) => parts.find((part) => part.bridgeSinceMs !== undefined)?.bridgeSinceMs?.(moment),
  });
  const relay = new RelayWorker({
    ...settings,
    ...core,
    onOverdue: (name) => parts.forEach((part) => part.onOverdue?.(name)),
  });
  const fleet: Governed = {
    evictionsPerMinute: settings.evictionsPerMinute,
    moment: () => view.moment(),
    revive: (workflowId) => signals.revive(workflowId),
    budget(granted, moment) {
      view.members.advance(moment);
      return budgetLeft(view.members, settings, granted, moment);
    },
    otherWaits: (moment) => otherWaits(view.members.due(), moment),
    claims: (moment) => [
      ...evictionClaims(view.members.due(), moment),
      ...parts.flatMap((part) => part.claims?.(moment) ?? []),
    ],
  };
  const looks: LookContext = {
    ...core,
    standings: observing ? standingsInStore(store) : standingsOnObjects(kube, platform),
    readers: {
      store,
      members: view.members,
      controls: () => ({ approvals: view.approvals, paused: view.pause && true, pauseReason: view.pause?.reason }),
      rereadLease: parts.find((part) => part.rereadLease)?.rereadLease,
    },
    sinks: settings.webhook ? ['webhook'] : [],
    checkpointInterval: settings.checkpointInterval,
  };
  reportConflicts(core);

  const run = (signal: AbortSignal): Promise<unknown> =>
    Promise.all([
      pulser.run(signal),
      keepStoreFromFilling(core, signal),
      wakeFleet(core, fleet, signal),
      relay.run(signal),
      ...parts.map((part) => part.run(signal)),
    ]);
  return { core, parts, relay, looks, fleet, run };
}
