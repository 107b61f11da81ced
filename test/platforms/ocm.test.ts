import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually } from '../harness/member.js';
import { G } from '../harness/world.js';
import { bridgeSuite, leaseContract } from '../workers/leases/suite.js';
import { ocmTaintRules, startWebhook } from './admission.js';
import { contract, loneContract, stockContract, type Words } from './contract.js';
import { hubUser, logOf, usePlatform } from './hub.js';

// No grace period is given, so it is five intervals.
const hub = usePlatform('ocm', { gracePeriod: undefined, startupGracePeriod: '30s' });
const { world } = hub;

const words: Words = {
  type: 'ManagedClusterConditionAvailable',
  ready: 'ManagedClusterAvailable',
  unknown: 'ManagedClusterLeaseUpdateStopped',
  notReady: 'ManagedClusterKubeAPIServerUnavailable',
  effects: ['NoSelectIfNew', 'NoSelect'],
  missing: ['karmada', 'Cluster in cluster.karmada.io/v1alpha1'],
};

let webhook: Awaited<ReturnType<typeof startWebhook>>;
beforeAll(async () => {
  webhook = await startWebhook(world, world.resource, '', ocmTaintRules);
  const probe = await hub.create('probe', { spec: { hubAcceptsClient: false } });
  const taints = [{ key: 'dated', effect: 'NoSelect', timeAdded: '2020-01-01T00:00:00Z' }];
  await eventually(() =>
    expect(world.kube.patch(probe.ref, { spec: { taints } }, { dryRun: true })).rejects.toMatchObject({ status: 400 }),
  );
});
afterAll(() => webhook?.stop());

describe.concurrent('Open Cluster Management', () => {
  afterAll(hub.hush);

  test('a shorter Lease duration waits for the agent to speed up, and then shortens detection', async () => {
    const cluster = await hub.ready('quicker', { spec: { leaseDurationSeconds: 3 } });
    cluster.stopBeating();
    await cluster.patch({ spec: { leaseDurationSeconds: 1 } });
    await eventually(() => expect(Date.now() - cluster.lastBeatAtMs).toBeGreaterThan(6_000));
    cluster.startBeating();
    await eventually(() =>
      expect(Date.now()).toBeGreaterThan(hub.platform.standingOf(cluster.object)!.formerGrace!.untilMs - 4_000),
    );
    expect(cluster.states).toEqual(['ready']);

    cluster.stopBeating();
    expect((await cluster.passes('silent')) - cluster.lastBeatAtMs).toBeGreaterThanOrEqual(5_000);
    await hub.shows(cluster, 'Unknown');
    expect(hub.conditionOf(cluster).message).toContain('No heartbeat for 5s.');
  });

  test('the agent starts and stops with acceptance, follows the Lease duration, and logs each', async () => {
    const cluster = await hub.create('joins', {
      spec: { hubAcceptsClient: false, leaseDurationSeconds: 2 },
      timings: { failureThreshold: '1m' },
    });
    const accept = (status: string) => hub.setCondition(cluster, 'HubAcceptedManagedCluster', status, 'ByAnAdmin');
    const agent = await world.start('agent', { cluster: 'joins', heartbeatInterval: '500ms' }, { until: '/healthz' });
    const told = () => logOf(agent).filter(({ intervalMs }) => intervalMs !== undefined);
    const lastBeat = async () => (await world.store.last('rollcall.v1.beat.joins'))?.seq;
    await eventually(() => expect(told().at(-1).msg).toMatch(/not accepted/));
    await eventually(async () => expect(await (await fetch(`${agent.url}/readyz`)).text()).toBe('ok\n'));

    await accept('True');
    await hub.shows(cluster, 'True');
    expect(told().at(-1)).toMatchObject({ level: 'info', msg: expect.stringMatching(/accepted/), intervalMs: 2_000 });
    await cluster.patch({ spec: { leaseDurationSeconds: 1 } });
    await eventually(() => expect(told().at(-1).intervalMs).toBe(1_000));

    await accept('False');
    await eventually(() => expect(told().at(-1).msg).toMatch(/not accepted/));
    await cluster.reaches('waiting');
    await world.hearsFor(1_000);
    const stoppedAt = await lastBeat();
    await world.hearsFor(G);
    expect(stoppedAt).toBeDefined();
    expect(await lastBeat()).toBe(stoppedAt);
    expect(hub.statuses(cluster)).toEqual(['True']);
    await agent.process.kill();
  });

  stockContract(hub);
  contract(hub, words);
  leaseContract(hub);
  bridgeSuite(hub);

  test('with no mirror, a stock controller that calls a NATS-only cluster Unknown is not fought', async () => {
    const cluster = await hub.ready('contradicted', { timings: { evictionDelay: 'never' } });
    await hub.setCondition(cluster, words.type, 'Unknown', words.unknown);
    await world.hearsFor(2 * G);
    expect(hub.statuses(cluster)).toEqual(['True', 'Unknown']);
    expect(cluster.states).toEqual(['ready']);
  });

  test("the taint webhook dates rollcall's taints, and refuses none of its writes", async () => {
    const cluster = await hub.ready('tainted', { timings: { evictionDelay: '1s' } });
    cluster.startBeating({ healthy: false });
    await cluster.reaches('evicted');
    cluster.stopBeating();
    await eventually(() => expect(cluster.taints).toContain('rollcall.dev/unreachable:NoSelectIfNew'));
    cluster.startBeating();
    await cluster.reaches('ready');

    const taints = cluster.versions.flatMap(({ object }) => object.spec.taints ?? []);
    expect(new Set(taints.map(({ key }) => key))).toEqual(
      new Set(['not-ready', 'evicted', 'unreachable'].map((name) => `rollcall.dev/${name}`)),
    );
    expect(taints.filter(({ timeAdded }) => !timeAdded)).toEqual([]);
    expect(webhook.refusals.filter(({ user }) => user === hubUser)).toEqual([]);
  });

  test('a negative Lease duration is reported and falls back, as 0 does, with no run of writes', async () => {
    const cluster = await hub.ready('negative', { spec: { leaseDurationSeconds: -5 } });
    await eventually(async () =>
      expect((await cluster.events()).map(({ note }) => note)).toContainEqual(
        expect.stringContaining('leaseDurationSeconds is -5'),
      ),
    );
    const { length } = cluster.versions;
    await world.hearsFor(G);
    expect(cluster.versions).toHaveLength(length);
    expect(hub.platform.standingOf(cluster.object)).toMatchObject({ verdict: 'ready', gracePeriodMs: G });
  });
});

describe('Open Cluster Management, one test at a time', () => loneContract(hub));
