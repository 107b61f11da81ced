import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { startProxy } from '../../sandbox/proxy.js';
import { withWrongClock } from '../harness/clock.js';
import { eventually } from '../harness/member.js';
import { G, rollcall, useWorld } from '../harness/world.js';
import { save } from '../security/pki.js';

const world = useWorld({ hub: { failureThreshold: '6s', startupGracePeriod: '5m' } });
const hour = 3_600_000;

const lastBeat = async (name: string) => {
  const stored = await world.store.last(`rollcall.v1.beat.${name}`);
  return stored && { ...stored, ...JSON.parse(Buffer.from(stored.data).toString()) };
};
const readiness = async (agent) => {
  const response = await fetch(`${agent.url}/readyz`);
  return `${response.status} ${await response.text()}`;
};
const logOf = (service) => readFileSync(service.process.logPath, 'utf8');

const hook = `export const resolve = (name, context, next) => { if (name.startsWith('@temporalio')) throw new Error('loaded ' + name); return next(name, context); };`;
const register = `import { register } from 'node:module'; register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});`;
const withoutTemporal = ['--import', `data:text/javascript,${encodeURIComponent(register)}`];

async function join(name: string, spec = {}, more = {}, flags = {}) {
  const agent = await world.start('agent', { cluster: name, ...flags }, more);
  const cluster = await world.create(name, spec);
  await cluster.reaches('ready');
  return { cluster, agent };
}

describe.concurrent('the agent', () => {
  test("beats with its cluster's id, at the assigned pace with jitter, loads nothing of Temporal, and stops cleanly", async () => {
    const { cluster, agent } = await join('paced', {}, { nodeArgs: withoutTemporal });
    const kubeSystem = await world.kube.get({
      resource: { group: '', version: 'v1', plural: 'namespaces', kind: 'Namespace' },
      name: 'kube-system',
    });
    await eventually(() => expect(cluster.object.status.clusterId).toBe(kubeSystem!.metadata.uid));

    await cluster.patch({ spec: { heartbeatInterval: '700ms' } });
    await eventually(() => expect(logOf(agent)).toContain('"intervalMs":700'));
    const sentAt: number[] = [];
    const beats = world.nats.subscribe('rollcall.v1.beat.paced', { max: 8 });
    for await (const beat of beats) sentAt.push(Date.parse(beat.json<any>().sentAt));
    const gaps = sentAt
      .slice(2)
      .map((atMs, at) => atMs - sentAt[at + 1]!)
      .sort((a, b) => a - b);
    expect(gaps[2]).toBeGreaterThanOrEqual(695);
    expect(gaps.at(-1)! - gaps[0]!).toBeGreaterThan(10);

    expect(await agent.process.stop()).toBe(0);
    expect(
      logOf(agent)
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).msg)
        .at(-1),
    ).toBe('stopped');
  });

  test('a probe that hangs makes the cluster False, never Unknown', async () => {
    const proxy = await startProxy(world.stack.kubernetes.port);
    const env = { KUBECONFIG: world.stack.kubernetes.kubeconfigFor('hub', `https://127.0.0.1:${proxy.port}`) };
    const { cluster, agent } = await join('hung-probe', { evictionDelay: 'never' }, { env });
    proxy.stall();
    await cluster.reaches('unhealthy');
    await world.hearsFor(2 * G);
    expect(cluster.condition).toMatchObject({ status: 'False', reason: 'APIServerUnreachable' });
    expect(await readiness(agent)).toMatch(/^503 the API server is not healthy/);
    expect((await fetch(`${agent.url}/healthz`)).status).toBe(200);

    proxy.heal();
    await cluster.reaches('ready');
    expect(cluster.states).toEqual(['ready', 'unhealthy', 'ready']);
    await proxy.stop();
  });

  test('a token that is refused is doubt, and evicts nothing', async () => {
    const kubeconfig = parse(readFileSync(world.stack.env.KUBECONFIG, 'utf8'));
    const { token } = kubeconfig.users[0].user;
    const tokenFile = save(world.stack.dir, 'refused.token', 'withdrawn');
    kubeconfig.users[0].user = { tokenFile };
    const env = { KUBECONFIG: save(world.stack.dir, 'refused.kubeconfig', JSON.stringify(kubeconfig)) };
    const cluster = await world.create('refused', { evictionDelay: '0s' });
    const agent = await world.start('agent', { cluster: cluster.name }, { env, until: '/healthz' });
    await cluster.reaches('unhealthy');
    await world.hearsFor(2 * G);
    expect(cluster.condition).toMatchObject({ reason: 'AgentCannotCheck', message: expect.stringContaining('401') });
    expect(await readiness(agent)).toMatch(/^503 the agent cannot check the API server/);

    save(world.stack.dir, 'refused.token', token);
    await cluster.reaches('ready');
    expect(cluster.states).toEqual(['unhealthy', 'ready']);
    await agent.process.kill();
  });

  test("--context chooses the cluster that it checks, and that of an operator's command", async () => {
    const proxy = await startProxy(world.stack.kubernetes.port);
    proxy.cut();
    const kubeconfig = parse(readFileSync(world.stack.env.KUBECONFIG, 'utf8'));
    const [{ name: context, context: working }] = kubeconfig.contexts;
    const dead = { ...kubeconfig.clusters[0].cluster, server: `https://127.0.0.1:${proxy.port}` };
    kubeconfig.clusters.push({ name: 'dead', cluster: dead });
    kubeconfig.contexts.push({ name: 'dead', context: { ...working, cluster: 'dead' } });
    const text = JSON.stringify({ ...kubeconfig, 'current-context': 'dead' });
    const env = { KUBECONFIG: save(world.stack.dir, 'contexts.kubeconfig', text) };

    const { agent } = await join('chosen-context', {}, { env }, { context });
    const hold = (...flags: string[]) =>
      rollcall(['hold', 'chosen-context', '--for=1m', ...flags], { ...world.stack.env, ...env });
    expect(await hold()).toMatchObject({ code: 1, stderr: expect.stringContaining(`${proxy.port}`) });
    expect(await hold('--context=typo')).toMatchObject({ stderr: expect.stringContaining('no context named "typo"') });
    expect(await hold('--context', context)).toMatchObject({ code: 0 });
    await Promise.all([agent.process.kill(), proxy.stop()]);
  });

  test('it takes --nats-domain, for which it has no use, and its help leaves that out', async () => {
    const { agent } = await join('no-domain', {}, {}, { natsDomain: 'elsewhere' });
    const [own, hubs] = await Promise.all(['agent', 'hub'].map((name) => rollcall([name, '--help'])));
    expect(own!.stdout).toContain('--nats-url');
    expect(own!.stdout).not.toContain('--nats-domain');
    expect(hubs!.stdout).toContain('--nats-domain');
    await agent.process.kill();
  });

  test("one replica's trouble changes nothing while the other is well", async () => {
    const proxy = await startProxy(world.stack.kubernetes.port);
    const env = { KUBECONFIG: world.stack.kubernetes.kubeconfigFor('hub', `https://127.0.0.1:${proxy.port}`) };
    const spec = { heartbeatInterval: '2s', gracePeriod: '8s', failureThreshold: '2s', evictionDelay: 'never' };
    const [{ cluster, agent: well }, troubled] = await Promise.all([
      join('replicated', spec),
      world.start('agent', { cluster: 'replicated' }, { env }),
    ]);
    await eventually(() => expect(logOf(well)).toContain('"intervalMs":2000'));
    proxy.cut();
    await eventually(async () => expect(await readiness(troubled)).toMatch(/^503 the API server is not healthy/));
    await world.hearsFor(8_000);
    expect(cluster.states).toEqual(['ready']);

    await well.process.kill();
    await cluster.reaches('unhealthy');
    proxy.heal();
    await cluster.reaches('ready');
    expect(cluster.states).toEqual(['ready', 'unhealthy', 'ready']);
    await Promise.all([troubled.process.kill(), proxy.stop()]);
  });

  test('it leaves a dead connection while it is told not to beat', async () => {
    const proxy = await startProxy(world.stack.nats.port);
    const cluster = await world.create('dead-and-idle', { accepted: false });
    const env = { NATS_URL: `nats://127.0.0.1:${proxy.port}` };
    const agent = await world.start('agent', { cluster: cluster.name }, { env, until: '/healthz' });
    await eventually(() => expect(logOf(agent)).toContain('the hub has not accepted this cluster'));
    proxy.swallow();
    await cluster.patch({ spec: { accepted: true } });
    await cluster.reaches('ready');
    expect(logOf(agent)).toContain('reconnected to NATS');
    await proxy.stop();
  });

  test('it leaves a connection that has died without a word, and stays Ready', async () => {
    const proxy = await startProxy(world.stack.nats.port);
    const env = { NATS_URL: `nats://127.0.0.1:${proxy.port}` };
    const { cluster, agent } = await join('dead-link', { gracePeriod: '6s' }, { env });
    proxy.swallow();
    await world.hearsFor(9_000);
    expect(cluster.states).toEqual(['ready']);
    expect(logOf(agent)).toContain('reconnected to NATS');

    proxy.cut();
    await eventually(async () => expect(await readiness(agent)).toMatch(/^503 the beat was not confirmed/));
    proxy.heal();
    await eventually(async () => expect(await readiness(agent)).toMatch(/^200/));
    await proxy.stop();
  });

  test('a clock that is an hour fast, and then steps back to be an hour slow, decides nothing', async () => {
    const { cluster, agent } = await join('wrong-clock', {}, { nodeArgs: withWrongClock(hour, -2 * hour) });
    const offsetMs = ({ sentAt, atMs }) => Date.parse(sentAt) - atMs;
    expect(offsetMs(await lastBeat(cluster.name))).toBeCloseTo(hour, -5);
    await world.hearsFor(2 * G);
    agent.process.signal('SIGUSR2');
    await eventually(async () => expect(offsetMs(await lastBeat(cluster.name))).toBeCloseTo(-hour, -5));
    await world.hearsFor(2 * G);
    expect(cluster.states).toEqual(['ready']);

    await agent.process.kill();
    await world.expectOnTime(await cluster.passes('silent'), (await lastBeat(cluster.name)).atMs + G);
    const { beat: signalled } = (await cluster.signals()).at(-1);
    expect(signalled.sentAtMs - signalled.atMs).toBeCloseTo(-hour, -5);
  });

  test('it beats only while the hub knows and accepts its cluster, and keeps asking', async () => {
    const agent = await world.start('agent', { cluster: 'applicant', heartbeatInterval: '400ms' });
    await eventually(() => expect(logOf(agent)).toContain('the hub has no cluster of this name'));
    const cluster = await world.create('applicant', { accepted: false });
    await eventually(() => expect(logOf(agent)).toContain('the hub has not accepted this cluster'));
    const before = await lastBeat('applicant');
    await world.hearsFor(2_000);
    expect(await lastBeat('applicant')).toEqual(before);

    await cluster.patch({ spec: { accepted: true } });
    await cluster.reaches('ready');
  });

  test('a shorter grace period waits for the agent to speed up', async () => {
    const { cluster, agent } = await join('sped-up', { heartbeatInterval: '3s', gracePeriod: '9s' });
    await cluster.patch({ spec: { heartbeatInterval: null, gracePeriod: null } });
    await world.hearsFor(10_000);
    expect(cluster.states).toEqual(['ready']);
    await agent.process.kill();
    await cluster.passes('silent');
    expect(cluster.condition.message).toMatch(/^No heartbeat for 3s/);
  });

  test('a second cluster under one name is reported, evicts nothing, and takes over after rebind', async () => {
    const { cluster, agent: first } = await join('shared-name', {}, {}, { clusterId: 'id-a' });
    const twin = await world.start('agent', { cluster: 'shared-name', clusterId: 'id-a' });
    await world.hearsFor(1_000);
    expect(await cluster.eventReasons()).not.toContain('IdentityConflict');

    const second = await world.start('agent', { cluster: 'shared-name', clusterId: 'id-b' });
    await eventually(async () => expect(await cluster.eventReasons()).toContain('IdentityConflict'));
    await eventually(() => expect(logOf(second)).toContain('bound to another cluster id'));
    await Promise.all([first.process.kill(), twin.process.kill()]);
    await cluster.reaches('unhealthy');
    await world.hearsFor(2 * G);
    expect([cluster.state, cluster.condition.reason, cluster.object.status.clusterId]).toEqual([
      'unhealthy',
      'IdentityConflict',
      'id-a',
    ]);

    expect((await world.run('rebind', 'shared-name')).code).toBe(0);
    await cluster.reaches('ready');
    await eventually(() => expect(cluster.object.status.clusterId).toBe('id-b'));
    expect(cluster.states).not.toContain('evicted');
  });
});
