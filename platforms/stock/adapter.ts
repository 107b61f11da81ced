import { z } from 'zod';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import type { Cluster } from '../../domain/liveness/policy.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { keys } from '../../domain/protocol/names.js';
import {
  type Condition,
  conditionsSchema,
  ownMetadata,
  patchFor,
  readinessIn,
  shaped,
  withCondition,
} from '../edits.js';
import type { Platform, Readiness } from '../platform.js';
import { standingOf, standingRecord } from './annotations.js';
import { type ConditionModel, conditionToWrite } from './condition.js';

const statusShape = z.object({ status: z.object({ conditions: conditionsSchema }).nullish() });

export const conditionsOf = (object: KubeObject): Condition[] => shaped(statusShape, object).status?.conditions ?? [];

export interface StockModel {
  condition: ConditionModel;
  controllerMayObject: boolean;
  /** The fields that the platform wants besides the label and annotations, once the condition is `readiness`. */
  marks?(
    object: KubeObject,
    standing: Standing,
    cluster: Cluster,
    readiness: Readiness | undefined,
  ): { finalizers?: string[]; spec: object };
}

/** How a standing is shown on an object that a stock controller and a stock agent write to as well. */
export function besideStock(model: StockModel): Pick<Platform, 'standingOf' | 'conditionOf' | 'nextWrite'> {
  const { type } = model.condition;
  const conditionOf = (object: KubeObject): Readiness | undefined => readinessIn(conditionsOf(object), type);
  return {
    standingOf,
    conditionOf,
    nextWrite(object, standing, cluster, situation) {
      const shown = conditionOf(object);
      const { text, foundUnknown } = standingRecord(object, standing, shown);
      const condition = conditionToWrite(model.condition, shown, standing, {
        controllerMayObject: model.controllerMayObject,
        foundUnknown,
        mayBeBack: situation?.mayBeBack ?? false,
      });

      const { labels, annotations } = ownMetadata(standing, cluster);
      const { finalizers, spec = {} } = model.marks?.(object, standing, cluster, condition ?? shown) ?? {};
      const patch = patchFor(object, {
        metadata: { labels, annotations: { ...annotations, [keys.standing]: text }, ...(finalizers && { finalizers }) },
        spec,
      });
      if (patch) return { patch };
      if (!condition) return undefined;
      const conditions = withCondition(conditionsOf(object), type, { type, ...condition });
      return { subresource: 'status', patch: { status: { conditions } } };
    },
  };
}
