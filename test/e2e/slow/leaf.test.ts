import { expect, test } from 'vitest';
import { freePort } from '../../../sandbox/ports.js';
import { startNats } from '../../../sandbox/servers/nats.js';
import { rollcall, useWorld } from '../../harness/world.js';

const port = await freePort();
const upstream = `jetstream: { domain: core }\nleafnodes: { listen: "127.0.0.1:${port}" }`;
const world = useWorld({ stack: { nats: { config: upstream } }, hub: false });

test('a hub on a leaf node asks for the JetStream domain, and with it judges and is checked', async ({
  onTestFinished,
}) => {
  const config = `leafnodes: { remotes: [{ url: "nats://127.0.0.1:${port}" }] }`;
  const leaf = await startNats({ dir: `${world.stack.dir}/leaf`, jetstream: false, config });
  onTestFinished(leaf.stop);
  const env = { ...world.stack.env, NATS_URL: leaf.url };
  const refused = await rollcall(['hub', '--listen=127.0.0.1:0'], env);
  expect([refused.code > 0, refused.stderr]).toEqual([true, expect.stringContaining('set natsDomain')]);

  world.hub = await world.startHub({ natsUrl: leaf.url, natsDomain: 'core' });
  await world.dies('upstream', 'never');
  const { checks } = JSON.parse((await rollcall(['doctor', '--nats-domain=core', '-o', 'json'], env)).stdout);
  expect(checks.filter(({ check }: any) => check === 'nats')).toMatchObject([{ result: 'ok' }, { result: 'ok' }]);
});
