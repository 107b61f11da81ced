import type { Clock } from '../clients/clock.js';
import type { Objects } from '../clients/kubernetes/port.js';
import type { BeatStore } from '../clients/store.js';
import type { AskServer } from '../clients/witness.js';
import type { Outgoing } from '../domain/relay/relay.js';

/** All that the core of a hub asks of Temporal. Each call gives up within seconds. */
export interface Signals {
  /** Starts the workflow if `outgoing.start` says so. A signal for one that is not running is no failure. */
  signalCluster(outgoing: Outgoing): Promise<void>;
  /** Starts the fleet workflow, if need be. */
  wakeFleet(): Promise<void>;
  /** Starts a cluster's workflow if it has been lost. It never throws. */
  revive(workflowId: string): Promise<void>;
  isReachable(): boolean;
}

/** A replica's whole outside world: real servers in a hub, and virtual ones in the simulation. */
export interface Ports {
  store: BeatStore;
  kube: Objects;
  clock: Clock;
  signals: Signals;
  askServer: AskServer;
}
