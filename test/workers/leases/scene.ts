import { expect, vi } from 'vitest';
import { leaseResource } from '../../../clients/kubernetes/leases.js';
import type { ClusterOptions } from '../../../sandbox/platforms/index.js';
import type { StockAgentOptions } from '../../../sandbox/stock/agent.js';
import { StockController } from '../../../sandbox/stock/controller.js';
import { habits, type StockPlatform } from '../../../sandbox/stock/habits.js';
import type { Member } from '../../harness/member.js';
import { hubUser, patiently, type PlatformHub } from '../../platforms/hub.js';

/** Longer than the hub's own, since a renewal has further to go than a beat. */
export const G = 4_000;
const unhurried = { gracePeriod: `${G}ms`, startupGracePeriod: '5m', recoveryThreshold: '0s', evictionDelay: 'never' };

/** Most of these checks ask a server, so they are made less often than the harness's. */
const eventually = <T>(check: () => T, timeout = 60_000) => vi.waitFor(check, { timeout, interval: 200 });

/** A platform's hub, with what a test needs to see of its Leases. */
export function withLeases(base: PlatformHub) {
  const { world } = base;
  const platform = base.name as StockPlatform;
  const habit = habits[platform];
  const leaseRef = (cluster: Member) => ({ resource: leaseResource, ...habit.leaseRef(cluster.name) });

  const hub = {
    ...base,
    habit,
    leaseRef,
    create: (name: string, timings?: ClusterOptions['timings']) =>
      base.create(name, { timings: { ...unhurried, ...timings }, labels: { test: name } }),
    /** For this cluster alone. */
    stockController: (cluster: Member, gracePeriodMs = 1.5 * G) =>
      base.run(new StockController(world.kube, platform, { gracePeriodMs, labelSelector: `test=${cluster.name}` })),
    async onStock(name: string, options: Partial<StockAgentOptions> = {}, timings?: ClusterOptions['timings']) {
      const cluster = await hub.create(name, timings);
      const agent = base.stockAgent(cluster, options);
      await cluster.reaches('ready');
      await base.shows(cluster, 'True');
      return { cluster, agent };
    },
    async onNats(name: string) {
      const cluster = await hub.create(name);
      cluster.startBeating();
      await base.shows(cluster, 'True');
      await hub.isMirrored(cluster);
      return cluster;
    },

    lease: (cluster: Member): Promise<any> => world.kube.get(leaseRef(cluster), patiently),
    bridged: (cluster: Member) => world.store.last(`rollcall.v1.hub.lease.${cluster.name}`),
    /** Waits for a bridged beat that has the agent's own time in it, as one made of a renewal does. */
    sentAtMs: (cluster: Member) =>
      eventually(async () => {
        const { sentAt } = JSON.parse(Buffer.from((await hub.bridged(cluster))!.data).toString());
        expect(sentAt).toBeDefined();
        return Date.parse(sentAt);
      }),
    mirrorWrites(cluster: Member) {
      const { name, namespace } = leaseRef(cluster);
      const isIt = ({ objectRef: ref }: any) =>
        ref?.resource === 'leases' && ref.name === name && ref.namespace === namespace;
      return world.writesBy(hubUser).filter((entry) => isIt(entry) && entry.responseStatus.code < 300).length;
    },
    /** Waits for this many more renewals by the mirror. */
    async isMirrored(cluster: Member, renewals = 1) {
      const times = new Set([(await hub.lease(cluster))?.spec.renewTime]);
      await eventually(async () => {
        const { spec, metadata } = (await hub.lease(cluster)) ?? {};
        if (spec && spec.renewTime === metadata.annotations?.['rollcall.dev/mirrored-renew-time'])
          times.add(spec.renewTime);
        expect(times.size - 1).toBeGreaterThanOrEqual(renewals);
      });
    },
    bridgeSinceMs: async () => (await world.store.lastPulse())?.bridgeSinceMs,
    /** Like `hearsFor`, for the bridge as well. */
    async bridgeHearsFor(ms: number) {
      const fromMs = Date.now();
      const heardForMs = async () => {
        const pulse = await world.store.lastPulse();
        return pulse?.bridgeSinceMs === undefined ? 0 : pulse.atMs - Math.max(fromMs, pulse.bridgeSinceMs);
      };
      await Promise.all([
        world.hearsFor(ms),
        eventually(async () => expect(await heardForMs()).toBeGreaterThanOrEqual(ms), ms + 60_000),
      ]);
    },
  };
  return hub;
}

export type LeaseHub = ReturnType<typeof withLeases>;
