import { expect } from 'vitest';
import { eventually, type Member } from '../harness/member.js';
import type { World } from '../harness/world.js';

export const G = 4_000;
export const hub = {
  brakeThreshold: 0.55,
  evictionsPerMinute: 40,
  heartbeatInterval: '1s',
  gracePeriod: `${G}ms`,
  startupGracePeriod: '5m',
  evictionDelay: '1s',
};

export const silence = (clusters: Member[]) => clusters.forEach((cluster) => cluster.stopBeating());
export const areBraked = (clusters: Member[]) =>
  eventually(
    () =>
      expect(
        clusters
          .filter(({ state, waiting }) => state !== 'silent' || !waiting?.startsWith('Braked'))
          .map(({ name }) => name),
      ).toEqual([]),
    90_000,
  );
export const openIncidents = async (world: World): Promise<any[]> =>
  JSON.parse((await world.run('incidents', '-o', 'json')).stdout).open;
export const everEvicted = (clusters: Member[]) =>
  clusters.filter(({ states }) => states.includes('evicted')).map(({ name }) => name);
export async function revive(clusters: Member[]) {
  for (const cluster of clusters) cluster.startBeating();
  await Promise.all(clusters.map((cluster) => cluster.reaches('ready', 90_000)));
}

/** Each had a permit, and no two permits were closer than the rate allows. */
export async function expectEvictedInTurn(clusters: Member[]) {
  const permits = await Promise.all(clusters.map((cluster) => cluster.signals('permit')));
  expect(permits.map(({ length }) => length)).not.toContain(0);
  const endsMs = permits
    .flat()
    .map(({ untilMs }) => untilMs)
    .sort();
  for (let at = 1; at < endsMs.length; at++) expect(endsMs[at] - endsMs[at - 1]).toBeGreaterThanOrEqual(1_400);
}
