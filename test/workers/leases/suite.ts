import { describe, expect, test } from 'vitest';
import { habits } from '../../../sandbox/stock/habits.js';
import { eventually } from '../../harness/member.js';
import { G, intervalMs, type StockHub } from './hub.js';

const hourMs = 3_600_000;

/** What the bridge and the mirror do on every platform that has a Lease. */
export function leaseSuite(hub: StockHub) {
  const { world, platform } = hub;

  describe.concurrent(`beside the stock parts of ${platform}`, () => {
    test('a stock agent is heard whatever its clock says, is missed after G, and is heard again', async () => {
      const { cluster, agent } = await hub.onStock('skewed', { skewMs: hourMs });
      agent.skewMs = -3 * hourMs;
      await hub.bridgeHearsFor(G + 1_000);
      expect(cluster.states).toEqual(['ready']);
      const { sentAt } = JSON.parse(Buffer.from((await hub.bridged(cluster))!.data).toString());
      if (sentAt) expect(Date.parse(sentAt)).toBeLessThan(Date.now() - 2 * hourMs);

      agent.skewMs = hourMs;
      await agent.stop();
      expect((await cluster.reaches('silent')) - agent.lastRenewalAtMs).toBeGreaterThanOrEqual(G);
      await hub.shows(cluster, 'Unknown');
      expect(hub.conditionIn(cluster.object).reason).toBe(habits[platform].reasons.Unknown);

      agent.start();
      await cluster.reaches('ready');
      await hub.shows(cluster, 'True');
      expect(hub.conditionIn(cluster.object).message).toMatch(/stock agent/);
      expect(cluster.states).toEqual(['ready', 'silent', 'ready']);
      expect(hub.mirrorWrites(cluster)).toBe(0);
    });

    test('a cluster on NATS alone is mirrored beside the stock controller, with no fight and no echo', async () => {
      const cluster = await hub.onNats('mirrored');
      const controller = hub.controller(cluster);
      const stock = habits[platform].lease(cluster.object, intervalMs);
      expect(await hub.lease(cluster)).toMatchObject(stock);
      await hub.bridgeHearsFor(1.5 * G + 1_000);
      expect(controller.calledUnknown).toEqual([]);
      expect(hub.statuses(cluster)).toEqual(['True']);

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
      const controller = hub.controller(cluster, 2 * G);
      cluster.startBeating();
      await agent.stop();
      await hub.isMirrored(cluster);
      await eventually(() => expect(hub.standing(cluster).viaLease).toBeUndefined());

      agent.start();
      await eventually(() => expect(hub.standing(cluster).viaLease).toBe(true));
      const [writes, renewals] = [hub.mirrorWrites(cluster), agent.renewals];
      await eventually(() => expect(agent.renewals).toBeGreaterThanOrEqual(renewals + 3));
      // One may have been on its way.
      expect(hub.mirrorWrites(cluster) - writes).toBeLessThanOrEqual(1);
      cluster.stopBeating();
      await hub.bridgeHearsFor(G + 500);

      expect(cluster.states).toEqual(['ready']);
      expect(hub.statuses(cluster)).toEqual(['True']);
      expect(controller.calledUnknown).toEqual([]);
    });

    test('a new Lease, a touched one and an Unknown are no beats', async () => {
      const cluster = await hub.create('leftover');
      const { resource, ...ref } = hub.leaseRef(cluster);
      await world.kube.create(resource, { metadata: ref, spec: { renewTime: '2100-01-01T00:00:00.000000Z' } });
      await world.kube.patch(hub.leaseRef(cluster), { metadata: { labels: { touched: 'yes' } } });
      const now = '2026-01-01T00:00:00Z';
      const unknown = {
        type: habits[platform].condition,
        status: 'Unknown',
        reason: 'Stock',
        message: '',
        lastTransitionTime: now,
        lastUpdateTime: now,
      };
      await cluster.patch(
        { status: { conditions: [...((await cluster.get()).status?.conditions ?? []), unknown] } },
        'status',
      );
      await hub.bridgeHearsFor(2_000);
      expect(await hub.bridged(cluster)).toBeUndefined();
      expect(cluster.states).toEqual([]);

      // The agent's own True is one, with no renewal.
      const conditions = (await cluster.get()).status.conditions.with(-1, { ...unknown, status: 'True' });
      await cluster.patch({ status: { conditions } }, 'status');
      await eventually(async () => expect(await hub.bridged(cluster)).toBeDefined());
    });

    test.runIf(platform !== 'gardener')(
      "a stock agent's False makes the cluster unhealthy, and stays the agent's",
      async () => {
        const { cluster, agent } = await hub.onStock('unwell');
        agent.healthy = false;
        await cluster.reaches('unhealthy');
        expect(hub.conditionIn(cluster.object)).toMatchObject({
          status: 'False',
          message: expect.stringMatching(/^The stock agent/),
        });
        agent.healthy = true;
        await cluster.reaches('ready');
        expect(hub.statuses(cluster)).toEqual(['True', 'False', 'True']);
      },
    );

    test(`an unhealthy beat ${platform === 'gardener' ? 'stops' : 'does not stop'} the mirror`, async () => {
      const cluster = await hub.onNats('ailing');
      cluster.startBeating({ healthy: false });
      if (platform !== 'gardener') {
        await hub.shows(cluster, 'False');
        await hub.isMirrored(cluster, 2);
      } else {
        const renewTime = await eventually(async () => {
          const { spec } = await hub.lease(cluster);
          await world.hearsFor(1_500);
          expect((await hub.lease(cluster)).spec.renewTime).toBe(spec.renewTime);
          return spec.renewTime;
        });
        await hub.shows(cluster, 'Unknown');
        expect((await hub.lease(cluster)).spec.renewTime).toBe(renewTime);
      }
      cluster.startBeating();
      await hub.shows(cluster, 'True');
      await hub.isMirrored(cluster);
      cluster.stopBeating();
      expect(await hub.bridged(cluster)).toBeUndefined();
    });

    test('stale node agents show in a condition beside the others', async () => {
      const { cluster } = await hub.onStock('nodes');
      const others = cluster.object.status.conditions;
      const report = { version: 1, total: 3, stale: 1, names: ['node-b'], validForMs: 600_000 };
      world.nats.publish('rollcall.v1.nodes.nodes', JSON.stringify(report));
      await eventually(() => expect(hub.conditionIn(cluster.object, 'NodeAgentsHealthy')?.status).toBe('False'));
      expect(cluster.object.status.conditions.slice(0, -1)).toEqual(others);
      expect(cluster.states).toEqual(['ready']);
    });
  });
}
