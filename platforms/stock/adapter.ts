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
import type { Platform, Readiness, Situation, Write } from '../platform.js';
import { standingOf, standingRecord } from './annotations.js';
import { type ConditionModel, conditionToWrite } from './condition.js';

const statusShape = z.object({ status: z.object({ conditions: conditionsSchema }).nullish() });

export const conditionsOf = (object: KubeObject): Condition[] => shaped(statusShape, object).status?.conditions ?? [];

export interface StockModel {
  condition: ConditionModel;
  controllerMayObject: boolean;
  /** The fields that the platform wants besides the label and annotations, while the condition is `shown`. */
  marks?(
    object: KubeObject,
    standing: Standing,
    cluster: Cluster,
    shown: Readiness | undefined,
  ): { finalizers?: string[]; spec: object };
}

/** How a standing is shown on an object that a stock controller and a stock agent write to as well. */
export function besideStock(
  model: StockModel,
): Pick<Platform, 'standingOf' | 'conditionOf' | 'conditionWrite' | 'nextWrite'> {
  const { type } = model.condition;
  const conditionOf = (object: KubeObject): Readiness | undefined => readinessIn(conditionsOf(object), type);

  function conditionWrite(object: KubeObject, standing: Standing, situation?: Situation): Write | undefined {
    const shown = conditionOf(object);
    const condition = conditionToWrite(model.condition, shown, standing, {
      controllerMayObject: model.controllerMayObject,
      foundUnknown: standingRecord(object, standing, shown).foundUnknown,
      mayBeBack: situation?.mayBeBack ?? false,
    });
    const conditions = condition && withCondition(conditionsOf(object), type, { type, ...condition });
    return conditions && { subresource: 'status', patch: { status: { conditions } } };
  }

  return {
    standingOf,
    conditionOf,
    conditionWrite,
    nextWrite(object, standing, cluster, situation) {
      const shown = conditionOf(object);
      const { text } = standingRecord(object, standing, shown);
      const { labels, annotations } = ownMetadata(standing, cluster);
      const { finalizers, spec = {} } = model.marks?.(object, standing, cluster, shown) ?? {};
      const patch = patchFor(object, {
        metadata: { labels, annotations: { ...annotations, [keys.standing]: text }, ...(finalizers && { finalizers }) },
        spec,
      });
      return patch ? { patch } : conditionWrite(object, standing, situation);
    },
  };
}
