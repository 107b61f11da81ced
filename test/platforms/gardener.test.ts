import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { shoots } from '../../platforms/gardener/resources.js';
import { createShoot, shootNamespace } from '../../sandbox/platforms/index.js';
import { eventually } from '../harness/member.js';
import { E, G } from '../harness/world.js';
import { leaseContract, mirrorSuite } from '../workers/leases/suite.js';
import { startWebhook } from './admission.js';
import { contract, type Words } from './contract.js';
import { hubUser, patiently, usePlatform } from './hub.js';

const hub = usePlatform('gardener', { mirrorLeases: true });
const { world } = hub;

const words: Words = {
  type: 'GardenletReady',
  ready: 'GardenletReady',
  unknown: 'StatusUnknown',
  missing: ['native', 'Cluster in rollcall.dev/v1alpha1'],
};

const ref = (name: string) => ({ resource: shoots, namespace: shootNamespace, name });
const shoot = (name: string): Promise<any> => world.kube.get(ref(name), patiently);
const setStatus = (name: string, status: object, dryRun = false) =>
  world.kube.patch(ref(name), { status }, { ...patiently, subresource: 'status', dryRun });
const unknown = (list: any[]) =>
  list.filter(({ status, reason }) => status === 'Unknown' && reason === 'StatusUnknown').map(({ type }) => type);
const isMarked = async (name: string) => unknown((await shoot(name)).status.conditions).length > 0;
const marked = (name: string) => eventually(async () => expect(await isMarked(name)).toBe(true));

/** Shoots whose status cannot be written, which stops an eviction halfway, and Seeds whose metadata cannot. */
const blocked = new Set<string>();
let webhook: Awaited<ReturnType<typeof startWebhook>>;
let seedWebhook: typeof webhook;
beforeAll(async () => {
  const review = ({ metadata }) => ({ refusal: blocked.has(metadata.name) ? 'blocked by the test' : undefined });
  webhook = await startWebhook(world, shoots, '/status', review);
  seedWebhook = await startWebhook(world, world.resource, '', review);
});
afterAll(() => [webhook, seedWebhook].forEach((each) => each?.stop()));

/** An evicted Seed with two Shoots, of which only the first has been marked. */
async function halfEvicted(name: string) {
  const seed = await hub.ready(name);
  const [first, last] = [`${name}-a`, `${name}-b`];
  await Promise.all([first, last].map((each) => createShoot(world.kube, each, name)));
  blocked.add(last);
  await eventually(() => expect(setStatus(last, { probe: 1 }, true)).rejects.toMatchObject({ status: 400 }));
  seed.stopBeating();
  await marked(first);
  await eventually(() =>
    expect(webhook.refusals).toContainEqual(expect.objectContaining({ user: hubUser, name: last })),
  );
  return { seed, last };
}

describe.concurrent('Gardener', () => {
  afterAll(hub.hush);

  test("a dead Seed is Unknown after G and its Shoots E later; other Seeds' Shoots are untouched", async () => {
    const [seed] = await Promise.all([hub.create('aws'), hub.ready('gcp')]);
    const gardenlet = hub.stockAgent(seed);
    await Promise.all([
      createShoot(world.kube, 'plain', 'aws'),
      createShoot(world.kube, 'workerless', 'aws', { provider: {} }),
      createShoot(world.kube, 'moving-away', 'aws', { seedName: 'gcp' }),
      createShoot(world.kube, 'old-style', 'aws').then(() => setStatus('old-style', { seedName: null })),
      createShoot(world.kube, 'odd', 'aws', { provider: { workers: 'many' } }),
    ]);
    const untouched = await Promise.all([
      createShoot(world.kube, 'elsewhere', 'gcp'),
      createShoot(world.kube, 'moving-here', 'gcp', { seedName: 'aws' }),
    ]);
    const [template] = (await shoot('plain')).status.conditions;
    const foreign = { ...template, type: 'BackupReady' };
    await setStatus('plain', { conditions: [foreign] });
    await seed.reaches('ready');

    await gardenlet.stop();
    await marked('plain');
    const { evictedAtMs, sinceMs, beatAtMs } = hub.platform.standingOf(await seed.get())!;
    expect(sinceMs - beatAtMs!).toBeGreaterThanOrEqual(G);
    expect(evictedAtMs! - sinceMs).toBeGreaterThanOrEqual(E);
    await eventually(() => {
      const first = world.writesBy(hubUser).find(({ objectRef }) => objectRef?.name === 'plain');
      expect(Date.parse(first.requestReceivedTimestamp)).toBeGreaterThanOrEqual(sinceMs + E);
    });
    await Promise.all(['workerless', 'moving-away', 'old-style'].map(marked));

    const always = [
      'APIServerAvailable',
      'ControlPlaneHealthy',
      'ObservabilityComponentsHealthy',
      'SystemComponentsHealthy',
    ];
    const { status } = await shoot('plain');
    expect(unknown(status.conditions)).toEqual([...always, 'EveryNodeReady']);
    expect(status.conditions).toContainEqual(foreign);
    expect(unknown(status.constraints)).toEqual(['HibernationPossible', 'MaintenancePreconditionsSatisfied']);
    expect(unknown((await shoot('workerless')).status.conditions)).toEqual(always);
    for (const before of untouched) expect(await shoot(before.metadata.name)).toEqual(before);
    await eventually(async () => {
      const warning = (await seed.events()).find(({ reason }) => reason === 'UnexpectedShape');
      expect(warning.note).toContain('Skipped Shoot garden-sandbox/odd: spec.provider.workers');
    });
    expect(await isMarked('odd')).toBe(false);
  });

  test('Shoots that an eviction had not reached are left alone once their Seed is back', async () => {
    const { seed, last } = await halfEvicted('returns');
    seed.startBeating();
    await seed.reaches('ready');
    blocked.delete(last);
    await world.hearsFor(2 * G);
    expect(await isMarked(last)).toBe(false);
  });

  test('a Shoot that is made on an evicted Seed, or set healthy there, is marked too', async () => {
    const seed = await hub.ready('ruin');
    seed.stopBeating();
    await seed.reaches('evicted');
    await world.hearsFor(1_000);
    const { status } = await createShoot(world.kube, 'latecomer', 'ruin');
    await marked('latecomer');
    await setStatus('latecomer', status as object);
    await marked('latecomer');
  });

  test('a Seed gets its verdict while a webhook refuses its metadata, and its eviction only afterwards', async () => {
    const seed = await hub.ready('hooked');
    blocked.add('hooked');
    seed.stopBeating();
    await hub.shows(seed, 'Unknown', words.unknown);
    expect(seed.states).toEqual(['ready']);
    blocked.delete('hooked');
    await seed.reaches('evicted');
  });

  contract(hub, words);
  leaseContract(hub);
  mirrorSuite(hub);

  test('a new Seed is not late until it has a GardenletReady condition', async () => {
    const seed = await hub.create('new');
    await hub.setCondition(seed, 'ExtensionsReady', 'True', 'AllExtensionsReady');
    await seed.passes('waiting');
    await world.hearsFor(2 * G);
    expect(seed.states).toEqual([]);
    await hub.setCondition(seed, words.type, 'Unknown', 'SeedStatusUnknown');
    await seed.reaches('silent');
    expect(hub.standing(seed).reason).toBe('NeverHeard');
  });

  test('a Seed whose beats cannot be read is Unknown, never False, and its Shoots are spared', async () => {
    const seed = await hub.ready('garbled');
    await createShoot(world.kube, 'spared', 'garbled');
    seed.startBeating('{not json');
    await hub.shows(seed, 'Unknown', words.unknown);
    await world.hearsFor(E + 1_000);
    expect(hub.conditionOf(seed).message).toContain('MalformedHeartbeat');
    expect(seed.states).toEqual(['ready', 'unhealthy']);
    expect(await isMarked('spared')).toBe(false);
  });
});

describe('Gardener, one test at a time', () => {
  test('an eviction reaches every Shoot even if the hub is killed halfway', async () => {
    const { last } = await halfEvicted('crash');
    await world.hub.process.kill();
    blocked.delete(last);
    expect(await isMarked(last)).toBe(false);
    await world.hub.process.start();
    await marked(last);
  });
});
