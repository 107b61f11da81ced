import { z } from 'zod';
import { isNotFound, isStatus } from '../../clients/kubernetes/errors.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../../clients/kubernetes/port.js';
import type { Cluster } from '../../domain/liveness/policy.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { formatTime } from '../../domain/text/text.js';
import {
  applyWrite,
  type Condition,
  conditionsSchema,
  patchFor,
  readinessIn,
  shaped,
  withCondition,
} from '../edits.js';
import { type Situation, type Reconciled, UnexpectedShape, type Warning, type Write } from '../platform.js';
import { conditionsOf } from '../stock/adapter.js';
import { standingOf } from '../stock/annotations.js';
import { inBatches } from '../stock/batches.js';
import { type Affected, pathOf } from '../stock/impact.js';
import { readyCondition, seeds, shoots, unknownReason } from './resources.js';

const conditionTypes = [
  'APIServerAvailable',
  'ControlPlaneHealthy',
  'ObservabilityComponentsHealthy',
  'SystemComponentsHealthy',
];
const constraintTypes = ['HibernationPossible', 'MaintenancePreconditionsSatisfied'];

const seedName = z.object({ seedName: z.string().nullish() }).nullish().catch(undefined);
const placeShape = z.object({ spec: seedName, status: seedName });
const shootShape = z.object({
  spec: z.object({ provider: z.object({ workers: z.array(z.unknown()).nullish() }).nullish() }).nullish(),
  status: z.object({ conditions: conditionsSchema, constraints: conditionsSchema }).nullish(),
});

/** Eviction: the Shoots of a dead Seed stop claiming a health that nobody is checking. */
export async function markShoots(
  kube: ObjectCalls,
  seed: KubeObject,
  { evictedAtMs }: Standing,
  signal: AbortSignal,
  situation?: Situation,
): Promise<Reconciled> {
  if (evictedAtMs === undefined || situation?.mode === 'mark') return {};
  const { name, uid } = seed.metadata;

  const { owed, warnings } = await owedMarks(kube, name, evictedAtMs, signal);

  // The Seed is read after the Shoots. A gardenlet that is back has either changed it, or makes the write conflict.
  async function isStillEvicted(): Promise<boolean> {
    if (situation?.mayBeBack) return false;
    const now = await kube.get({ resource: seeds, name }, { signal });
    if (now?.metadata.uid !== uid || standingOf(now)?.evictedAtMs !== evictedAtMs) return false;
    return readinessIn(conditionsOf(now), readyCondition)?.status === 'Unknown';
  }
  const mark = ([shoot, write]: [KubeObject, Write]): Promise<unknown> =>
    applyWrite(kube, shoots, shoot, write, signal).catch((error: unknown) => {
      if (!isNotFound(error)) throw error;
    });
  const finished = await inBatches(owed, mark, isStillEvicted);
  return { warnings, unfinished: finished ? undefined : 'some of its Shoots are not Unknown yet' };
}

/** A Shoot may be made on an evicted Seed, or be set healthy again. */
export const hasUnmarkedShoots = async (
  kube: ObjectCalls,
  { name, policy }: Cluster,
  { evictedAtMs }: Standing,
  signal: AbortSignal,
): Promise<boolean> =>
  evictedAtMs !== undefined &&
  policy.mode === 'enforce' &&
  (await owedMarks(kube, name, evictedAtMs, signal)).owed.length > 0;

async function owedMarks(
  kube: ObjectCalls,
  seed: string,
  evictedAtMs: number,
  signal: AbortSignal,
): Promise<{ owed: [KubeObject, Write][]; warnings: Warning[] }> {
  const warnings: Warning[] = [];
  const owed: [KubeObject, Write][] = [];
  for (const shoot of await shootsOn(kube, seed, signal)) {
    try {
      const write = unknownWrite(shoot, formatTime(evictedAtMs));
      if (write) owed.push([shoot, write]);
    } catch (error) {
      if (!(error instanceof UnexpectedShape)) throw error;
      warnings.push({ reason: 'UnexpectedShape', message: `Skipped Shoot ${pathOf(shoot)}: ${error.message}` });
    }
  }
  return { owed, warnings };
}

export async function readGardenerImpact(kube: ObjectCalls, seed: string, signal?: AbortSignal): Promise<Affected[]> {
  const detail = 'its conditions become Unknown; its control plane is not moved';
  const found = await shootsOn(kube, seed, signal);
  return found.map((shoot) => ({ kind: shoots.kind, name: pathOf(shoot), effect: 'marked', detail }));
}

/** While a Shoot moves, its spec names the next Seed, and its status the one that still looks after it. */
async function shootsOn(kube: ObjectCalls, seed: string, signal?: AbortSignal): Promise<KubeObject[]> {
  const selected = (field: string): Promise<{ items: KubeObject[] }> =>
    kube.list(shoots, { fieldSelector: `${field}=${seed}`, signal });
  const lists = await Promise.all([selected('status.seedName'), selected('spec.seedName')]).catch(
    async (error: unknown) => {
      // A server that cannot select by these fields says so with a 400.
      if (!isStatus(error, 400)) throw error;
      return [await kube.list(shoots, { signal })];
    },
  );
  const byUid = new Map(lists.flatMap(({ items }) => items).map((shoot) => [shoot.metadata.uid, shoot]));
  return [...byUid.values()].filter((shoot) => {
    const { spec, status } = placeShape.parse(shoot);
    return (status?.seedName || spec?.seedName) === seed;
  });
}

function unknownWrite(shoot: KubeObject, time: string): Write | undefined {
  const { spec, status } = shaped(shootShape, shoot);
  const types = spec?.provider?.workers?.length ? [...conditionTypes, 'EveryNodeReady'] : conditionTypes;
  const patch = patchFor(shoot, {
    status: {
      conditions: allUnknown(status?.conditions ?? [], types, time),
      constraints: allUnknown(status?.constraints ?? [], constraintTypes, time),
    },
  });
  return patch && { subresource: 'status', patch };
}

function allUnknown(found: Condition[], types: string[], time: string): Condition[] {
  return types.reduce((conditions, type) => {
    const shown = readinessIn(conditions, type);
    const wasUnknown = shown?.status === 'Unknown';
    if (wasUnknown && shown.reason === unknownReason) return conditions;
    return withCondition(conditions, type, {
      type,
      status: 'Unknown',
      reason: unknownReason,
      message: "rollcall: The gardenlet of this Shoot's Seed is silent.",
      lastTransitionTime: (wasUnknown && shown.lastTransitionTime) || time,
      lastUpdateTime: time,
    });
  }, found);
}
