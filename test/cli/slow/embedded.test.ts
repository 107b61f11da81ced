import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPorts } from '../../../cli/embedded/addresses.js';
import { connectTemporal } from '../../../clients/temporal.js';
import { eventually } from '../../harness/member.js';
import { rollcall, useWorld } from '../../harness/world.js';
import { command } from '../command.js';

const world = useWorld({ hub: false });

const childOf = (parent: number | undefined, program: string) =>
  execFileSync('ps', ['-A', '-o', 'pid=,ppid=,comm='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .find(([, ppid, name]) => Number(ppid) === parent && name?.endsWith(program))?.[0];

// The variables name the world's own NATS and Temporal throughout, and --data-dir must win over them.
test('a trial needs only a kubeconfig, outlasts crashes, and moves to real servers with its countdown', async () => {
  const dataDir = join(world.stack.dir, 'my trial');
  const run = (...args: string[]) => command([...args, '--data-dir', dataDir], world.stack.env);
  const another = () => rollcall(['hub', '--embedded', '--data-dir', dataDir], world.stack.env);
  const status = async () => JSON.parse((await run('status', '-o', 'json')).stdout);

  const cluster = await world.create('eu-2', { evictionDelay: '1h' });
  const [agent, hub] = await Promise.all([
    world.start('agent', { dataDir, cluster: 'eu-2' }),
    world.startHub({ embedded: true, dataDir }),
  ]);
  const second = another();
  await cluster.reaches('ready');
  expect(statSync(dataDir).mode & 0o777).toBe(0o700);
  expect(await world.store.streamInfo()).toBeUndefined();
  const ports = readPorts(dataDir);
  const temporal = await connectTemporal({
    temporalAddress: `127.0.0.1:${ports.temporal}`,
    temporalNamespace: 'default',
  });
  const { config } = await temporal.workflowService.describeNamespace({ namespace: 'default' });
  await temporal.connection.close();
  expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(14 * 86_400);

  const { hearingSince } = (await status()).hub;
  process.kill(Number(childOf(hub.process.pid, 'nats-server')), 'SIGKILL');
  await eventually(async () => expect(await hub.process.logTail()).toContain('starting it again'));
  await agent.process.kill();
  await cluster.reaches('silent');
  const { evictionDue } = (await status()).clusters[0];
  expect(Date.parse(evictionDue)).toBeGreaterThan(Date.parse(hearingSince));
  expect(await second).toMatchObject({ code: 1, stderr: expect.stringContaining('Another embedded hub is running') });

  await hub.process.kill();
  await eventually(async () => expect((await run('status')).stderr).toContain('runs only with the embedded hub of'));
  const squatter = createServer((socket) => socket.destroy()).listen(ports.nats, '127.0.0.1');
  await once(squatter, 'listening');
  expect(await another()).toMatchObject({ code: 1, stderr: expect.stringContaining(`Port ${ports.nats} of the`) });
  await once(squatter.close(), 'close');

  await hub.process.start();
  expect((await status()).clusters).toMatchObject([{ state: 'silent', evictionDue, lastBeat: expect.any(String) }]);
  const { stdout: story } = await run('explain', 'eu-2');
  expect(story).toMatch(/HeartbeatReceived[^]*HeartbeatStopped/);
  expect(story).toContain(`http://127.0.0.1:${readPorts(dataDir).temporalUi}/`);

  expect((await run('pause')).code).toBe(0);
  expect(await hub.process.stop()).toBe(0);
  await world.startHub();
  await world.hearsFor(4_000);
  const moved = JSON.parse((await command(['status', '-o', 'json'], world.stack.env)).stdout);
  expect(moved).toMatchObject({ hub: { state: 'hearing' }, clusters: [{ state: 'silent', evictionDue }] });
});

test.each([
  [['hub', '--embedded'], 'embedded needs dataDir'],
  [['hub', '--data-dir', 'DIR'], 'Add --embedded'],
  [['hub', '--embedded', '--data-dir', 'DIR', '--embedded-ports', '1,1,2'], 'three different ports'],
  [['status', '--data-dir', 'DIR', '--nats-url', '127.0.0.1:1'], 'takes the place of natsUrl (from the flag'],
  [['status', '--data-dir', 'DIR/none'], 'No embedded hub has run in'],
  [['explain', 'eu-2', '--data-dir', 'DIR'], 'ports.json is damaged'],
])('%j is refused', async (args, message) => {
  const dir = join(world.stack.dir, 'damaged');
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, 'ports.json'), '{"nats":');
  const given = args.map((arg) => arg.replace('DIR', dir));
  expect(await command(given, world.stack.env)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
