import { createHash } from 'node:crypto';

export const fleetNames = (size: number): string[] => Array.from({ length: size }, (_, index) => `c-${index}`);

/** Shaped like the UID of kube-system, and the same in every run, so that a kept fleet knows its agents again. */
export const clusterIdOf = (name: string): string =>
  createHash('sha256')
    .update(name)
    .digest('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');

/** A random choice, so that a phase does not pick only workflows that an earlier one left in the caches. */
export function pick(names: string[], count: number): string[] {
  const keyed = names.map((name) => ({ name, key: Math.random() })).sort((a, b) => a.key - b.key);
  return keyed.slice(0, Math.floor(count)).map(({ name }) => name);
}
