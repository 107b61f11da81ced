import { expect, test } from 'vitest';
import { judge } from '../../domain/liveness/judge.js';
import { obstaclesOf } from '../../domain/text/obstacles.js';
import { at, beatAt, clusterOf, evidenceAt } from './fixtures.js';

test('every obstacle is listed, also those behind stale health and an incident', () => {
  const cluster = clusterOf({}, { hold: { untilMs: at(900) } });
  const ill = (second: number) => beatAt(second, { healthy: false, sinceMs: at(10), stale: true });
  const standing = { ...judge(undefined, cluster, evidenceAt(10, ill(10))), dataAtRisk: 'it would delete a claim' };
  const evidence = evidenceAt(400, ill(399), { paused: true, incident: { id: 'i-1', rule: 'share' } });

  expect(obstaclesOf({ cluster, standing, evidence }).map(({ reason }) => reason)).toEqual([
    'StaleHealth',
    'Held',
    'Paused',
    'Braked',
    'WouldLoseData',
  ]);
});
