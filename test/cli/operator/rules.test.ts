import { describe, expect, test } from 'vitest';
import { checkClocks, checkExpiries } from '../../../cli/operator/doctor/clocks.js';
import { judgeTaintPolicies, judgeVolumes } from '../../../cli/operator/doctor/karmada.js';
import { judgePlacements } from '../../../cli/operator/doctor/placements.js';
import { statusLines } from '../../../cli/operator/status/text.js';
import { unmarkings } from '../../../cli/operator/uninstall/marks.js';
import { plain } from '../../../cli/output/colour.js';
import { judge } from '../../../domain/liveness/judge.js';
import { bindingOf } from '../../../platforms/karmada/bindings.js';
import { native } from '../../../platforms/native/platform.js';
import { incidentsStatus } from '../../../reports/incidents.js';
import { fleetStatus } from '../../../reports/status/report.js';
import { at, beatAt, clusterOf, epoch, evidenceAt } from '../../domain/fixtures.js';

const object = (name: string, rest: object = {}, metadata: object = {}) => ({
  metadata: { name, namespace: 'apps', uid: name, resourceVersion: '1', ...metadata },
  ...rest,
});

describe('Placements', () => {
  const [unreachable, unavailable] = ['unreachable', 'unavailable'].map((name) => ({
    key: `cluster.open-cluster-management.io/${name}`,
    operator: 'Exists',
  }));
  const both = [unreachable, unavailable];
  const judge = (tolerations: unknown, mode: 'observe' | 'enforce' = 'observe') =>
    judgePlacements([object('web', { spec: { tolerations } })], mode).map(
      ({ result, message }) => `${result}: ${message}`,
    );

  test.each([
    ['none', undefined, /^warning.*as soon as/],
    ['one of the two keys', [unreachable], /^warning.*as soon as/],
    ['another effect', both.map((each) => ({ ...each, effect: 'NoSelectIfNew' })), /^warning.*as soon as/],
    [
      'a value that the taint lacks',
      both.map((each) => ({ ...each, operator: 'Equal', value: 'x' })),
      /^warning.*as soon as/,
    ],
    ['one key for a while', [unreachable, { ...unavailable, tolerationSeconds: 300 }], /^warning.*tolerationSeconds/],
    ['both keys for ever', both, /^warning.*for ever today/],
    ['both keys, by key alone', both.map((each) => ({ key: each!.key })), /^warning.*for ever today/],
    ["both keys and rollcall's", [...both, { key: 'rollcall.dev/evicted' }], /^ok/],
    ['every taint', [{ operator: 'Exists' }], /^ok/],
  ])('tolerating %s', (_, tolerations, expected) =>
    expect(judge(tolerations)).toEqual([expect.stringMatching(expected)]),
  );

  test('before mode enforce, nothing is advised that would switch failover off', () =>
    expect(judgePlacements([object('web')], 'observe')).toMatchObject([
      { fix: expect.stringMatching(/^Leave them as they are/) },
    ]));

  test.each([
    ['none', undefined, ['ok']],
    ['both keys for a while', both.map((each) => ({ ...each, tolerationSeconds: 60 })), ['ok']],
    ['one key for ever', [unreachable], ['warning', 'ok']],
    ['every taint, on purpose', [{ operator: 'Exists' }], ['ok']],
  ])('under the guard, tolerating %s', (_, tolerations, results) =>
    expect(
      judgePlacements([object('web', { spec: { tolerations } })], 'enforce', true).map(({ result }) => result),
    ).toEqual(results),
  );

  test('in mode enforce, tolerating both keys is what is wanted', () =>
    expect(judge(both, 'enforce')).toEqual(['ok: rollcall governs eviction for 1 of 1 Placement']));
});

describe('on Karmada', () => {
  const listed = (name: string, syncMode: string, accepted: boolean): any => ({
    object: { metadata: { name }, spec: { syncMode } },
    cluster: { name, accepted },
  });
  const clusters = [listed('pull', 'Pull', true), listed('push', 'Push', false)];
  const policy = (effect: string, targetClusters?: object) =>
    ({ metadata: { name: 'old' }, spec: { taints: [{ key: 'down', effect }], targetClusters } }) as any;

  test.each([
    ['none', [], [['push']]],
    ['one for every cluster', [policy('NoExecute')], [['old, on pull']]],
    ['one for the Push cluster', [policy('NoExecute', { clusterNames: ['push'] })], [undefined]],
    ['one that evicts nothing', [policy('NoSchedule')], [['push']]],
  ])('ClusterTaintPolicies: %s', (_, policies, names) =>
    expect(judgeTaintPolicies(policies, clusters, true).map((finding: any) => finding.names)).toEqual(names),
  );

  test('the policy of a volume claim on one judged cluster is named', () => {
    const annotations = { 'clusterpropagationpolicy.karmada.io/name': 'db' };
    const claimOn = (name: string) =>
      bindingOf(
        object(
          name,
          { spec: { resource: { kind: 'PersistentVolumeClaim', name }, clusters: [{ name }] } },
          { annotations },
        ),
      );
    expect(judgeVolumes(['pull', 'push'].map(claimOn), clusters)).toMatchObject([
      { names: ['ClusterPropagationPolicy db, on pull'] },
    ]);
  });
});

test('a skewed clock is named, and a slow answer is not taken for one', () => {
  expect(checkClocks([{ server: 'NATS', leastMs: 60_000, mostMs: 60_010 }])).toMatchObject([
    { result: 'warning', names: ['NATS is 1m ahead of this machine'] },
  ]);
  expect(checkClocks([{ server: 'NATS', leastMs: -9_000, mostMs: 9_000 }])).toMatchObject([{ result: 'ok' }]);
});

test('a credential is a warning in its last week, and a failure after it', () => {
  const expiries = [-1, 6, 8].map((days) => ({ what: 'NATS user JWT', expiresAtMs: 1e12 + days * 86_400_000 }));
  expect(checkExpiries(expiries, 1e12).map(({ result }) => result)).toEqual(['failed', 'warning', 'ok']);
});

test('uninstall unmarks an object of an unexpected shape, and leaves lookalike keys', () => {
  const labels = { 'rollcall.dev/state': 'ready', 'not.rollcall.dev/state': 'x' };
  const odd = object('odd', { spec: { taints: 'none' }, status: { conditions: 7 } }, { labels });
  expect(unmarkings(odd, { conditionTypes: ['Ready'], fields: ['standing'] }).map(({ write }) => write)).toEqual([
    { patch: { metadata: { labels: { 'rollcall.dev/state': null } } } },
  ]);
});

test('status shows an ailing hub, brakes that are still on, orphans and skipped objects', () => {
  const nowMs = 1e12;
  const defaults = { ...native.defaults, maxHoldMs: 1 };
  const groups = [
    { name: 'eu', untilMs: nowMs + 1 },
    { name: 'us', untilMs: nowMs - 1 },
  ];
  const pulse: any = { atMs: nowMs, seq: 1, maxGapMs: 2_000, tenure: 'ailing', brakes: { groups } };
  const hub: any = {
    source: 'pulse',
    reading: { platform: native, defaults },
    facts: { platform: 'native', defaults },
  };
  const orphans = [
    { name: 'hash-web', why: 'WorkMissing', dueMs: nowMs + 90_000 },
    { name: 'hash-db', why: 'OtherHub', dueMs: nowMs },
  ];
  const clusters = [{ cluster: 'a', uid: 'a', count: 5, waiting: 'Braked', orphans, throughMs: 0, released: false }];
  const status = fleetStatus(
    hub,
    {
      nowMs,
      objects: [object('a'), object('odd', { spec: { taints: 1 } })],
      snapshot: { nowMs, pulse, bySubject: new Map() },
      pause: 'none',
      orphans: { braked: true, clusters, unowned: [] },
    },
    {},
  );
  const text = statusLines(status, plain).join('\n');
  expect(text).toMatch(
    /^Hub +AILING.*\nEvictions +BRAKED in eu\nClusters +1: 1 waiting\nWitnesses +1 of 1 have none.*\nOrphans +5 pending; their deletion is BRAKED$/m,
  );
  expect(text).toMatch(/^a +hash-web +WorkMissing +in 1m30s\na +hash-db +OtherHub +due, Braked\na +and 3 more$/m);
  expect(text).toMatch(/^odd +spec.taints: /m);
});

test('an incident says that approval evicts a probed cluster, unless the hub is deaf to it', () => {
  const cluster = clusterOf({}, { agentless: 'member' });
  const probe = beatAt(10);
  const standing = judge(judge(undefined, cluster, evidenceAt(10, probe)), cluster, evidenceAt(50, probe));
  const incident = {
    id: 'i-1',
    causes: [{ rule: 'share', down: 3, of: 3 }],
    openedMs: at(30),
    fromMs: at(10),
    announced: true,
  };
  const pulse: any = {
    epoch,
    atMs: at(400),
    previous: { atMs: at(399), hearing: { sinceMs: at(0), sinceSeq: 1 } },
    incidents: { open: [incident], closed: [] },
  };
  const memberWith = (more: object) => {
    const miss = { seq: 500, atMs: at(395), detail: 'timed out', ...more };
    const listed = { object: object('a'), cluster, standing, sources: { probe }, miss };
    return incidentsStatus([listed], { nowMs: at(400), pulse, paused: false }).open[0]!.clusters[0];
  };

  expect(memberWith({ previous: { atMs: at(385), sinceMs: at(0) } })).toMatchObject({
    evictedOnApproval: true,
    onApproval: 'evicted',
  });
  expect(memberWith({ deaf: true })).toMatchObject({
    evictedOnApproval: false,
    onApproval: expect.stringMatching(/^kept while HubDeaf/),
  });
});
