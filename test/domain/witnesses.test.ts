import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { livezOf, mayConnectTo } from '../../domain/eviction/address.js';
import { nextTrialMs } from '../../domain/eviction/trials.js';
import { nextQuestion } from '../../domain/eviction/witnesses.js';
import { judge } from '../../domain/liveness/judge.js';
import { at, beatAt, clusterOf, evidenceAt, fleetOf, seeded } from './fixtures.js';
import { Timeline } from './timeline.js';

const diagnosis = async (hub: Timeline) => (await hub.object()).metadata.annotations['rollcall.dev/diagnosis'];
const agentDies = (status: number | undefined, policy = {}) =>
  new Timeline(policy).answer(status).beat().until(100).die();

describe('a cluster whose agent has stopped', () => {
  it.each([200, 401, 403, 429])('is kept while its API server answers %i', async (status) => {
    const hub = agentDies(status).until(1_000);
    expect(await hub.story()).toEqual(['0 ready', '140 silent HeartbeatStopped', '440 StillAnswers']);
    expect(await diagnosis(hub)).toBe(
      `AgentDown: the agent is silent, but https://a.example answered the hub ${status}`,
    );
    // At the verdict, and each grace period after it.
    expect(await hub.questions()).toBe(22);
  });

  it.each([
    [500, 'ApiServerIll'],
    [302, 'Unreachable'],
    [undefined, 'Unreachable'],
  ])('is evicted on time if the answer is %s', async (status, word) => {
    const hub = agentDies(status).until(500);
    expect(await hub.evictions()).toEqual([status ? 440 : 444]);
    expect([await diagnosis(hub), await hub.questions()]).toEqual([expect.stringMatching(`^${word}: `), 2]);
  });

  it('is evicted as ever with no witness, and says so', async () => {
    const hub = new Timeline().beat().until(100).die().until(500);
    expect([await hub.evictions(), await diagnosis(hub)]).toEqual([[440], expect.stringMatching(/^NoWitness: /)]);
  });

  it('is asked again just before the eviction', async () => {
    const hub = agentDies(undefined).until(430).answer(200).until(600);
    expect((await hub.story()).at(-1)).toBe('440 StillAnswers');
  });

  it('is evicted one grace period after the answers stop', async () => {
    const hub = agentDies(200).until(600).answer(500).until(800);
    expect(await hub.evictions()).toEqual([660]);
  });

  it('outlasts one question that goes unanswered', async () => {
    expect(await agentDies(200).until(600).answer(undefined).until(630).answer(200).until(900).evictions()).toEqual([]);
  });

  it('is still kept when the hub and the workflow are lost', async () => {
    expect(await agentDies(200).until(430).restart().loseStream().until(1_000).evictions()).toEqual([]);
  });

  it('is evicted after agentDownDelay, and never before its eviction delay', async () => {
    expect(await agentDies(200, { agentDownDelayMs: 600_000 }).until(800).evictions()).toEqual([740]);
    expect(await agentDies(200, { agentDownDelayMs: 0 }).until(800).evictions()).toEqual([440]);
  });

  it('recovers at once while a question hangs, and loses its diagnosis', async () => {
    const hub = agentDies(undefined).until(141).beat().until(200);
    expect([(await hub.story()).at(-1), await diagnosis(hub)]).toEqual(['141 ready', undefined]);
  });
});

it.each([
  ['APIServerUnreachable', 401, false],
  ['APIServerUnhealthy', 200, false],
  ['APIServerUnhealthy', 401, true],
  ['DiskFull', 200, true],
  ['AgentCannotCheck', undefined, false],
])('an agent says %s, and the witness %s. Evicted: %s', async (reason, status, evicted) => {
  const hub = new Timeline().answer(status).beat().until(100).beat({ healthy: false, reason });
  expect(await hub.until(600).evictions()).toEqual(evicted ? [430] : []);
});

it('an agent of format 1 whose token is refused is in doubt', async () => {
  const report = { healthy: false, reason: 'APIServerUnhealthy', message: '/livez answered 401: Unauthorized' };
  const hub = new Timeline().beat().until(100).beat(report).until(600);
  expect(await hub.story()).toEqual(['0 ready', '130 unhealthy AgentCannotCheck']);
});

it('a healthy cluster is not asked by its workflow', async () => {
  expect(await new Timeline().answer(200).beat().until(600).questions()).toBe(0);
});

it('in a mass outage only a sample is asked at the verdict, and every one before its eviction', () => {
  const asks = fleetOf(5_000).map((name) => {
    const cluster = clusterOf({}, { name, witness: { url: 'https://a.example', id: 'x' } });
    const evidence = evidenceAt(100, beatAt(10), { fleetDown: 5_000 });
    return nextQuestion({ cluster, evidence, standing: judge(undefined, cluster, evidence) });
  });
  expect(asks).not.toContain(undefined);
  expect(asks.filter((ask) => ask?.againAfterMs).length).toBeCloseTo(500, -2);
});

it('a witness is tried at once, hourly while it works, sooner while it fails, and anew when it changes', () => {
  const cluster = clusterOf({}, { witness: { url: 'https://a.example', id: 'x' } });
  const trial = { uid: cluster.uid, id: 'x', says: 'refused', detail: '401', failures: 0, atMs: at(0) } as const;
  const trials = [undefined, trial, { ...trial, says: 'none', failures: 2 } as const, { ...trial, id: 'y' }];
  expect(trials.map((each) => nextTrialMs(cluster, each, at(5), 3))).toEqual([at(5), at(3_600), at(20), at(5)]);
  expect(trials.map((each) => nextTrialMs(cluster, each, at(5), 1e4))).toEqual([at(5), at(1e4), at(20), at(5)]);
});

describe("an API server's address", () => {
  it.each([
    'https://api.example:6443',
    'https://127.0.0.1/',
    'https://10.0.0.1',
    'https://[::1]:6443',
    'https://[fd12::1]',
  ])('may be %s', (url) => expect(String(livezOf(url))).toBe(`${url.replace(/\/$/, '')}/livez`));

  it.each([
    'http://api.example',
    'api.example:6443',
    'https://user:secret@api.example',
    'https://api.example/admin',
    'https://api.example/?x=1',
    'https://169.254.169.254',
    'https://0xa9fea9fe',
    'https://2852039166',
    'https://169.254.1.1.',
    'https://0.0.0.0',
    'https://[::]',
    'https://[FE80::1]',
    'https://[::ffff:169.254.169.254]',
    'https://[::ffff:0.0.0.0]',
    'https://[64:ff9b::a9fe:a9fe]',
    'https://[fd00:ec2::254]',
    'https://224.0.0.1',
    '',
  ])('may not be %j', (url) => expect(livezOf(url)).toHaveProperty('refused'));

  it('is judged alike as IPv4 and mapped into IPv6', () => {
    fc.assert(
      fc.property(
        fc.oneof(
          fc.ipV4(),
          fc.nat(255).map((last) => `169.254.0.${last}`),
        ),
        (address) => {
          expect(mayConnectTo(`::ffff:${address}`)).toBe(mayConnectTo(address));
          if (address.startsWith('169.254.')) expect(mayConnectTo(address)).toBe(false);
        },
      ),
      seeded,
    );
  });
});
