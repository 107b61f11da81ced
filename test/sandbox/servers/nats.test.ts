import { connect } from 'nats';
import { expect, onTestFinished, test } from 'vitest';
import { startNats, startNatsCluster } from '../../../sandbox/servers/nats.js';
import { scratchDir } from '../programs/fixtures.js';

test('runs without JetStream, and with extra configuration', async () => {
  const nats = await startNats({ dir: scratchDir(), jetstream: false, config: 'authorization { token: open }' });
  onTestFinished(() => nats.stop());
  await expect(connect({ servers: nats.url })).rejects.toThrow(/authorization/i);
  const client = await connect({ servers: nats.url, token: 'open' });
  expect(client.info?.jetstream).toBeFalsy();
  await client.close();
});

test("a bad configuration fails with the server's own words", async () => {
  await expect(startNats({ dir: scratchDir(), config: 'no_such_field: 1' })).rejects.toThrow(
    /unknown field "no_such_field"/,
  );
});

test('a cluster holds a stream of three replicas at once, and a member restarts with no peers', async () => {
  const cluster = await startNatsCluster({ dir: scratchDir(), size: 3 });
  onTestFinished(() => cluster.stop());
  const client = await connect({ servers: cluster.url.split(',') });
  const manager = await client.jetstreamManager({ timeout: 60_000 });
  const stream = await manager.streams.add({ name: 'kept', num_replicas: 3 });
  expect(stream.cluster?.replicas).toHaveLength(2);
  await client.close();

  for (const { process } of cluster.servers) await process.kill();
  await cluster.servers[0]!.process.start();
  await (await connect({ servers: cluster.servers[0]!.url })).close();
});
