import { expect, test } from 'vitest';
import { settingsHash } from '../../domain/liveness/policy.js';
import { readCluster } from '../../platforms/cluster.js';
import type { PlatformName } from '../../platforms/platform.js';
import { habits, type StockPlatform } from '../../sandbox/stock/habits.js';
import { connectHubKubernetes } from '../../workers/connect.js';
import { eventually, type Member } from '../harness/member.js';
import { E, G, silentLog } from '../harness/world.js';
import { hubUser, logOf, patiently, type PlatformHub } from './hub.js';
import { readingOn } from './objects.js';

/** What a platform calls things. Written out in each suite, so that it checks the adapter and does not echo it. */
export interface Words {
  /** Absent where the objects have no status. */
  type?: string;
  ready: string;
  unknown: string;
  /** Absent where ill health is silence. */
  notReady?: string;
  /** The taints' effects, at the verdict and on eviction. Absent where there are no taints. */
  effects?: [string, string];
  /** Another platform, and the API of it that this server lacks. */
  missing: [PlatformName, string];
}

const own = (member: Member) => member.taints.filter((taint) => taint.startsWith('rollcall.dev/'));

/** What every platform must do. These may run beside other tests. */
export function contract(hub: PlatformHub, words: Words) {
  const { world } = hub;
  const [atVerdict, onEviction] = words.effects ?? [];
  const taints = (...wanted: string[]) => (words.effects ? wanted.map((taint) => `rollcall.dev/${taint}`) : []);

  test("a silent cluster is Unknown after G, evicted after E and restored on its return; others' parts stay", async () => {
    const cluster = await hub.ready('dies', { labels: { team: 'blue' }, annotations: { note: 'mine' } });
    const ready = { type: words.type, status: 'True', reason: words.ready };
    if (words.type) {
      expect(cluster.object.status.conditions).toContainEqual(expect.objectContaining(ready));
      await hub.setCondition(cluster, 'Other', 'False', 'SomeoneElses');
    }
    // A platform's own taint for a new cluster may outlast the first verdict by a write.
    await eventually(() => expect(cluster.taints).toEqual([]));
    const theirs = { key: 'example.com/gpu', value: 'yes', effect: atVerdict };
    const before: any = await hub.edit(cluster, ({ metadata, spec }) => ({
      metadata: { finalizers: [...(metadata.finalizers ?? []), 'example.com/keep'] },
      spec: words.effects ? { taints: [...(spec.taints ?? []), theirs] } : {},
    }));

    cluster.stopBeating();
    expect((await cluster.passes('silent')) - cluster.lastBeatAtMs).toBeGreaterThanOrEqual(G);
    await hub.shows(cluster, 'Unknown', words.unknown);
    expect((await cluster.reaches('evicted')) - cluster.lastBeatAtMs).toBeGreaterThanOrEqual(G + E);
    expect(own(cluster)).toEqual(taints(`unreachable:${atVerdict}`, `evicted:${onEviction}`));

    cluster.startBeating();
    await cluster.reaches('ready');
    await hub.shows(cluster, 'True', words.ready);
    expect(cluster.states).toEqual(['ready', 'silent', 'evicted', 'ready']);
    expect(hub.statuses(cluster)).toEqual(['True', 'Unknown', 'True']);
    // The platform lifts its own taint in a write of its own.
    await eventually(() => expect(cluster.object.spec).toEqual(before.spec));
    const { metadata, data, status } = cluster.object;
    expect(data).toEqual(before.data);
    expect(metadata).toMatchObject({ labels: { team: 'blue' }, annotations: { note: 'mine' } });
    expect(metadata.finalizers).toEqual(before.metadata.finalizers);
    if (words.type)
      expect(status.conditions).toContainEqual(before.status.conditions.find(({ type }) => type === 'Other'));
  });

  // A probed cluster reports nothing itself. Its suite makes a real API server ill.
  test.skipIf(hub.probes)(
    `a cluster that reports ill health is ${words.notReady ? 'False' : 'silent, and never False'}`,
    async () => {
      const cluster = await hub.ready('ill', { timings: { evictionDelay: 'never' } });
      cluster.startBeating({ healthy: false, reason: 'EtcdDown', message: 'etcd has no leader' });
      if (!words.notReady) {
        await hub.shows(cluster, 'Unknown', words.unknown);
        expect(cluster.states).toEqual(['ready', 'silent']);
        expect(hub.statuses(cluster)).toEqual(['True', 'Unknown']);
        return;
      }
      await cluster.reaches('unhealthy');
      await hub.shows(cluster, 'False', words.notReady);
      expect(hub.conditionOf(cluster).message).toContain('etcd has no leader');
      expect(own(cluster)).toEqual(taints(`not-ready:${atVerdict}`));
    },
  );

  test("a cluster's own timings apply, a bad one is reported, and what drifts is put back", async () => {
    // The Cluster CRD refuses what is no duration. It cannot know that this one is under three of the hub's intervals.
    const gracePeriod = hub.name === 'native' ? '500ms' : 'soon';
    const cluster = await hub.ready('own', { timings: { evictionDelay: 'never', gracePeriod } });
    await eventually(async () => {
      const warning = (await cluster.events()).find(({ reason }) => reason === 'InvalidSetting');
      expect(warning.note).toContain(`gracePeriod is "${gracePeriod}"`);
    });
    cluster.stopBeating();
    await cluster.reaches('silent');
    await hub.shows(cluster, 'Unknown');

    const damaged = await hub.edit(cluster, () => ({
      metadata: { labels: { 'rollcall.dev/state': null } },
      spec: { taints: null },
    }));
    await eventually(() => {
      expect(Number(cluster.object.metadata.resourceVersion)).toBeGreaterThan(Number(damaged.metadata.resourceVersion));
      expect(cluster.state).toBe('silent');
    });
    await world.hearsFor(E + 1_000);
    expect(cluster.states).toEqual(['ready', 'silent']);
    expect(own(cluster)).toEqual(taints(`unreachable:${atVerdict}`));
  });

  test('a healthy cluster causes no writes', async () => {
    const cluster = await hub.ready('calm');
    const counts = ({ objectRef: ref }) => ref?.name === 'calm' && !(hub.mirrorLeases && ref.resource === 'leases');
    const writes = () => world.writesBy(hubUser).filter(counts).length;
    // The first verdict can change the cluster's terms, which takes one more write.
    const reading = { ...(await world.store.lastPulse())!.hub!, platform: hub.platform };
    await eventually(async () => {
      const object = await cluster.get();
      const terms = settingsHash(readCluster(reading, object));
      expect(hub.platform.standingOf(object)).toMatchObject({ verdict: 'ready', terms });
    });
    await world.hearsFor(G);
    const settled = writes();
    await world.hearsFor(2 * G);
    expect(settled).toBeGreaterThan(0);
    expect(writes()).toBe(settled);
  });

  test('a platform whose API is not installed is named at start-up', async () => {
    const [platform, api] = words.missing;
    const settings: any = { kubeconfig: world.stack.env.KUBECONFIG, reading: readingOn(platform) };
    await expect(connectHubKubernetes(settings, silentLog, AbortSignal.timeout(60_000))).rejects.toMatchObject({
      name: 'Misconfigured',
      message: expect.stringMatching(`^Cannot run on platform ${platform}: .*${api} is not installed`),
    });
  });
}

const definitions = {
  group: 'apiextensions.k8s.io',
  version: 'v1',
  plural: 'customresourcedefinitions',
  kind: 'CustomResourceDefinition',
};

/** The rest of the contract. It changes the CRD for a while, so no other test may run beside it. */
export function loneContract(hub: PlatformHub) {
  const { world, platform } = hub;

  test('an object of an unexpected shape is reported and skipped, and stops no other', async () => {
    const { group, plural, version } = platform.resource;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: version, served: true, storage: true, subresources: { status: {} }, schema }];
    const definition = { resource: definitions, name: `${plural}.${group}` };
    const { spec } = (await world.kube.get(definition, patiently))!;
    await world.kube.patch(definition, { spec: { versions } }, patiently);

    const odd = await hub.ready('odd');
    const broken = await eventually(() => odd.patch({ status: { conditions: 'all fine' } }, 'status'));
    await hub.ready('after-odd');
    await eventually(() =>
      expect(logOf(world.hub)).toContainEqual(
        expect.objectContaining({
          msg: 'skipped an object of an unexpected shape',
          cluster: 'odd',
          why: expect.stringContaining('status.conditions'),
        }),
      ),
    );
    expect(await odd.get()).toEqual(broken);

    await odd.patch({ status: { conditions: null } }, 'status');
    await world.kube.patch(definition, { spec }, patiently);
    await eventually(async () => {
      const probe = { status: { conditions: 'all fine' } };
      const write = world.kube.patch(odd.ref, probe, { subresource: 'status', dryRun: true });
      await expect(write).rejects.toMatchObject({ status: 422 });
    });
    await hub.ready('after-repair');
  });
}

/** For the platforms that have a stock agent and a stock controller. */
export function stockContract(hub: PlatformHub) {
  const { condition, reasons } = habits[hub.name as StockPlatform];
  const unhurried = { evictionDelay: 'never', startupGracePeriod: '1m' };

  test("a stock agent's True is left alone, even while the standing has yet to follow it", async () => {
    const cluster = await hub.create('stock', { timings: { ...unhurried, recoveryThreshold: '6s' } });
    const agent = hub.stockAgent(cluster);
    await cluster.reaches('ready');
    await agent.stop();
    await cluster.reaches('silent');
    await hub.shows(cluster, 'Unknown', reasons.Unknown);

    hub.stockAgent(cluster);
    await cluster.reaches('ready');
    expect(hub.statuses(cluster).slice(-3)).toEqual(['True', 'Unknown', 'True']);
    expect(hub.statuses(cluster).filter((status) => status === 'Unknown')).toHaveLength(1);
    expect(hub.conditionOf(cluster).message).toMatch(/^The stock agent/);
  });

  test('a stock agent that comes back too briefly does not leave a dead cluster shown as healthy', async () => {
    const cluster = await hub.create('brief', { timings: { ...unhurried, recoveryThreshold: '1h' } });
    const agent = hub.stockAgent(cluster);
    await cluster.reaches('ready');
    await agent.stop();
    await hub.shows(cluster, 'Unknown');
    await hub.setCondition(cluster, condition, 'True', reasons.True!);
    await eventually(() => expect(hub.statuses(cluster).slice(-4)).toEqual(['True', 'Unknown', 'True', 'Unknown']));
    expect(cluster.states.slice(-2)).toEqual(['ready', 'silent']);
  });
}
