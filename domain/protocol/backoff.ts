/** The wait after `failures` failures in a row, the first of which counts as 1. */
export const backoffMs = (failures: number, firstMs: number, longestMs: number, factor = 2): number =>
  Math.min(firstMs * factor ** (failures - 1), longestMs);
