import { expect, it } from 'vitest';
import { judge } from '../../domain/judge.js';
import { decide } from '../../domain/look.js';
import { beatAt, clusterOf, evidenceAt } from './fixtures.js';

it("does not bind the old id again when the store's clock steps back after a rebind", () => {
  const [old, cluster] = [beatAt(500, { clusterId: 'old' }), clusterOf({}, { rebind: 'once' })];
  const rebound = judge(judge(undefined, clusterOf(), evidenceAt(500, old)), cluster, evidenceAt(505, old));
  const back = decide('review', { name: 'a' }, cluster, rebound, evidenceAt(100, old)).standing;
  expect(back.clusterId).toBeUndefined();
  const next = evidenceAt(110, beatAt(110, { clusterId: 'new', seq: 600 }));
  expect(decide('review', { name: 'a' }, cluster, back, next).standing.clusterId).toBe('new');
});
