import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { leaseNamespace, seeds, shoots } from '../../../platforms/gardener/resources.js';
import { createShoot, shootNamespace } from '../../../sandbox/platforms/index.js';
import { freePort } from '../../../sandbox/ports.js';
import { StockAgent } from '../../../sandbox/stock/agent.js';
import { habits, writeStatus } from '../../../sandbox/stock/habits.js';
import { eventually } from '../../harness/member.js';
import { save } from '../../security/pki.js';
import { startWebhook, webhookConfigurations } from '../admission.js';
import { create, describeReal, namespace, stateOf, statusOf, useRig, waitOf } from './rig.js';

const apiVersion = 'core.gardener.cloud/v1beta1';
const region = 'europe';

const seed = (name: string) => ({
  apiVersion,
  kind: 'Seed',
  metadata: { name },
  spec: {
    provider: { type: 'local', region },
    dns: { provider: { type: 'local', secretRef: { name: 'dns', namespace: 'garden' } } },
    ingress: { domain: `${name}.example.com`, controller: { kind: 'nginx' } },
    networks: { pods: '10.1.0.0/16', services: '10.2.0.0/16' },
  },
});
const workerless = {
  cloudProfileName: 'local',
  region,
  provider: { type: 'local' },
  kubernetes: { version: '1.27.1' },
  networking: { services: '10.4.0.0/16' },
};

/** These check a Shoot against projects, profiles and extensions, of which this garden has none. */
const shootAdmission = [
  'ResourceReferenceManager',
  'ExtensionValidator',
  'ExtensionLabels',
  'ShootValidator',
  'ShootDNS',
  'ShootQuotaValidator',
  'ShootTolerationRestriction',
];

describeReal('Gardener', 'ROLLCALL_TEST_GARDENER', (folder) => {
  const rig = useRig(folder);
  const gardenlets: StockAgent[] = [];
  const reaches = (name: string, state: string) =>
    eventually(async () => expect(stateOf(await rig.get(seeds, name))).toBe(state));
  const shootIs = (name: string, status: string) =>
    eventually(async () =>
      expect(statusOf(await rig.get(shoots, name, shootNamespace), 'APIServerAvailable')).toBe(status),
    );

  /** A real gardenlet needs a whole cluster to run in, so each is a stand-in. */
  async function startSeed(name: string) {
    await create(rig.kube, seed(name));
    const gardenlet = new StockAgent(rig.kube, 'gardener', name, { intervalMs: 2_000 }).start();
    gardenlets.push(gardenlet);
    await reaches(name, 'ready');
    return gardenlet;
  }

  beforeAll(async () => {
    const port = await freePort();
    await create(rig.kube, ...['garden', leaseNamespace, shootNamespace].map(namespace));
    await rig.start('apiserver', 'gardener-apiserver', [
      ...rig.aggregatedArgs(port),
      '--advertise-address=127.0.0.1',
      '--cluster-identity=test',
      `--disable-admission-plugins=${shootAdmission.join(',')}`,
    ]);
    await rig.aggregate(
      port,
      apiVersion,
      ...['seedmanagement', 'settings', 'operations'].map((name) => `${name}.gardener.cloud/v1alpha1`),
    );

    const listening = async () => ({ bindAddress: '127.0.0.1', port: await freePort() });
    const config = {
      apiVersion: 'controllermanager.config.gardener.cloud/v1alpha1',
      kind: 'ControllerManagerConfiguration',
      controllers: { seed: { syncPeriod: '2s', monitorPeriod: '24h', shootMonitorPeriod: '24h' } },
      leaderElection: { leaderElect: false },
      server: { healthProbes: await listening(), metrics: await listening() },
    };
    await rig.start('controller-manager', 'gardener-controller-manager', [
      `--config=${save(rig.dir, 'gardener.yaml', stringify(config))}`,
    ]);
    await rig.service('hub', {
      platform: 'gardener',
      mode: 'enforce',
      gracePeriod: '10s',
      startupGracePeriod: '10s',
      evictionDelay: '5s',
      brakeThreshold: 'off',
    });
  }, 400_000);
  afterAll(() => Promise.all(gardenlets.map((each) => each.stop())));

  test('a new Seed that the stock controller calls Unknown is in doubt, and not dead', async () => {
    await create(rig.kube, seed('new'));
    const extensions = { type: 'ExtensionsReady', status: 'True', reason: 'AllReady', message: 'Ready.' } as const;
    await eventually(async () =>
      writeStatus(rig.kube, habits.gardener, await rig.get(seeds, 'new'), Date.now(), [extensions]),
    );
    await eventually(async () => {
      const { metadata, status } = await rig.get(seeds, 'new');
      expect(status.conditions).toContainEqual(expect.objectContaining({ reason: 'SeedStatusUnknown' }));
      expect(JSON.parse(metadata.annotations['rollcall.dev/standing']).reason).toBe('NeverHeard');
    });
  });

  test('the Shoots of a dead Seed are left alone while it is held, and are then marked, later ones too', async () => {
    const gardenlet = await startSeed('dies');
    await createShoot(rig.kube, 'shop', 'dies', workerless);
    expect((await rig.run('impact', 'dies')).stdout).toContain(`Shoot ${shootNamespace}/shop`);
    expect((await rig.run('hold', 'dies', '--for=1h')).code).toBe(0);
    await gardenlet.stop();
    await eventually(async () => expect(waitOf(await rig.get(seeds, 'dies'))).toMatch(/^Held/));
    await shootIs('shop', 'True');

    expect((await rig.run('release', 'dies')).code).toBe(0);
    await shootIs('shop', 'Unknown');
    await createShoot(rig.kube, 'late', 'dies', workerless);
    await shootIs('late', 'Unknown');
    gardenlet.start();
    await reaches('dies', 'ready');
  });

  test('a gardenlet that dies while a webhook on Seeds is down still gets its verdict', async () => {
    const gardenlet = await startSeed('hooked');
    (await startWebhook(rig, seeds, '', () => ({}))).stop();
    onTestFinished(async () => void (await rig.kube.delete({ resource: webhookConfigurations, name: seeds.plural })));
    const touch = () =>
      rig.kube.patch({ resource: seeds, name: 'hooked' }, { metadata: { labels: { a: 'b' } } }, { dryRun: true });
    await eventually(() => expect(touch()).rejects.toThrow('failed calling webhook'));
    await gardenlet.stop();
    await eventually(async () => expect(statusOf(await rig.get(seeds, 'hooked'), 'GardenletReady')).toBe('Unknown'));
  });
});
