export const sum = (values: number[]): number => values.reduce((all, value) => all + value, 0);

export const total = (parts: Record<string, number>): number => sum(Object.values(parts));

/** By nearest rank, so it is always a value that was seen. Undefined when there is none. */
export const percentile = (values: number[], share: number): number | undefined =>
  values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)];

export const mapValues = <T, U>(record: Record<string, T>, map: (value: T, key: string) => U): Record<string, U> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));

/** Adds up the values of each key, largest first. */
export function totals(pairs: Iterable<readonly [string, number]>): Record<string, number> {
  const byKey = new Map<string, number>();
  for (const [key, value] of pairs) byKey.set(key, (byKey.get(key) ?? 0) + value);
  const ranked = [...byKey].filter(([, value]) => value !== 0).sort((a, b) => b[1] - a[1]);
  return Object.fromEntries(ranked);
}

export const growth = (before: Record<string, number>, after: Record<string, number>): Record<string, number> =>
  totals(Object.entries(after).map(([key, value]) => [key, value - (before[key] ?? 0)]));
