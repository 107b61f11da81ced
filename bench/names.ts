import { createHash } from 'node:crypto';

export const fleetNames = (size: number): string[] => Array.from({ length: size }, (_, index) => `c-${index}`);

/** Shaped like the UID of kube-system, and the same each time that an agent starts. */
export const clusterIdOf = (name: string): string =>
  createHash('sha256')
    .update(name)
    .digest('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');

/** A random choice, so that a phase does not pick only workflows that an earlier one left in the caches. */
export function pick(names: string[], count: number): string[] {
  const picked = new Set<string>();
  while (picked.size < Math.min(Math.floor(count), names.length))
    picked.add(names[Math.floor(Math.random() * names.length)] as string);
  return [...picked];
}
