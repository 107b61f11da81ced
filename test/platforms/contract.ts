import { expect, test } from 'vitest';
import { termsOf } from '../../domain/liveness/policy.js';
import { readCluster } from '../../platforms/cluster.js';
import type { PlatformName } from '../../platforms/platform.js';
import { eventually, type Member } from '../harness/member.js';
import { E, G } from '../harness/world.js';
import { hubUser, logOf, patiently, type PlatformHub } from './hub.js';

/** What a platform calls things. Written out in each suite, so that it checks the adapter and does not echo it. */
export interface Words {
  type: string;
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
    expect(hub.conditionOf(cluster)).toMatchObject({ reason: words.ready });
    await hub.setCondition(cluster, 'Other', 'False', 'SomeoneElses');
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
    const { metadata, spec, status } = cluster.object;
    expect(spec).toEqual(before.spec);
    expect(metadata).toMatchObject({ labels: { team: 'blue' }, annotations: { note: 'mine' } });
    expect(metadata.finalizers).toEqual(before.metadata.finalizers);
    expect(status.conditions).toContainEqual(before.status.conditions.find(({ type }) => type === 'Other'));
  });

  test(`a cluster that reports ill health is ${words.notReady ? 'False' : 'silent, and never False'}`, async () => {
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
  });

  test("a cluster's own timings apply, a bad one is reported, and what drifts is put back", async () => {
    const cluster = await hub.ready('own', { timings: { evictionDelay: 'never', gracePeriod: 'soon' } });
    await eventually(async () => {
      const warning = (await cluster.events()).find(({ reason }) => reason === 'InvalidSetting');
      expect(warning.note).toContain('gracePeriod is "soon"');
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
    const writes = () => world.writesBy(hubUser).filter(({ objectRef }) => objectRef?.name === 'calm').length;
    // The first verdict can change the cluster's terms, which takes one more write.
    const reading = { ...(await world.store.lastPulse())!.hub!, platform: hub.platform };
    await eventually(async () => {
      const object = await cluster.get();
      const terms = termsOf(readCluster(reading, object));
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
    const { code, stdout, stderr } = await world.run('hub', `--platform=${platform}`);
    expect(code).not.toBe(0);
    expect(stdout + stderr).toContain(`Cannot run on platform ${platform}`);
    expect(stdout + stderr).toContain(`${api} is not installed`);
  });
}

const definitions = {
  group: 'apiextensions.k8s.io',
  version: 'v1',
  plural: 'customresourcedefinitions',
  kind: 'CustomResourceDefinition',
};

/** The rest of the contract. It changes the CRD and judges the whole run, so it comes last. */
export function closingContract(hub: PlatformHub) {
  const { world, platform } = hub;

  test('an object of an unexpected shape is reported and skipped, and stops no other', async () => {
    const { group, plural, version } = platform.resource;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: version, served: true, storage: true, subresources: { status: {} }, schema }];
    await world.kube.patch({ resource: definitions, name: `${plural}.${group}` }, { spec: { versions } }, patiently);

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
  });

  test('the rights that the platform asks for were enough for all of this', () => {
    const writes = world.writesBy(hubUser);
    expect(writes.length).toBeGreaterThan(0);
    expect(writes.filter(({ responseStatus }) => responseStatus?.code === 403)).toEqual([]);
    const complaints = world.services
      .flatMap(logOf)
      .filter((line) => /missing (the )?right/.test(JSON.stringify(line)));
    expect(complaints).toEqual([]);
  });
}

/** For the platforms that have a stock agent and a stock controller. */
export function stockContract(hub: PlatformHub, words: Words) {
  const { world } = hub;
  const unhurried = { evictionDelay: 'never', startupGracePeriod: '1m' };

  test("a stock agent's True is left alone, even while the standing has yet to follow it", async () => {
    const cluster = await hub.create('stock', { timings: { ...unhurried, recoveryThreshold: '6s' } });
    const agent = hub.stockAgent(cluster, words.type, words.ready);
    await cluster.reaches('ready');
    await agent.stop();
    await cluster.reaches('silent');
    await hub.shows(cluster, 'Unknown', words.unknown);

    hub.stockAgent(cluster, words.type, words.ready);
    await cluster.reaches('ready');
    expect(hub.statuses(cluster).slice(-3)).toEqual(['True', 'Unknown', 'True']);
    expect(hub.statuses(cluster).filter((status) => status === 'Unknown')).toHaveLength(1);
    expect(hub.conditionOf(cluster).message).toBe('From a stand-in.');
  });

  test('a stock agent that comes back too briefly does not leave a dead cluster shown as healthy', async () => {
    const cluster = await hub.create('brief', { timings: { ...unhurried, recoveryThreshold: '1h' } });
    const agent = hub.stockAgent(cluster, words.type, words.ready);
    await cluster.reaches('ready');
    await agent.stop();
    await hub.shows(cluster, 'Unknown');
    await hub.setCondition(cluster, words.type, 'True', words.ready);
    await eventually(() => expect(hub.statuses(cluster).slice(-4)).toEqual(['True', 'Unknown', 'True', 'Unknown']));
    expect(cluster.states.slice(-2)).toEqual(['ready', 'silent']);
  });

  // With --manage-lifecycle, Karmada's stock controller is off.
  test.skipIf(hub.name === 'karmada')(
    'a stock controller that calls a NATS-only cluster Unknown is not fought',
    async () => {
      const cluster = await hub.create('contradicted', { timings: unhurried });
      // A Seed's first condition changes its standing, and each standing may be written once.
      await hub.setCondition(cluster, 'Other', 'True', 'SomeoneElses');
      cluster.startBeating();
      await hub.shows(cluster, 'True');
      await hub.setCondition(cluster, words.type, 'Unknown', words.unknown);
      await world.hearsFor(2 * G);
      expect(hub.statuses(cluster)).toEqual(['True', 'Unknown']);
      expect(cluster.states).toEqual(['ready']);
    },
  );
}
