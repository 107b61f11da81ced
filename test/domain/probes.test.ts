import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loneBeat } from '../../domain/liveness/beat.js';
import { judge } from '../../domain/liveness/judge.js';
import type { Cluster } from '../../domain/liveness/policy.js';
import { agentOrProbe, isUnprovenAddress, type Outcome, reportOf } from '../../domain/probes/beats.js';
import { chooseControls, hubTrouble } from '../../domain/probes/blame.js';
import { probeGapMs, probeProof, probeTimeoutMs } from '../../domain/probes/hearing.js';
import { nextProbeMs, secondTryInMs } from '../../domain/probes/schedule.js';
import { evidenceOf, type Member } from '../../domain/relay/member.js';
import { nativeDefaults } from '../../platforms/native/timings.js';

const policy = { ...nativeDefaults, mode: 'enforce' as const, maxHoldMs: 0 };
const at = (seconds: number) => 1e12 + seconds * 1_000;
const beatAt = (seconds: number, report: object = {}) =>
  loneBeat({ healthy: true, ...report }, { epoch: 1, seq: seconds + 1, atMs: at(seconds) });
const clusterNamed = (name: string, url = 'https://10.0.0.1'): Cluster => ({
  name,
  uid: name,
  accepted: true,
  deleting: false,
  policy,
  agentless: 'member',
  witness: { url, id: url },
});

/** A cluster that answers at 0 s, and then what each later second brings. Gives the second of its verdict, if any. */
function silentAt(events: Record<number, 'answer' | 'miss' | 'deaf'>, untilSeconds = 300) {
  const member: Member = { cluster: clusterNamed('a'), drifted: false, sources: { probe: beatAt(0) } };
  for (let second = 0; second <= untilSeconds; second++) {
    const nowMs = at(second);
    const event = events[second];
    if (event === 'answer') member.sources.probe = beatAt(second);
    else if (event) {
      const record = event === 'deaf' ? { deaf: true } : { previous: probeProof(member, policy, nowMs) };
      member.miss = { detail: 'ECONNREFUSED', ...record, seq: second + 1, atMs: nowMs };
    }
    const previous = { atMs: nowMs - 1_000, hearing: { sinceMs: at(-100), sinceSeq: 0 } };
    const pulse: any = { epoch: 1, seq: second, atMs: nowMs, maxGapMs: 10_000, previous };
    member.standing = judge(member.standing, member.cluster, evidenceOf(member, { nowMs, pulse }));
    if (member.standing.verdict === 'silent') return second;
  }
  return undefined;
}
const every10s = (event: 'answer' | 'miss' | 'deaf', from: number, to = 300) =>
  Object.fromEntries(Array.from({ length: (to - from) / 10 + 1 }, (_, step) => [from + 10 * step, event]));

describe('the silence of a probed cluster', () => {
  test('is a verdict one grace period after its last answer, while each probe is missed', () => {
    expect(silentAt(every10s('miss', 10))).toBe(40);
    expect(silentAt(every10s('miss', 14, 294))).toBe(40);
  });

  test('never counts while nobody probes, or the hub cannot get out', () => {
    expect(silentAt({})).toBeUndefined();
    expect(silentAt(every10s('deaf', 10))).toBeUndefined();
    expect(silentAt({ 14: 'miss' })).toBeUndefined();
  });

  test('starts again after a deaf spell', () => {
    expect(silentAt({ 10: 'miss', ...every10s('miss', 100) })).toBe(140);
    expect(silentAt({ ...every10s('deaf', 20, 90), ...every10s('miss', 100) })).toBe(140);
  });

  test("is ended by another replica's answers", () => {
    expect(silentAt({ ...every10s('miss', 10), ...every10s('answer', 13, 293) })).toBeUndefined();
  });

  test('is not proved by a miss that was stored late', () => {
    const miss = { detail: '', seq: 9, atMs: at(39), previous: { atMs: at(10), sinceMs: 0 } };
    expect(probeProof({ sources: { probe: beatAt(0) }, miss }, policy, at(40))?.sinceMs).toBe(at(39));
  });

  test('with any timings, leaves time for a probe to time out, and needs a proof within the grace period', () => {
    const timings = fc.record({
      intervalMs: fc.integer({ min: 100, max: 1e7 }),
      ratio: fc.integer({ min: 3, max: 50 }),
    });
    const holds = fc.property(timings, ({ intervalMs, ratio }) => {
      const given = { ...policy, heartbeatIntervalMs: intervalMs, gracePeriodMs: ratio * intervalMs };
      expect(probeGapMs(given)).toBeGreaterThan(1.25 * intervalMs + probeTimeoutMs(given));
      expect(probeGapMs(given)).toBeLessThan(given.gracePeriodMs);
    });
    fc.assert(holds, { seed: 1 });
  });
});

describe("a probe's beat", () => {
  const url = 'https://a.test';
  test.for([
    [{ says: 'alive' }, true, 'healthy'],
    [{ says: 'refused' }, true, 'AgentCannotCheck'],
    [{ says: 'refused' }, false, 'healthy'],
    [{ says: 'ill' }, true, 'APIServerUnhealthy'],
    [{ says: 'unasked' }, true, 'AgentCannotCheck'],
    [{ says: 'none', failure: 'trust' }, true, 'AgentCannotCheck'],
    [{ says: 'none', failure: 'status' }, true, 'AgentCannotCheck'],
    [{ says: 'none', failure: 'address' }, true, 'AgentCannotCheck'],
    [{ says: 'none', failure: 'server' }, true, undefined],
    [{ says: 'none', failure: 'name' }, true, undefined],
  ] as const)('for %o, with credentials %s, is %s', ([outcome, credentials, expected]) => {
    const report = reportOf({ detail: 'x', ...outcome }, url, credentials);
    expect(report?.healthy ? 'healthy' : report?.reason).toBe(expected);
  });

  test('proves only the address that answered', () => {
    const body = (outcome: Partial<Outcome>) =>
      Buffer.from(JSON.stringify(reportOf({ says: 'alive', detail: '', ...outcome }, url, true)));
    expect(isUnprovenAddress(url, body({}), true)).toBe(false);
    expect(isUnprovenAddress(url, body({ says: 'refused' }), false)).toBe(false);
    expect(isUnprovenAddress('https://typo.test', body({}), false)).toBe(true);
    expect(isUnprovenAddress(url, body({ says: 'unasked' }), false)).toBe(true);
    expect([true, false].map((hadAgent) => isUnprovenAddress(url, undefined, hadAgent))).toEqual([true, false]);
  });

  test("gives way to an agent that is on time, and takes over before the agent's silence is overdue", () => {
    const nats = beatAt(0, { healthy: false, reason: 'DiskFull' });
    expect(agentOrProbe({ nats, probe: beatAt(12) }, policy)).toMatchObject({ reason: 'DiskFull', atMs: at(12) });
    expect(agentOrProbe({ nats, probe: beatAt(15) }, policy)).toMatchObject({ healthy: true, atMs: at(15) });
    expect(agentOrProbe({ nats: beatAt(90), probe: beatAt(15) }, policy)?.atMs).toBe(at(90));
  });
});

describe('whose fault a failed probe is', () => {
  const peer = (name: string, seconds?: number, url?: string, report?: object) => ({
    cluster: clusterNamed(name, url),
    standing: { heard: seconds !== undefined } as any,
    sources: { probe: seconds === undefined ? undefined : beatAt(seconds, report) },
  });
  const missed = peer('missed', 1_000);
  const blames = (failure: Outcome['failure'], controlAnswered: boolean, others: any[], who = missed) =>
    hubTrouble({ says: 'none', detail: 'x', failure }, controlAnswered, who, [who, ...others]) ? 'hub' : 'cluster';

  test("is the cluster's when another answers, unless the resolver failed", () => {
    const failures = ['server', 'route', 'name', 'resolver'] as const;
    expect(failures.map((failure) => blames(failure, true, []))).toEqual(['cluster', 'cluster', 'cluster', 'hub']);
    expect(failures.map((failure) => blames(failure, false, []))).toEqual(['cluster', 'hub', 'hub', 'hub']);
  });

  test("is the hub's when all that were answering have stopped, but not for the last one left", () => {
    expect(blames('server', false, [peer('b', 992)])).toBe('hub');
    expect(blames('server', false, [peer('b', 5_000)])).toBe('hub');
    expect(blames('server', false, [peer('long-dead', 100), peer('never')])).toBe('cluster');
  });

  test("is the hub's when the store has forgotten who answered", () => {
    const forgotten = { ...peer('a'), standing: { heard: true } };
    expect(blames('server', false, [peer('b')], forgotten)).toBe('hub');
    expect(blames('server', false, [peer('b')], peer('new'))).toBe('cluster');
  });

  test('is asked of three clusters that are answering, and of named ones after a failed look-up', () => {
    const doubted = peer('doubted', 100, undefined, { healthy: false, reason: 'AgentCannotCheck' });
    const peers = [
      peer('dead', 0),
      doubted,
      peer('named', 91, 'https://1a.test:6443'),
      peer('v6', 92, 'https://[::1]'),
    ];
    const chosen = (byName: boolean, more: any[] = []) =>
      chooseControls([...peers, ...more], byName, at(100), () => 0.99).map(({ cluster }) => cluster.name);
    expect(chosen(false, [peer('b', 95), peer('newest', 99)])).toEqual(['newest', 'named', 'v6']);
    expect(chosen(true)).toEqual(['named']);
  });
});

test('probes are spread over the interval, and each cluster keeps its pace', () => {
  const clusters = Array.from({ length: 2_000 }, (_, index) => clusterNamed(`edge-${index}`));
  const perSecond = Array<number>(10).fill(0);
  for (const cluster of clusters) {
    const first = nextProbeMs(cluster, 0);
    perSecond[Math.floor((first - 1) / 1_000)]! += 1;
    expect(nextProbeMs(cluster, first)).toBe(first + 10_000);
  }
  expect(Math.max(...perSecond)).toBeLessThan(250);
});

test('a replica that stands by tries only once a beat is late', () => {
  const waitMs = (beatAtMs?: number) => secondTryInMs(clusterNamed('a'), beatAtMs, at(20));
  expect([at(20), at(10), at(7), undefined, at(9_000)].map(waitMs)).toEqual([12_500, 2_500, 0, 0, 12_500]);
});
