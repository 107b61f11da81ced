import { z } from 'zod';
import { evictionDueMs, type Standing } from '../../domain/liveness/standing.js';
import { keys } from '../../domain/protocol/names.js';
import { parseStanding } from '../../domain/protocol/wire.js';
import { formatTime } from '../../domain/text/text.js';
import {
  type Condition,
  conditionsSchema,
  isOwnTaint,
  ownMetadata,
  patchFor,
  readinessIn,
  replacing,
  shaped,
  taintsFor,
  taintsSchema,
  withCondition,
  withTaints,
} from '../edits.js';
import type { Platform } from '../platform.js';
import { optionalText, secretRefShape } from '../witness.js';
import { clusterResource } from './crd.js';
import { namespaces, reconcile } from './lifecycle.js';
import { nativeDefaults } from './timings.js';

const shape = z.object({
  spec: z
    .looseObject({ accepted: z.boolean().nullish(), agentless: z.boolean().nullish(), taints: taintsSchema })
    .nullish(),
  status: z.object({ conditions: conditionsSchema, standing: z.unknown().optional() }).nullish(),
});

const witnessShape = z.object({
  apiServer: z.object({ url: z.string(), caBundle: optionalText, secretRef: secretRefShape }),
});

const statuses = { ready: 'True', unhealthy: 'False', silent: 'Unknown' } as const;

function readyCondition({ verdict, reason, message, sinceMs }: Standing): Condition | undefined {
  if (verdict === 'waiting') return undefined;
  return { type: 'Ready', status: statuses[verdict], reason, message, lastTransitionTime: formatTime(sinceMs) };
}

export const native: Platform = {
  name: 'native',
  resource: clusterResource,
  installHint: 'Install it with: rollcall crds | kubectl apply -f -',
  defaults: { ...nativeDefaults, mode: 'enforce' },

  describe(object, defaults) {
    const { spec } = shaped(shape, object);
    const agentless = spec?.agentless ? 'member' : undefined;
    return { accepted: spec?.accepted ?? true, agentless, defaults, overrides: { ...spec } as Record<string, unknown> };
  },

  witnessOf(object) {
    const given = witnessShape.safeParse(object.spec).data?.apiServer;
    return given && { url: given.url, ca: given.caBundle, secretRef: given.secretRef };
  },
  standingOf: (object) => parseStanding(shaped(shape, object).status?.standing),
  conditionOf: (object) => readinessIn(shaped(shape, object).status?.conditions, 'Ready'),

  nextWrite(object, standing, cluster) {
    const { spec, status } = shaped(shape, object);
    const dueMs = evictionDueMs(standing, cluster.policy);
    const statusPatch = patchFor(object, {
      status: {
        conditions: withCondition(status?.conditions ?? [], 'Ready', readyCondition(standing)),
        clusterId: standing.clusterId,
        evictionDueTime: dueMs === undefined ? undefined : formatTime(dueMs),
        standing: replacing(status?.standing, standing),
      },
    });
    if (statusPatch) return { subresource: 'status', patch: statusPatch };

    const finalizers = object.metadata.finalizers ?? [];
    const joining = !cluster.deleting && !finalizers.includes(keys.finalizer);
    const patch = patchFor(object, {
      metadata: {
        ...ownMetadata(standing, cluster),
        finalizers: joining ? [...finalizers, keys.finalizer] : finalizers,
      },
      spec: { taints: withTaints(spec?.taints ?? [], taintsFor(standing), isOwnTaint) },
    });
    return patch && { patch };
  },

  reconcile,
  dependents: {
    resource: namespaces,
    labelSelector: keys.clusterUid,
    clusterOf: (namespace) => namespace.metadata.annotations?.[keys.clusterName],
  },

  rights: (mode) =>
    mode === 'observe'
      ? []
      : [{ group: '', resource: 'namespaces', verbs: ['get', 'list', 'watch', 'create', 'patch', 'delete'] }],
};
