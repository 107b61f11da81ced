import type { Standing } from '../liveness/standing.js';

export const conditionStatuses = ['True', 'False', 'Unknown'] as const;
export type ConditionStatus = (typeof conditionStatuses)[number];

export interface Disagreement {
  rollcall: ConditionStatus;
  stock: ConditionStatus;
}

const statusOf = { waiting: undefined, ready: 'True', unhealthy: 'False', silent: 'Unknown' } as const;

/** Compares rollcall's verdict with the stock controller's condition. One that has not judged yet disagrees with nobody. */
export function disagreement(
  standing: Standing | undefined,
  stockStatus: string | undefined,
): Disagreement | undefined {
  const rollcall = standing && statusOf[standing.verdict];
  const stock = conditionStatuses.find((status) => status === stockStatus);
  return rollcall && stock && rollcall !== stock ? { rollcall, stock } : undefined;
}
