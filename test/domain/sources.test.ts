import { describe, expect, test } from 'vitest';
import { afterOutage, bridgedHealth, isAgentsChange, isStale } from '../../domain/leases/health.js';
import type { Beat } from '../../domain/liveness/beat.js';
import { judge } from '../../domain/liveness/judge.js';
import type { Cluster, Policy } from '../../domain/liveness/policy.js';
import { type Standing, stateOf } from '../../domain/liveness/standing.js';
import { evidenceOf } from '../../domain/relay/member.js';
import { at, beatAt, clusterOf, defaults, evidenceAt, startMs } from './fixtures.js';

/** What an agent says at this second, or nothing if it is silent. */
type Script = (second: number) => Partial<Beat> | undefined;
const always: Script = () => ({});
const never: Script = () => undefined;
const until =
  (end: number, report = {}): Script =>
  (second) =>
    second <= end ? report : undefined;
const from =
  (start: number, report: Partial<Beat>): Script =>
  (second) =>
    second < start ? {} : { sinceMs: at(start), ...report };

interface Scene {
  nats: Script;
  lease: Script;
  cluster?: Partial<Cluster>;
  policy?: Partial<Policy>;
  leaseMirrored?: boolean;
  dataAtRisk?: (second: number) => string | undefined;
  orderedAt?: number;
}

/** Judges every ten seconds, with a permit at hand. G is 40 s and E is 300 s. */
function story({ cluster: fields, policy, leaseMirrored, dataAtRisk, orderedAt = Infinity, ...scripts }: Scene) {
  const cluster = clusterOf({ hasLease: true, failureThresholdMs: 0, ...policy }, fields);
  const sources: { nats?: Beat; lease?: Beat } = {};
  const lines: string[] = [];
  let standing: Standing | undefined;
  let told = 'waiting';
  for (let second = 0; second <= 900; second += 10) {
    for (const source of ['nats', 'lease'] as const) {
      const report = scripts[source](second);
      if (report) sources[source] = beatAt(second, { sinceMs: startMs, ...report });
    }
    const nowMs = at(second);
    const previous = { atMs: nowMs, hearing: { sinceMs: startMs, sinceSeq: 0 } };
    const pulse: any = { atMs: nowMs, seq: 1e6, maxGapMs: 10_000, previous, bridgeSinceMs: startMs };
    const order = { action: 'evict', outageMs: standing?.downSinceMs ?? 0 } as const;
    const approvals = new Map(second >= orderedAt ? [[cluster.uid, order]] : []);
    const evidence = evidenceOf(
      { cluster, standing, sources, leaseMirrored, firstSeenMs: startMs },
      { nowMs, pulse, paused: false, approvals },
    );
    standing = judge(standing, cluster, { ...evidence, permitUntilMs: Infinity, dataAtRisk: dataAtRisk?.(second) });
    const now = standing.wait ?? (stateOf(standing) === 'unhealthy' ? standing.reason : stateOf(standing));
    if (now !== told) lines.push(`${second} ${(told = now)}`);
  }
  return lines.join(', ');
}

describe.each([{}, { illHealthIsSilence: true }])('a cluster with both agents, where %j', (policy) => {
  test.each<[string, Scene, string]>([
    ['the stock agent stops', { nats: always, lease: until(100) }, '0 ready, 140 silent, 440 StillAnswers'],
    ["rollcall's agent stops", { nats: until(100), lease: always }, '0 ready'],
    ['both stop', { nats: until(110), lease: until(100) }, '0 ready, 140 silent, 440 evicted'],
    [
      'one stops after the other',
      { nats: until(500), lease: until(100) },
      '0 ready, 140 silent, 440 StillAnswers, 580 evicted',
    ],
    [
      'the stock agent returns',
      { nats: always, lease: (second) => (second <= 100 || second >= 600 ? {} : undefined) },
      '0 ready, 140 silent, 440 StillAnswers, 600 ready',
    ],
    ['the stock agent is given up', { nats: always, lease: until(100), cluster: { natsOnly: true } }, '0 ready'],
    ['the mirror has taken its place', { nats: always, lease: until(100), leaseMirrored: true }, '0 ready'],
    ['someone has only written its condition', { nats: always, lease: until(0, { unrenewed: true }) }, '0 ready'],
    ['it never had a stock agent', { nats: always, lease: never }, '0 ready'],
    [
      'the stock agent is too slow for G',
      { nats: always, lease: (second) => (second % 60 ? undefined : { everyMs: 60_000 }) },
      '0 ready',
    ],
  ])('%s', (_, scene, expected) => expect(story({ ...scene, policy })).toBe(expected));
});

const clockOff = { healthy: false, reason: 'ClockOutOfSync' };
const ill = { healthy: false, reason: 'ClusterNotReady' };

test.each<[string, Scene, string]>([
  [
    "an agent's own reason is not overruled by a stock agent that has stopped",
    { nats: from(200, { healthy: false, reason: 'DiskFull' }), lease: until(100) },
    '0 ready, 140 silent, 200 DiskFull, 440 evicted',
  ],
  ['a slow clock is doubt', { nats: never, lease: from(100, clockOff) }, '0 ready, 100 ClockOutOfSync'],
  [
    "rollcall's agent speaks for a slow clock",
    { nats: from(300, { healthy: false, reason: 'APIServerUnreachable' }), lease: from(100, clockOff) },
    '0 ready, 300 APIServerUnreachable, 600 evicted',
  ],
  [
    'stale ill health evicts nothing',
    { nats: never, lease: (second) => from(100, { ...ill, stale: second < 500 || undefined })(second) },
    '0 ready, 100 ClusterNotReady, 400 StaleHealth, 500 evicted',
  ],
  [
    'one that died before rollcall came is evicted',
    { nats: never, lease: never, cluster: { workedBefore: true } },
    '60 silent, 360 evicted',
  ],
  ['one whose agent never worked is not', { nats: never, lease: never }, '60 silent'],
  [
    'data at risk holds an eviction until a read finds none',
    { nats: never, lease: until(100), dataAtRisk: (second) => ({ 440: 'a claim', 700: '' })[second] },
    '0 ready, 140 silent, 440 WouldLoseData, 700 evicted',
  ],
  [
    'or until an operator orders it',
    { nats: never, lease: until(100), dataAtRisk: () => 'a claim', orderedAt: 500 },
    '0 ready, 140 silent, 440 WouldLoseData, 500 evicted',
  ],
])('%s', (_, scene, expected) => expect(story(scene)).toBe(expected));

describe('the condition', () => {
  const [yes, no, unknown] = ['True', 'False', 'Unknown'].map((status) => ({ status }));

  test.each([
    ['True over an Unknown', unknown, yes, true],
    ['False over True', yes, no, true],
    ['our own True', unknown, { status: 'True', message: 'rollcall: All is well.' }, false],
    ['an Unknown', yes, unknown, false],
    ['no change', yes, yes, false],
  ])("whether it is the agent's change: %s", (_, before, now, is) => expect(isAgentsChange(before, now)).toBe(is));

  const pull = { policy: defaults };
  const push = { ...pull, probed: true } as const;
  const doubt = { healthy: false, reason: 'AgentCannotCheck' };
  test.each([
    ['none', {}, undefined, pull, { healthy: true }],
    ['False', { condition: no }, { healthy: true }, pull, { healthy: false }],
    ['Unknown after ill health', { condition: unknown }, ill, pull, ill],
    ['Unknown at first', { condition: unknown }, undefined, pull, { healthy: true }],
    ['a stale False', { condition: no, stale: true }, undefined, pull, { stale: true }],
    ['True from before the clock went off', { condition: yes, clockOff: true }, undefined, pull, clockOff],
    [
      'False where ill health is silence',
      { condition: no },
      undefined,
      { policy: { ...defaults, illHealthIsSilence: true } },
      { healthy: true },
    ],
    ['none on a Push cluster', {}, undefined, push, doubt],
    [
      "the prober's own trouble",
      { condition: { status: 'False', reason: 'StatusCollectionFailed' } },
      undefined,
      push,
      doubt,
    ],
  ])('gives a beat its health: %s', (_, shown, last, cluster, health) =>
    expect(bridgedHealth(shown, last, cluster)).toMatchObject(health),
  );

  test('is stale after an outage for as long again and G more, or until the agent writes it', () => {
    const outage = afterOutage(afterOutage(undefined, at(100), 60_000), at(110), 5_000);
    expect([199, 200].map((second) => isStale(outage, at(0), defaults, at(second)))).toEqual([true, false]);
    expect(isStale(outage, at(111), defaults, at(120))).toBe(false);
    expect(isStale(afterOutage(undefined, at(0), 86_400_000), -Infinity, defaults, at(1_040))).toBe(false);
  });
});

test('a cluster that was in doubt before the upgrade stays so, though its agent once worked', () => {
  const inDoubt = judge(undefined, clusterOf(), evidenceAt(100));
  const upgraded = judge(inDoubt, clusterOf({}, { workedBefore: true }), evidenceAt(1_000));
  expect(upgraded).toMatchObject({ reason: 'NeverHeard', notReadySinceMs: undefined });
});
