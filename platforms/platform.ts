import type { Selection } from '../clients/kubernetes/client.js';
import type { DraftObject, KubeObject, Resource } from '../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../clients/kubernetes/port.js';
import type { Access } from '../clients/witness.js';
import type { Cluster, Mode, Overrides, Policy, Timings } from '../domain/liveness/policy.js';
import type { Standing } from '../domain/liveness/standing.js';
import type { Affected } from './stock/impact.js';

export const platformNames = ['native', 'ocm', 'karmada', 'gardener', 'argocd'] as const;
export type PlatformName = (typeof platformNames)[number];

/** A merge patch. The caller ties it to the object's UID and version. */
export interface Write {
  subresource?: 'status';
  patch: { metadata?: Record<string, unknown>; [field: string]: unknown };
}

export interface Warning {
  reason: string;
  message: string;
}

export interface Reconciled {
  /** What the work is waiting for. It is tried again until this is absent. */
  unfinished?: string;
  warnings?: Warning[];
}

export interface Right {
  group: string;
  resource: string;
  verbs: string[];
  namespace?: string;
  name?: string;
}

export interface Readiness {
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export interface LeaseModel {
  /** Selects the Leases of all clusters. */
  selection: Selection;
  refOf(cluster: string): { namespace: string; name: string };
  clusterOf(lease: KubeObject): string | undefined;
  /** The Lease as the stock agent would create it, but for its times. */
  draft(cluster: Cluster): DraftObject;
  /** Whether the platform keeps this cluster's stock agent from reporting health, because its clock is off. */
  isClockOff?(object: KubeObject): boolean;
}

/** Where a cluster's API server can be asked. `ca` is PEM, or that in base64. */
export interface WitnessAddress {
  url: string;
  ca?: string;
  secretRef?: { namespace: string; name: string };
  /** Where the object itself holds the credentials. */
  access?: Access;
}

export interface PlatformOptions {
  mirrorLeases: boolean;
  manageLifecycle: boolean;
  argocdNamespace?: string;
  guard?: boolean;
  judgePush?: boolean;
}

/** What a look knows that the object and its standing do not say. */
export interface Situation {
  mode: Mode;
  /** The evidence does not prove silence now: the cluster was heard within its grace period, or the hub was deaf. */
  mayBeBack: boolean;
}

/** One object model for clusters. The liveness rules do not know which one is in use. */
export interface Platform {
  name: PlatformName;
  resource: Resource;
  /** How to get the API, for when it is missing. */
  installHint: string;
  /** What an eviction does, where that is the same for every cluster. */
  evictionEffect?: string;
  defaults: Timings & Pick<Policy, 'mode' | 'illHealthIsSilence' | 'hasLease' | 'graceInIntervals'>;

  /** Throws `UnexpectedShape`. `defaults` is returned, adjusted where the platform has timings of its own. */
  describe(
    object: KubeObject,
    defaults: Policy,
  ): { accepted: boolean; defaults: Policy; overrides: Overrides; problems?: string[] } & Pick<
    Cluster,
    'probed' | 'workedBefore' | 'agentless' | 'displayName'
  >;
  /** From the platform's own fields. Neither throws. */
  regionOf?(object: KubeObject): string | undefined;
  witnessOf?(object: KubeObject): WitnessAddress | undefined;
  standingOf(object: KubeObject): Standing | undefined;
  /** The platform's readiness condition as it is on the object, whoever wrote it. */
  conditionOf(object: KubeObject): Readiness | undefined;
  /** The Lease that the platform's stock agent renews. */
  lease?: LeaseModel;

  /**
   * The next write that the object needs in order to show this standing, or undefined when it does. The first
   * carries the standing itself, so that whatever a crash leaves undone can be finished from it.
   */
  nextWrite(object: KubeObject, standing: Standing, cluster: Cluster, situation?: Situation): Write | undefined;
  /** Where the condition is a write of its own: that one, for when the first is refused. */
  conditionWrite?(object: KubeObject, standing: Standing, situation?: Situation): Write | undefined;

  /** What evicting this cluster would touch. It throws if that cannot be read. */
  impact?(kube: ObjectCalls, cluster: string, signal?: AbortSignal): Promise<Affected[]>;
  /** The data that evicting it would delete, in words. Empty if there is none. It never throws. */
  dataAtRisk?(kube: ObjectCalls, cluster: string, signal: AbortSignal): Promise<string>;
  /** Whether objects that no watch covers have changed so that this cluster needs another look. */
  needsLook?(kube: ObjectCalls, cluster: Cluster, standing: Standing, signal: AbortSignal): Promise<boolean>;

  /** Work beyond the object itself: joining, leaving, and what an eviction does elsewhere. Safe to repeat. */
  reconcile?(
    kube: ObjectCalls,
    object: KubeObject,
    standing: Standing,
    signal: AbortSignal,
    situation?: Situation,
  ): Promise<Reconciled>;
  /** Objects that `reconcile` makes. When one is deleted, its cluster is reconciled again. */
  dependents?: { resource: Resource; labelSelector: string; clusterOf(object: KubeObject): string | undefined };

  /** Rights beyond those that every platform needs. */
  rights(mode: Mode): Right[];
}

export class UnexpectedShape extends Error {
  override name = 'UnexpectedShape';
}
