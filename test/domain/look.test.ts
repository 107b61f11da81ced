import { expect, it } from 'vitest';
import { judge } from '../../domain/liveness/judge.js';
import { decide } from '../../domain/liveness/look.js';
import { beatAt, clusterOf, evidenceAt } from './fixtures.js';

it("does not bind the old id again when the store's clock steps back after a rebind", () => {
  const [old, cluster] = [beatAt(500, { clusterId: 'old' }), clusterOf({}, { rebind: 'once' })];
  const rebound = judge(judge(undefined, clusterOf(), evidenceAt(500, old)), cluster, evidenceAt(505, old));
  const back = decide('review', { name: 'a' }, cluster, rebound, evidenceAt(100, old)).standing;
  expect(back.clusterId).toBeUndefined();
  expect(decide('review', { name: 'a' }, cluster, back, evidenceAt(600, old)).standing.clusterId).toBeUndefined();
  const next = evidenceAt(110, beatAt(110, { clusterId: 'new', seq: 600 }));
  expect(decide('review', { name: 'a' }, cluster, back, next).standing.clusterId).toBe('new');
});

it("does not bind the old id again when the rebind comes after the store's clock has stepped back", () => {
  const old = beatAt(500, { clusterId: 'old' });
  const bound = judge(undefined, clusterOf(), evidenceAt(500, old));
  const rebound = decide('review', { name: 'a' }, clusterOf({}, { rebind: 'once' }), bound, evidenceAt(100, old));
  expect([bound.clusterId, rebound.standing.clusterId]).toEqual(['old', undefined]);
});
