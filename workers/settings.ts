import type { KubeSettings } from '../clients/kubernetes/kubeconfig.js';
import type { NatsSettings } from '../clients/nats.js';
import type { TemporalSettings } from '../clients/temporal.js';
import type { IncidentSettings } from '../domain/eviction/incidents.js';
import type { RelayOptions } from '../domain/relay/relay.js';
import type { Reading } from '../platforms/cluster.js';

export interface ReplicaSettings extends Pick<TemporalSettings, 'temporalNamespace'>, RelayOptions, IncidentSettings {
  reading: Reading;
  evictionsPerMinute: number;
  streamReplicas: number | 'auto';
  temporalUiUrl?: string;
  webhook?: { url: string; secretFile: string };
  mirrorLeases: boolean;
  manageLifecycle: boolean;
  guard?: boolean;
  /** How long the guard outlives the last renewal of its Lease. */
  guardDuration?: number;
  judgePush?: boolean;
  witnessSecretNamespaces?: string[];
  /** Where Argo CD keeps its cluster Secrets. */
  argocdNamespace?: string;
  argocdSkip?: boolean;
  /** The namespace for ClusterProfiles. */
  publishClusterProfiles?: string;
}

export interface HubSettings extends ReplicaSettings, KubeSettings, NatsSettings, TemporalSettings {
  listen: { host: string; port: number };
  perClusterMetrics: boolean;
  takeOver: boolean;
  journalAge: number | 'off';
}
