import { afterAll, beforeAll, expect, vi } from 'vitest';
import { leaseResource } from '../../../clients/kubernetes/leases.js';
import { type ClusterOptions, platformFixture } from '../../../sandbox/platforms/index.js';
import type { Flags } from '../../../sandbox/rollcall.js';
import { StockAgent, type StockAgentOptions } from '../../../sandbox/stock/agent.js';
import { StockController } from '../../../sandbox/stock/controller.js';
import { habits, type StockPlatform } from '../../../sandbox/stock/habits.js';
import type { Member } from '../../harness/member.js';
import { useWorld } from '../../harness/world.js';

export const G = 4_000;
export const intervalMs = 500;

/** Most of these checks ask a server, so they are made less often than the harness's. */
const eventually = (check: () => unknown, timeout = 60_000) => vi.waitFor(check, { timeout, interval: 200 });

/** A platform's hub with rollcall in it, and stand-ins for the stock parts. */
export function useStockHub(platform: StockPlatform, flags: Flags = {}) {
  const fixture = platformFixture(platform);
  const settings = {
    platform,
    mode: 'enforce',
    mirrorLeases: true,
    heartbeatInterval: `${intervalMs}ms`,
    gracePeriod: `${G}ms`,
    startupGracePeriod: '5m',
    recoveryThreshold: '0s',
    evictionDelay: 'never',
    ...flags,
  };
  const world = useWorld({ ...fixture, hub: settings });
  const running: { stop(): Promise<void> }[] = [];
  const stopStock = () => Promise.all(running.splice(0).map((part) => part.stop()));
  beforeAll(() => fixture.prepare(world.kube));
  afterAll(stopStock);

  const conditionIn = (object: any, type = habits[platform].condition) =>
    object?.status?.conditions?.find((condition: any) => condition.type === type);
  const leaseRef = (cluster: Member) => ({ resource: leaseResource, ...habits[platform].leaseRef(cluster.name) });

  const hub = {
    platform,
    world,
    stopStock,
    conditionIn,
    leaseRef,
    async create(name: string, options: Parameters<typeof fixture.createCluster>[2] = {}) {
      await fixture.createCluster(world.kube, name, { ...options, labels: { test: name } });
      return world.member(name);
    },
    agent(cluster: Member, options: Partial<StockAgentOptions> = {}) {
      const agent = new StockAgent(world.kube, platform, cluster.name, { intervalMs, ...options });
      running.push(agent);
      return agent.start();
    },
    /** For this cluster alone. */
    controller(cluster: Member, gracePeriodMs = 1.5 * G) {
      const controller = new StockController(world.kube, platform, {
        gracePeriodMs,
        labelSelector: `test=${cluster.name}`,
      });
      running.push(controller);
      return controller.start();
    },
    async onStock(name: string, options: Partial<StockAgentOptions> = {}, timings?: ClusterOptions['timings']) {
      const cluster = await hub.create(name, { timings });
      const agent = hub.agent(cluster, options);
      await cluster.reaches('ready');
      await hub.shows(cluster, 'True');
      return { cluster, agent };
    },
    async onNats(name: string) {
      const cluster = await hub.create(name);
      cluster.startBeating();
      await hub.shows(cluster, 'True');
      await hub.isMirrored(cluster);
      return cluster;
    },

    shows: (cluster: Member, status: string) =>
      eventually(() => expect(conditionIn(cluster.object)?.status).toBe(status)),
    /** Every status that its condition has had. */
    statuses(cluster: Member) {
      const all = cluster.versions.map(({ object }) => conditionIn(object)?.status).filter(Boolean);
      return all.filter((status, at) => status !== all[at - 1]);
    },
    standing: (cluster: Member) => JSON.parse(cluster.object.metadata.annotations['rollcall.dev/standing']),
    lease: (cluster: Member): Promise<any> => world.kube.get(leaseRef(cluster), { timeoutMs: 30_000 }),
    bridged: (cluster: Member) => world.store.last(`rollcall.v1.hub.lease.${cluster.name}`),
    mirrorWrites(cluster: Member) {
      const { name, namespace } = leaseRef(cluster);
      const isIt = ({ objectRef: ref }: any) =>
        ref?.resource === 'leases' && ref.name === name && ref.namespace === namespace;
      return world.writesBy('hub').filter((entry) => isIt(entry) && entry.responseStatus.code < 300).length;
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

export type StockHub = ReturnType<typeof useStockHub>;
