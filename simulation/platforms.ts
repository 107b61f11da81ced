import type { KubeObject } from '../clients/kubernetes/objects.js';
import type { Cluster } from '../domain/liveness/policy.js';
import type { Standing } from '../domain/liveness/standing.js';
import { kebabCase, keys } from '../domain/protocol/names.js';

/** How each platform's objects look to their users. It is written apart from the adapters, so as to check them. */

export type SimulatedPlatform = 'native' | 'ocm' | 'karmada';

export interface Condition {
  type: string;
  status: string;
}

export const conditionsOf = (object: KubeObject | undefined): Condition[] =>
  (object?.status as { conditions?: Condition[] } | undefined)?.conditions ?? [];

/** The patch that sets one condition. */
export const withCondition = (object: KubeObject | undefined, condition: Condition): object => ({
  status: { conditions: [...conditionsOf(object).filter(({ type }) => type !== condition.type), condition] },
});

function timings({ policy }: Cluster, keyFor: (name: string) => string): Record<string, string> {
  const { heartbeatIntervalMs, gracePeriodMs, startupGracePeriodMs, evictionDelayMs } = policy;
  const all = { heartbeatIntervalMs, gracePeriodMs, startupGracePeriodMs, evictionDelayMs };
  return Object.fromEntries(
    Object.entries(all).map(([name, ms]) => [keyFor(name.slice(0, -2)), ms === 'never' ? ms : `${ms}ms`]),
  );
}

const annotated = (cluster: Cluster): object => ({
  metadata: { annotations: timings(cluster, (name) => `rollcall.dev/${kebabCase(name)}`) },
});

interface Shape {
  /** The patch that gives the object these timings and this acceptance. */
  settings(cluster: Cluster, object: KubeObject | undefined): object;
  standingOf(object: KubeObject): Standing | undefined;
  withoutStanding: object;
}

const inAnnotation: Omit<Shape, 'settings'> = {
  standingOf: ({ metadata }) =>
    (JSON.parse(metadata.annotations?.[keys.standing] ?? 'null') as Standing | null) ?? undefined,
  withoutStanding: { metadata: { annotations: { [keys.standing]: null } } },
};

export const shapes: Record<SimulatedPlatform, Shape> = {
  native: {
    settings: (cluster) => ({ spec: { accepted: cluster.accepted, ...timings(cluster, (name) => name) } }),
    standingOf: ({ status }) => (status as { standing?: Standing } | undefined)?.standing,
    withoutStanding: { status: { standing: null } },
  },
  ocm: {
    ...inAnnotation,
    settings: (cluster, object) => ({
      ...annotated(cluster),
      spec: { leaseDurationSeconds: cluster.policy.heartbeatIntervalMs / 1000 },
      ...withCondition(object, { type: 'HubAcceptedManagedCluster', status: cluster.accepted ? 'True' : 'False' }),
    }),
  },
  karmada: {
    ...inAnnotation,
    settings: (cluster) => ({ ...annotated(cluster), spec: { syncMode: cluster.accepted ? 'Pull' : 'Push' } }),
  },
};
