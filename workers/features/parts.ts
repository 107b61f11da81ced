import type { Client } from '@temporalio/client';
import type { NatsConnection } from 'nats';
import type { Events } from '../../activities/events.js';
import type { EvidenceReaders } from '../../activities/evidence.js';
import type { Kube } from '../../clients/kubernetes/client.js';
import type { Objects } from '../../clients/kubernetes/port.js';
import type { Logger } from '../../clients/log.js';
import type { Metrics } from '../../clients/metrics.js';
import type { Store } from '../../clients/store.js';
import type { Claim } from '../../domain/eviction/permits.js';
import type { Moment } from '../../domain/relay/member.js';
import type { Reading } from '../../platforms/cluster.js';
import type { Intake } from '../agents/intake.js';
import type { Ports } from '../ports.js';
import type { HubSettings, ReplicaSettings } from '../settings.js';
import type { Roster } from '../view/roster.js';
import type { View } from '../view/view.js';

/** What the parts of one hub replica share. */
export interface Core extends Ports {
  settings: ReplicaSettings;
  reading: Reading;
  view: View;
  roster: Roster;
  events: Events;
  metrics: Metrics;
  log: Logger;
  /** Whether this replica holds the pulse. */
  isActive: () => boolean;
  /** Whether it also knows which clusters there are, and so may write or delete on that ground. */
  isInCharge: () => boolean;
}

/** The core with its real connections, for the parts that need more than its ports. */
export interface Hub extends Core {
  settings: HubSettings;
  kube: Kube & Objects;
  nats: NatsConnection;
  intake: Intake;
  store: Store;
  temporal: Client;
  /** Where a workflow is to be started. */
  taskQueue: () => string;
}

/** A workflow that a part needs to be running. */
export interface Ward {
  workflowId: string;
  restart(): unknown;
}

/** A job that only some hubs do. */
export interface Part {
  /** Until `signal` aborts. */
  run(signal: AbortSignal): Promise<unknown>;
  activities?: object;
  /** False while another replica would do this job better as the active one. */
  isAble?(): boolean;
  /** Called when a cluster's beat is overdue. */
  onOverdue?(cluster: string): void;
  /** Its workflows, for the watchdog. */
  wards?(): Ward[];
  /** Its workflows that lack only a permit. */
  claims?(moment: Moment): Claim[];
  /** From when the Lease bridge has been hearing. */
  bridgeSinceMs?(moment: Moment): number | undefined;
  rereadLease?: EvidenceReaders['rereadLease'];
}
