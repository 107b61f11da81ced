import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect } from 'vitest';
import type { Mode } from '../../domain/liveness/policy.js';
import { formatTime } from '../../domain/text/text.js';
import { platformNamed } from '../../platforms/index.js';
import type { PlatformName, Right } from '../../platforms/platform.js';
import { hubRights } from '../../platforms/rights.js';
import { type ClusterOptions, platformFixture } from '../../sandbox/platforms/index.js';
import { type Proxy, startProxy } from '../../sandbox/proxy.js';
import type { Flags, Service } from '../../sandbox/rollcall.js';
import { StockAgent, type StockAgentOptions } from '../../sandbox/stock/agent.js';
import type { StockPlatform } from '../../sandbox/stock/habits.js';
import { eventually, type Member } from '../harness/member.js';
import { useWorld, type World } from '../harness/world.js';
import { ProbedMember } from './probed.js';
import { grant } from './rights.js';

/** A probed cluster is the hub's own API server at another address, unless `server` is given. */
type Options = ClusterOptions & { server?: Parameters<typeof ProbedMember.behind>[2] };

export const patiently = { timeoutMs: 30_000 };
export const hubUser = 'user-1';
/** A fifth of G, as in Open Cluster Management. Each Lease costs the API server a write this often. */
export const intervalMs = 600;

export const logOf = (service: Service): any[] =>
  readFileSync(service.process.logPath, 'utf8')
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));

/**
 * A world whose hub runs on this platform, with the rights that the platform asks for and no others. The file fails
 * if they were not enough for all that its tests made the hub do.
 */
export function usePlatform(
  name: PlatformName,
  flags: Flags = {},
  {
    controllers = [] as string[],
    proxied = false,
    restarts = false,
    rights = [] as Right[],
    prepare = (async () => {}) as (world: World) => Promise<void>,
  } = {},
) {
  const settings = { platform: name, mode: 'enforce', heartbeatInterval: `${intervalMs}ms`, ...flags };
  const isOn = (key: string) => flags[key] === true;
  const switches = {
    mirrorLeases: isOn('mirrorLeases'),
    manageLifecycle: isOn('manageLifecycle'),
    guard: isOn('guard'),
    judgePush: isOn('judgePush'),
  };
  const fixture = platformFixture(name);
  const platform = platformNamed(name, switches);
  const world = useWorld({ ...fixture, hub: false, stack: { kubernetes: { controllers } } });
  const ways: Proxy[] = [];
  const running: { stop(): unknown }[] = [];
  const probes = name === 'argocd';
  /** An object that has no status shows its verdict in the standing alone. */
  function conditionIn(object: any) {
    if (!probes) return platform.conditionOf(object);
    const { verdict = 'waiting', reason, message } = platform.standingOf(object) ?? {};
    const status = { ready: 'True', unhealthy: 'False', silent: 'Unknown', waiting: undefined }[verdict];
    return status && { status, reason, message };
  }

  const hub = {
    probes,
    name,
    ...switches,
    platform,
    world,
    /** With `proxied`, the hub's way to the API server. */
    proxy: undefined as Awaited<ReturnType<typeof startProxy>> | undefined,
    startReplica() {
      const url = hub.proxy && `https://127.0.0.1:${hub.proxy.port}`;
      return world.startHub(settings, { env: { KUBECONFIG: world.stack.kubernetes.kubeconfigFor(hubUser, url) } });
    },

    async create(cluster: string, options?: Options) {
      const probed = probes
        ? await ProbedMember.behind(world, cluster, options?.server ?? world.stack.kubernetes)
        : undefined;
      await fixture.createCluster(world.kube, cluster, { ...options, spec: { ...probed?.data, ...options?.spec } });
      const member = probed ?? world.member(cluster);
      if (probed) ways.push(probed.way);
      running.push({ stop: () => member.stopBeating() });
      return member;
    },
    /** A new cluster that beats over NATS, once both its writes have landed: the status, and the rest. */
    async ready(cluster: string, options?: Options) {
      const member = await hub.create(cluster, options);
      member.startBeating();
      await hub.shows(member, 'True');
      await member.reaches('ready');
      return member;
    },
    conditionOf: (member: Member) => member.object && conditionIn(member.object),
    shows: (member: Member, status: string, reason?: string) =>
      eventually(() => expect(hub.conditionOf(member)).toMatchObject({ status, ...(reason && { reason }) })),
    /** Each status that its condition has had. */
    statuses: (member: Member) =>
      member.versions
        .flatMap(({ object }) => conditionIn(object)?.status ?? [])
        .filter((status, at, all) => status !== all[at - 1]),
    standing: (member: Member) => platform.standingOf(member.object)!,

    /** Reads, edits and writes as a controller does, starting again on a conflict. */
    edit: (member: Member, patchFor: (object: any) => any, subresource?: 'status') =>
      eventually(async () => {
        const object = await member.get();
        const patch = patchFor(object);
        const metadata = { ...patch.metadata, resourceVersion: object.metadata.resourceVersion };
        return member.patch({ ...patch, metadata }, subresource);
      }),
    setCondition(member: Member, type: string, status: string, reason: string) {
      const now = formatTime(Date.now());
      const times = { lastTransitionTime: now, ...(name === 'gardener' && { lastUpdateTime: now }) };
      const added = { type, status, reason, message: 'From a stand-in.', ...times };
      const others = (object: any) => (object.status?.conditions ?? []).filter((each) => each.type !== type);
      return hub.edit(member, (object) => ({ status: { conditions: [...others(object), added] } }), 'status');
    },

    /** Starts a stand-in for one of the platform's own parts. */
    run<Part extends { start(): Part; stop(): unknown }>(part: Part) {
      running.push(part);
      return part.start();
    },
    stockAgent: (member: Member, options: Partial<StockAgentOptions> = {}): StockAgent =>
      hub.run(new StockAgent(world.kube, name as StockPlatform, member.name, { intervalMs, ...options })),
    /** Waits until the hub has seen it renew at a pace that fits the grace period. Only then is its silence a verdict. */
    needsStockAgent: (member: Member, graceMs: number) =>
      eventually(async () => {
        const { data } = (await world.store.last(`rollcall.v1.hub.lease.${member.name}`))!;
        expect(JSON.parse(Buffer.from(data).toString()).everyMs).toBeLessThanOrEqual(graceMs / 2);
      }),
    /** Stops every stand-in, and every cluster's beats. */
    hush: async () => void (await Promise.all(running.splice(0).map((part) => part.stop()))),
  };

  beforeAll(async () => {
    await fixture.prepare(world.kube);
    await prepare(world);
    await grant(world, hubUser, [...hubRights(platform, settings.mode as Mode), ...rights]);
    if (proxied) hub.proxy = await startProxy(world.stack.kubernetes.port);
    world.hub = await hub.startReplica();
  });
  afterAll(async () => {
    await hub.hush();
    const refused = world.writesBy(hubUser).filter(({ responseStatus }) => responseStatus?.code === 403);
    const complaints = world.services
      .flatMap(logOf)
      // An API server that is starting refuses every read for a moment.
      .filter((line) => !restarts && /missing (the )?right/.test(JSON.stringify(line)));
    await Promise.all([hub.proxy, ...ways].map((proxy) => proxy?.stop()));
    // A hook that throws would keep the world's own from running.
    if (refused.length + complaints.length > 0) await world.stop();
    expect({ refused, complaints }).toEqual({ refused: [], complaints: [] });
  });
  return hub;
}

export type PlatformHub = ReturnType<typeof usePlatform>;
