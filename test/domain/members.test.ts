import { expect, it } from 'vitest';
import { judge } from '../../domain/liveness/judge.js';
import { Members } from '../../domain/relay/fleet.js';
import { at, clusterOf, evidenceAt } from './fixtures.js';

it('knows the shortest grace period through changes and removals', () => {
  const members = new Members();
  const set = (name: string, gracePeriodMs: number) => {
    members.upsert(clusterOf({ gracePeriodMs }, { name }), undefined, false, at(0));
    return members.shortestGraceMs();
  };
  expect([members.shortestGraceMs(), set('a', 40), set('b', 30), set('b', 50)]).toEqual([undefined, 40, 30, 40]);
  members.remove('a');
  expect(members.shortestGraceMs()).toBe(50);
});

it('lists a member as due only while its own standing waits', () => {
  const members = new Members();
  const cluster = clusterOf();
  const idle = judge(undefined, cluster, evidenceAt(0));
  const waiting = { ...idle, wait: 'RateLimited' as const };
  const dueAfter = (change: () => unknown) => (change(), [...members.due()].length);
  const wait = () => members.upsert(cluster, waiting, false, at(0));
  const endings = [
    () => members.upsert(cluster, idle, false, at(0)),
    () => members.upsert({ ...cluster, uid: 'another' }, waiting, false, at(0)),
    () => members.remove('a'),
  ];
  for (const ending of endings) expect([dueAfter(wait), dueAfter(ending)]).toEqual([1, 0]);
});

it('notes the first sight of a member once store time is known, and again if the clock steps back', () => {
  const members = new Members();
  members.advance({ nowMs: at(1) });
  const member = members.upsert(clusterOf(), undefined, false, undefined);
  // A step back is a deaf spell, which has every member assessed again.
  const sights = [10, 20, 5, 30].map((second) => {
    members.advance({ nowMs: at(second), pulse: { atMs: at(second), seq: second, maxGapMs: 2_000 } as any });
    return member.firstSeenMs;
  });
  expect(sights).toEqual([10, 10, 5, 5].map(at));
});
