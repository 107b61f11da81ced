import { expect, test } from 'vitest';
import { eventually } from '../../harness/member.js';
import { intervalMs, type PlatformHub } from '../../platforms/hub.js';
import { G, withLeases } from './scene.js';

const hourMs = 3_600_000;

/** That the bridge finds this platform's Leases. Like the suites below, it may run beside other tests. */
export function leaseContract(base: PlatformHub) {
  const hub = withLeases(base);
  const { habit } = hub;

  test('a stock agent is heard whatever its clock says, is missed after G, and is heard again', async () => {
    const { cluster, agent } = await hub.onStock('skewed', { skewMs: hourMs });
    agent.skewMs = -3 * hourMs;
    await hub.bridgeHearsFor(G + 1_000);
    expect(cluster.states).toEqual(['ready']);
    expect(Math.round(((await hub.sentAtMs(cluster)) - Date.now()) / hourMs)).toBe(-3);

    agent.skewMs = hourMs;
    await agent.stop();
    expect((await cluster.reaches('silent')) - agent.lastRenewalAtMs).toBeGreaterThanOrEqual(G);
    await hub.shows(cluster, 'Unknown');
    expect(hub.conditionOf(cluster).reason).toBe(habit.reasons.Unknown);

    agent.start();
    await cluster.reaches('ready');
    await hub.shows(cluster, 'True');
    expect(hub.conditionOf(cluster).message).toMatch(/stock agent/);
    expect(cluster.states).toEqual(['ready', 'silent', 'ready']);
    expect(hub.mirrorWrites(cluster)).toBe(0);
  });

  test('a cluster whose agent once worked, and was dead before rollcall heard it, is evicted', async () => {
    const cluster = await hub.create('long-dead', { startupGracePeriod: '1h', evictionDelay: '1s' });
    const { condition, fields } = habit.joined;
    if (condition) await hub.setCondition(cluster, condition, 'True', 'Joined');
    else await cluster.patch({ status: fields }, 'status');
    await cluster.patch({ metadata: { annotations: { 'rollcall.dev/startup-grace-period': `${G}ms` } } });
    await cluster.reaches('evicted');
    expect(await hub.bridged(cluster)).toBeUndefined();
  });
}

/** What else the bridge does, alike on every platform that has a Lease. */
export function bridgeSuite(base: PlatformHub) {
  const hub = withLeases(base);
  const { world, habit } = hub;

  test('a new Lease, a touched one and an Unknown are no beats', async () => {
    const cluster = await hub.create('leftover');
    const { resource, ...ref } = hub.leaseRef(cluster);
    await world.kube.create(resource, { metadata: ref, spec: { renewTime: '2100-01-01T00:00:00.000000Z' } });
    await world.kube.patch(hub.leaseRef(cluster), { metadata: { labels: { touched: 'yes' } } });
    await hub.setCondition(cluster, habit.condition, 'Unknown', 'Stock');
    await hub.bridgeHearsFor(2_000);
    expect(await hub.bridged(cluster)).toBeUndefined();
    expect(cluster.states).toEqual([]);

    // The agent's own True is one, with no renewal.
    await hub.setCondition(cluster, habit.condition, 'True', 'Stock');
    await eventually(async () => expect(await hub.bridged(cluster)).toBeDefined());
  });

  test.runIf(habit.reasons.False)(
    "a stock agent's False makes the cluster unhealthy, and stays the agent's",
    async () => {
      const { cluster, agent } = await hub.onStock('unwell');
      agent.healthy = false;
      await cluster.reaches('unhealthy');
      expect(hub.conditionOf(cluster)).toMatchObject({
        status: 'False',
        message: expect.stringMatching(/^The stock agent/),
      });
      agent.healthy = true;
      await cluster.reaches('ready');
      expect(hub.statuses(cluster)).toEqual(['True', 'False', 'True']);
    },
  );

  test('stale node agents show in a condition beside the others', async () => {
    const { cluster } = await hub.onStock('nodes');
    const others = cluster.object.status.conditions;
    const report = { version: 1, total: 3, stale: 1, names: ['node-b'], validForMs: 600_000 };
    world.nats.publish('rollcall.v1.nodes.nodes', JSON.stringify(report));
    const added = expect.objectContaining({ type: 'NodeAgentsHealthy', status: 'False' });
    await eventually(() => expect(cluster.object.status.conditions).toEqual([...others, added]));
    expect(cluster.states).toEqual(['ready']);
  });
}

/** The same for the mirror, on a hub that has it on. */
export function mirrorSuite(base: PlatformHub) {
  const hub = withLeases(base);
  const { world, habit } = hub;

  test('a cluster on NATS alone is mirrored beside the stock controller, with no fight and no echo', async () => {
    const cluster = await hub.onNats('mirrored');
    const controller = hub.stockController(cluster);
    const stock = habit.lease(cluster.object, intervalMs);
    expect(await hub.lease(cluster)).toMatchObject(stock);
    await hub.bridgeHearsFor(1.5 * G + 1_000);
    expect(controller.calledUnknown).toEqual([]);
    expect(hub.statuses(cluster)).toEqual(['True']);
    expect(hub.mirrorWrites(cluster)).toBeGreaterThan(1);

    cluster.stopBeating();
    await hub.shows(cluster, 'Unknown');
    await cluster.reaches('silent');
    await world.hearsFor(intervalMs);
    const { renewTime } = (await hub.lease(cluster)).spec;
    await world.hearsFor(3 * intervalMs);
    expect((await hub.lease(cluster)).spec.renewTime).toBe(renewTime);
    expect(hub.statuses(cluster)).toEqual(['True', 'Unknown']);
    expect(await hub.bridged(cluster)).toBeUndefined();
  });

  test('a cluster moves from its stock agent to NATS and back, and is Ready throughout', async () => {
    const { cluster, agent } = await hub.onStock('moves');
    const controller = hub.stockController(cluster, 2 * G);
    cluster.startBeating();
    await cluster.patch({ metadata: { annotations: { 'rollcall.dev/nats-only': 'true' } } });
    await agent.stop();
    await hub.isMirrored(cluster);
    await eventually(() => expect(hub.standing(cluster).viaLease).toBeUndefined());

    agent.start();
    await eventually(() => expect(hub.standing(cluster).viaLease).toBe(true));
    // The mirror rightly steps in for an agent that a busy machine holds up, so any three renewals in a row will do.
    await eventually(async () => {
      const [writes, renewals] = [hub.mirrorWrites(cluster), agent.renewals];
      await eventually(() => expect(agent.renewals).toBeGreaterThan(renewals + 3));
      expect(hub.mirrorWrites(cluster)).toBe(writes);
    }, 30_000);
    cluster.stopBeating();
    await hub.bridgeHearsFor(G + 500);

    expect(cluster.states).toEqual(['ready']);
    expect(hub.statuses(cluster)).toEqual(['True']);
    expect(controller.calledUnknown).toEqual([]);
  });

  test('the mirror does not cover for a stock agent that has stopped, and the cluster is kept but not Ready', async () => {
    const { cluster, agent } = await hub.onStock('uncovered', {}, { evictionDelay: '1s' });
    await hub.needsStockAgent(cluster, G);
    cluster.startBeating();
    await agent.stop();
    await eventually(() => expect(cluster.waiting).toMatch(/^StillAnswers/));
    await hub.shows(cluster, 'Unknown');
    expect([cluster.states, hub.mirrorWrites(cluster)]).toEqual([['ready', 'silent'], 0]);
  });

  const saysFalse = habit.reasons.False !== undefined;
  test(`an unhealthy beat ${saysFalse ? 'does not stop' : 'stops'} the mirror`, async () => {
    const cluster = await hub.onNats('ailing');
    cluster.startBeating({ healthy: false });
    if (saysFalse) {
      await hub.shows(cluster, 'False');
      await hub.isMirrored(cluster, 2);
    } else {
      const illAtMs = Date.now();
      await hub.shows(cluster, 'Unknown');
      // A mirror that went on until the verdict would have renewed for the whole of G.
      expect(Date.parse((await hub.lease(cluster)).spec.renewTime) - illAtMs).toBeLessThan(G - 2 * intervalMs);
    }
    cluster.startBeating();
    await hub.shows(cluster, 'True');
    await hub.isMirrored(cluster);
    expect(await hub.bridged(cluster)).toBeUndefined();
  });
}
