import { describe, expect, it } from 'vitest';
import { isToldByIncident } from '../../domain/eviction/notices.js';
import type { Evidence } from '../../domain/liveness/evidence.js';
import { judge } from '../../domain/liveness/judge.js';
import { decide } from '../../domain/liveness/look.js';
import type { Standing } from '../../domain/liveness/standing.js';
import type { Purpose } from '../../domain/protocol/looks.js';
import { Members } from '../../domain/relay/fleet.js';
import { at, beatAt, clusterOf, evidenceAt, fleetOf } from './fixtures.js';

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

it("leaves a verdict's Event to its incident only while over 500 are in one, and never an eviction's", () => {
  const kinds = ['ready', 'unhealthy', 'silent', 'waiting', 'evicted', 'eviction-announced'] as const;
  const members = new Members();
  const withoutEvent = () => kinds.filter((kind) => isToldByIncident({ kind }, members.inIncidents.size));
  const put = (name: string, incident?: Standing['incident']) => {
    const cluster = clusterOf({}, { name });
    members.upsert(cluster, { ...judge(undefined, cluster, evidenceAt(0, beatAt(0))), incident }, false, at(0));
  };
  for (const name of fleetOf(502)) put(name, { id: 'i', rule: 'together' });
  put('c0');
  expect(withoutEvent()).toEqual(['ready', 'unhealthy', 'silent']);
  members.remove('c1');
  expect(withoutEvent()).toEqual([]);
});

describe('a look', () => {
  const cluster = clusterOf();
  const ready = judge(undefined, cluster, evidenceAt(0, beatAt(0)));
  const silent = judge(ready, cluster, evidenceAt(40, beatAt(0)));
  const permit = { version: 1, uid: cluster.uid, untilMs: at(410) } as const;
  const evict = (read: Evidence, given: object = {}, purpose: Purpose = 'evict') =>
    decide(purpose, { name: 'a', standing: silent, permit: { ...permit, ...given } }, cluster, silent, read);

  it('evicts with a permit, and tells it once', () => {
    expect(evict(evidenceAt(400, beatAt(0))).transitions).toMatchObject([{ kind: 'evicted', from: 'silent' }]);
  });

  it('is dropped if a beat has come since', () => {
    expect(evict(evidenceAt(400, beatAt(399)))).toMatchObject({ dropped: true, standing: silent, transitions: [] });
  });

  it.each([
    ['an expired permit', evidenceAt(410, beatAt(0)), {}],
    ["another object's permit", evidenceAt(400, beatAt(0)), { uid: 'earlier' }],
    ['a pause that was not read', evidenceAt(400, beatAt(0), { paused: undefined }), {}],
    ['a brake that came on after the permit', evidenceAt(400, beatAt(0), { brake: 'group' }), {}],
  ])('does not evict with %s', (_, read, given) => {
    expect(evict(read, given).standing.evictedAtMs).toBeUndefined();
  });

  it('does not evict unasked when the reason has just become one that a witness can overrule', () => {
    const witnessed = clusterOf({}, { witness: { url: 'https://a.example', id: 'x' } });
    const ill = (second: number, reason: string) =>
      evidenceAt(second, beatAt(second, { healthy: false, reason, sinceMs: at(10) }));
    const full = judge(ready, witnessed, ill(40, 'DiskFull'));
    const request = { name: 'a', standing: full, permit, asks: true } as const;
    const evictedAtMs = (reason: string) =>
      decide('evict', request, witnessed, full, ill(400, reason)).standing.evictedAtMs;
    expect([evictedAtMs('DiskFull'), evictedAtMs('APIServerUnreachable')]).toEqual([at(400), undefined]);
  });

  it('tells a transition that an earlier attempt wrote before it failed', () => {
    const { transitions } = decide('check', { name: 'a', standing: ready }, cluster, silent, evidenceAt(41, beatAt(0)));
    expect(transitions).toMatchObject([{ kind: 'silent', atMs: at(40) }]);
  });

  it('rebuilds a wiped object from the workflow', () => {
    const { standing } = decide(
      'review',
      { name: 'a', standing: silent },
      cluster,
      undefined,
      evidenceAt(99, beatAt(0)),
    );
    expect(standing).toBe(silent);
  });
});
