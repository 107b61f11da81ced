import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'nats';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { Store } from '../../../clients/store.js';
import { newOrphansState } from '../../../domain/orphans/state.js';
import { orphanSubjects } from '../../../domain/orphans/names.js';
import { pulseSubject, taskQueue } from '../../../domain/protocol/names.js';
import { clusterLabel, clusterSecrets } from '../../../platforms/argocd/secret.js';
import { applyWrite } from '../../../platforms/edits.js';
import { platformNamed } from '../../../platforms/index.js';
import { namespaces } from '../../../platforms/native/lifecycle.js';
import { pauseRef } from '../../../platforms/pause.js';
import { cleanEnvironment } from '../../../sandbox/process.js';
import { rollcallMain } from '../../../sandbox/rollcall.js';
import { startNats } from '../../../sandbox/servers/nats.js';
import { nodeConditionWrite } from '../../../workers/features/nodes/write.js';
import { eventually, type Member } from '../../harness/member.js';
import { rollcall, useWorld } from '../../harness/world.js';
import { command } from '../command.js';
import { checksOf, closedPort, json, oneLine } from './fixtures.js';

const world = useWorld({ hub: { maxHold: '2h' } });
const port = closedPort();
// The uninstall leaves no hub. It is the last test, unless they are shuffled.
async function needsHub() {
  if (!world.hub.process.running) await world.hub.process.start();
}
beforeEach(needsHub);

const run = (...args: string[]) => command(args, world.stack.env);

const withoutNats = () => ({ ...world.stack.env, NATS_URL: `nats://127.0.0.1:${port.number}` });
const withoutTemporal = () => ({ ...world.stack.env, TEMPORAL_ADDRESS: `127.0.0.1:${port.number}` });
const kubernetesAlone = () => ({ ...withoutTemporal(), NATS_URL: withoutNats().NATS_URL });
const annotationsOf = async (name: string) => (await world.member(name).get()).metadata.annotations ?? {};
const team = (name: string) => ({ labels: { team: name } });
const idle = { accepted: false };

describe('hold, release and rebind', () => {
  test("a hold is timed by the server, whatever the operator's clock says, and release removes it", async () => {
    await world.create('held', idle, { annotations: { other: 'kept' } });
    const slowClock = '--import=data:text/javascript,const%20n=Date.now;Date.now=()=>n()-864e5';
    const fromMs = Date.now();
    const held = await rollcall(['hold', 'held', '--for=1h', '--reason=new\nswitch'], {
      ...world.stack.env,
      NODE_OPTIONS: slowClock,
    });
    const annotations = await annotationsOf('held');
    const until = annotations['rollcall.dev/hold-until'];
    expect(held).toEqual({ code: 0, stdout: `held held until ${until}\n`, stderr: '' });
    expect(Date.parse(until)).toBeGreaterThanOrEqual(fromMs + 3_600_000);
    expect(Date.parse(until)).toBeLessThanOrEqual(Date.now() + 3_601_000);
    expect(annotations['rollcall.dev/hold-reason']).toBe('new switch');

    expect((await run('release', 'held')).stdout).toBe('held released\n');
    expect(await annotationsOf('held')).toEqual({ other: 'kept' });
  });

  test('a selector holds its clusters and no others, with Kubernetes alone', async () => {
    await Promise.all([
      world.create('a-1', idle, team('a')),
      world.create('a-2', idle, team('a')),
      world.create('b-1', idle, team('b')),
    ]);
    const { stdout } = await command(['hold', '-l', 'team=a', '--for=10m'], kubernetesAlone());
    expect(stdout).toMatch(/^a-1 held until \S+\na-2 held until \S+\n$/);
    expect(await annotationsOf('b-1')).toEqual({});
    expect((await command(['release', '-l', 'team in (a,b)'], kubernetesAlone())).stdout).toBe(
      'a-1 released\na-2 released\n',
    );
  });

  test('one mistyped name changes nothing', async () => {
    await world.create('frankfurt', idle);
    oneLine(
      await run('hold', 'frankfurt', 'frankfrut', '--for=1h'),
      1,
      /no cluster named frankfrut .* Did you mean frankfurt\?/,
    );
    expect(await annotationsOf('frankfurt')).toEqual({});
  });

  test.each([
    [['hold', 'any', '--for=3h'], 2, /The most is 2h, the hub's maxHold/],
    [['hold', 'any', '--for=30'], 2, /with a unit/],
    [['hold', '--selector=', '--for=1h'], 2, /Give a cluster's name/],
    [['release', 'any', '-l', 'a=b'], 2, /not both/],
    [['release', '-l', 'team=nobody'], 1, /No cluster matches/],
    [['rebind', 'a/b'], 2, /is no cluster's name/],
    [['status', '--state=dead'], 2, /one of waiting, ready/],
  ])('%j is refused in one line', async (args, code, message) => oneLine(await run(...args), code, message));

  test('status shows an identity conflict, and the hub takes each rebind for a new one', async () => {
    const cluster = await world.create('rebuilt');
    cluster.startBeating({ clusterId: 'first' });
    await eventually(() => expect(cluster.object?.status?.clusterId).toBe('first'));
    cluster.startBeating({ clusterId: 'second' });
    await cluster.reaches('unhealthy');
    expect((await run('status')).stdout).toContain('Cluster id second is beating');

    const tokens = new Set();
    for (const count of [1, 2]) {
      expect((await run('rebind', 'rebuilt')).code).toBe(0);
      const token = (await annotationsOf('rebuilt'))['rollcall.dev/rebind'];
      expect(tokens.add(token).size).toBe(count);
      await eventually(() => expect(cluster.object.status.standing.rebound?.token).toBe(token));
    }
    await cluster.reaches('ready');
  });
});

describe('status', () => {
  let sooner: Member;
  beforeAll(async () => {
    await needsHub();
    const labels = team('status');
    const [, ill, later, soon, gone] = await Promise.all([
      world.ready('s-fine', {}, labels),
      world.ready('s-ill', { evictionDelay: 'never' }, labels),
      world.ready('s-later', { evictionDelay: '119m' }, labels),
      world.ready('s-sooner', { evictionDelay: '1h' }, labels),
      world.ready(
        's-tombstone',
        { evictionDelay: '0s', taints: [{ key: 'example.com/gpu', effect: 'NoSchedule' }] },
        labels,
      ),
    ]);
    sooner = soon;
    ill.startBeating({ healthy: false, reason: 'DiskFull', message: 'red \x1b[31m text' });
    for (const cluster of [later, sooner, gone]) cluster.stopBeating();
    await run('hold', 's-later', '--for=1h', '--reason=moving');
    await Promise.all([
      ill.reaches('unhealthy'),
      later.reaches('silent'),
      sooner.reaches('silent'),
      gone.reaches('evicted'),
    ]);
  });

  test('lists the worst first, with deadlines and holds, while Temporal is out of reach', async () => {
    const status = json(await command(['status', '-l', 'team=status', '-o', 'json'], withoutTemporal()));
    expect(status.hub).toMatchObject({ platform: 'native', mode: 'enforce', paused: false, braked: false });
    expect(status.counts).toMatchObject({ total: 5, evicted: 1, silent: 2, unhealthy: 1, ready: 1, held: 1 });
    expect(status.clusters.map(({ name }) => name)).toEqual(['s-tombstone', 's-sooner', 's-later', 's-ill', 's-fine']);
    expect(status.clusters[1].evictionDue).toBe(sooner.object.status.evictionDueTime);
    expect(Date.parse(status.clusters[1].lastBeat)).toBeGreaterThan(sooner.lastBeatAtMs - 1_000);

    const { stdout, stderr } = await run('status', '-l', 'team=status', '--state=silent,unhealthy');
    expect(stdout).toMatch(/^s-later +silent +HeartbeatStopped +\w+ +\w+ +in 1h5\dm +hold ends in \w+ \(moving\)$/m);
    expect(stdout).toMatch(/^s-ill +unhealthy +DiskFull .*text$/m);
    expect(stdout).not.toContain('s-fine');
    expect(stdout).not.toContain('\x1b');
    expect(stderr).toBe('');
  });

  test('without NATS it shows the objects, and says what it does not know', async () => {
    const result = await command(['status', '-l', 'team=status', '-o', 'json'], withoutNats());
    expect(json(result)).toMatchObject({ hub: { state: 'unknown', braked: 'unknown' }, counts: { evicted: 1 } });
    expect(result.stderr).toContain(`Cannot reach NATS at nats://127.0.0.1:${port.number}`);
  });

  test('where the orphans cannot be read it warns, and shows the clusters', async ({ onTestFinished }) => {
    const deny = 'permissions: { publish: { deny: "$JS.API.STREAM.MSG.GET.>" } }';
    const other = await startNats({
      dir: `${world.stack.dir}/strict-nats`,
      config: `no_auth_user: reader\nauthorization { users: [{ user: reader, password: unused, ${deny} }] }`,
    });
    const nats = await connect({ servers: other.url });
    onTestFinished(() => nats.close().then(other.stop));
    const store = await Store.open(nats);
    await store.ensure(1);
    await store.put(`${orphanSubjects.pending}s-fine`, '{}');

    const env = { ...world.stack.env, NATS_URL: other.url };
    const result = await command(['status', '-l', 'team=status', '-o', 'json'], env);
    expect(json(result)).toMatchObject({ counts: { total: 5 }, orphans: { count: 0 } });
    expect(result.stderr).toMatch(/pending orphans are left out, since they cannot be read: .*Permissions Violation/);
  });

  test('without the API server it fails in one line', async () => {
    const url = `https://127.0.0.1:${port.number}`;
    const KUBECONFIG = world.stack.kubernetes.kubeconfigFor('admin', url);
    oneLine(await rollcall(['status'], { ...world.stack.env, KUBECONFIG }), 1, `API server at ${url}`);
  });

  function watch(env: object, ...flags: string[]) {
    const child = spawn(process.execPath, [rollcallMain, 'status', '--watch', '-o', 'json', ...flags], {
      env: { ...cleanEnvironment(process.env), ...env },
    });
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    const shows = (expected: object) =>
      eventually(() => expect(JSON.parse(output.split('\n').at(-2)!)).toMatchObject(expected));
    return { child, shows };
  }

  test("--watch follows a hub to another of Argo CD's namespaces", async ({ onTestFinished }) => {
    const other = await startNats({ dir: `${world.stack.dir}/argocd-nats` });
    const nats = await connect({ servers: other.url });
    onTestFinished(() => nats.close().then(other.stop));
    const store = await Store.open(nats);
    await store.ensure(1);
    const pulse = (await world.store.lastPulse())!;
    async function moveTo(namespace: string) {
      await world.kube.create(namespaces, { metadata: { name: namespace } });
      const metadata = { name: `in-${namespace}`, labels: clusterLabel };
      await world.kube.create(clusterSecrets(namespace), { metadata, stringData: { server: 'https://127.0.0.1:1' } });
      const hub = { ...pulse.hub, platform: 'argocd', argocdNamespace: namespace };
      await store.put(pulseSubject, JSON.stringify({ ...pulse, hub }));
    }

    await moveTo('gitops-1');
    const { child, shows } = watch({ ...world.stack.env, NATS_URL: other.url });
    onTestFinished(() => void child.kill('SIGKILL'));
    await shows({ clusters: [{ name: 'in-gitops-1' }] });
    await moveTo('gitops-2');
    await shows({ clusters: [{ name: 'in-gitops-2' }] });
  });

  test('--watch shows a new cluster, and a pause from start to end', async ({ onTestFinished }) => {
    const { child, shows } = watch(world.stack.env, '-l', 'team=watched');
    onTestFinished(() => void child.kill('SIGKILL'));
    const said = async (...args: string[]) => (await command(args, kubernetesAlone())).stdout;

    await shows({ clusters: [], hub: { paused: false } });
    await world.create('watched', idle, team('watched'));
    expect(await said('pause', '--reason=upgrade')).toMatch(/^Evictions are paused since \S+ \(upgrade\)\n$/);
    expect(await said('pause', '--reason=other')).toMatch(/already paused since \S+ \(upgrade\)/);
    expect((await world.kube.get(pauseRef))?.data).toEqual({
      reason: 'upgrade',
      pausedAt: expect.stringMatching(/^\d{4}-.*Z$/),
    });
    await shows({ clusters: [{ name: 'watched' }], hub: { paused: true, pause: { reason: 'upgrade' } } });

    expect(await said('resume')).toMatch(/^Evictions are resumed/);
    expect(await said('resume')).toBe('Evictions were not paused\n');
    await shows({ hub: { paused: false } });
    child.kill('SIGINT');
    expect(await once(child, 'exit')).toEqual([0, null]);
  });
});

describe('doctor', () => {
  test('passes on a sound hub, and its dry run writes nothing', async () => {
    const cluster = await world.ready('a-first-by-name');
    const checks = await eventually(async () => {
      const result = await run('doctor', '-o', 'json');
      expect(result.code, result.stdout).toBe(0);
      return checksOf(result, 'ok');
    });
    expect(checks).toContain("rights: the API server accepts a dry run of the hub's writes to a-first-by-name");
    expect(JSON.stringify([cluster.versions, await cluster.get()])).not.toMatch(/dry run|rollcall.dev\/evicted/);
  });

  test('names every server that it cannot use, each with a fix', async () => {
    const KUBECONFIG = world.stack.kubernetes.kubeconfigFor('user-1');
    const { code, stdout } = await rollcall(['doctor'], { ...kubernetesAlone(), KUBECONFIG });
    expect(code).toBe(1);
    expect(stdout).toMatch(/^failed +nats +Cannot reach NATS at .*\n +Fix: Check NATS_URL/m);
    expect(stdout).toMatch(/^failed +temporal +Cannot reach Temporal at .*\n +Fix: Check TEMPORAL_ADDRESS/m);
    expect(stdout).toMatch(/^failed +kubernetes +.*missing the right to list.*\n +Fix: Grant get, list and watch/m);
  });

  test('names a Temporal namespace that does not exist', async () => {
    const result = await run('doctor', '--temporal-namespace=typo', '-o', 'json');
    expect(checksOf(result, 'failed')).toContainEqual(expect.stringMatching(/^temporal: .* has no namespace typo$/));
  });
});

describe('uninstall', () => {
  const fleet = async () => (await world.kube.list(world.resource)).items;
  const stateOfWorkflow = async (id: string) => (await world.temporal.workflow.getHandle(id).describe()).status.name;

  test('refuses while a hub runs, even one that only Temporal can see', async ({ onTestFinished }) => {
    await world.ready('installed');
    const other = await startNats({ dir: `${world.stack.dir}/other-nats` });
    onTestFinished(other.stop);
    // Each listens for seconds, so one has a process of its own.
    const [heard, unheard] = await Promise.all([
      rollcall(['uninstall'], world.stack.env),
      command(['uninstall'], { ...world.stack.env, NATS_URL: other.url }),
    ]);
    expect(heard).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining('error: A hub is running (replica') });
    expect(unheard.stderr).toContain('error: A hub is running (its Temporal worker answers)');
    expect(await stateOfWorkflow('cluster:installed')).toBe('RUNNING');
  });

  test("removes all that is rollcall's and nothing else, as its dry run said", async () => {
    const taints = [{ key: 'example.com/gpu', effect: 'NoSchedule' }];
    const [, gone] = await Promise.all([
      world.ready('u-fine'),
      world.ready('u-tombstone', { evictionDelay: '0s', taints }),
    ]);
    gone.stopBeating();
    await gone.reaches('evicted');
    await world.hub.process.stop();
    await world.temporal.workflow.start('theirs', { workflowId: 'theirs', taskQueue: 'theirs' });
    await world.temporal.workflow.start('orphans', {
      workflowId: 'orphans:u-fine',
      taskQueue,
      args: [newOrphansState('u-fine')],
    });
    const native = platformNamed('native', { mirrorLeases: false, manageLifecycle: false });
    const fine = await world.member('u-fine').get();
    const stale = { status: 'False', reason: 'NodeAgentsStale', message: 'node-1' } as const;
    await applyWrite(world.kube, world.resource, fine, nodeConditionWrite(native, fine, stale, 1e12)!);
    await run('pause');
    const before = await fleet();
    const spaces = async () => (await world.kube.list(namespaces)).items;
    const spacesBefore = await spaces();

    const dry = await run('uninstall', '--dry-run');
    expect(await fleet()).toEqual(before);
    expect(dry.stdout).toMatch(
      /^Cluster u-tombstone: removed condition Ready, .*taint rollcall.dev\/evicted.*finalizer .* \(dry run\)$/m,
    );
    expect(dry.stdout).toContain('Cluster u-fine: removed condition Ready, condition NodeAgentsHealthy');
    expect((await run('status')).stdout).toMatch(/^Hub +DEAF: the last pulse was .*\nEvictions +PAUSED/m);

    const real = await run('uninstall');
    expect(real.code, real.stderr).toBe(0);
    expect(real.stdout).toBe(dry.stdout.replaceAll(' (dry run)', ''));
    expect(real.stderr).toContain('Argo CD');

    const after = [...(await fleet()), ...(await spaces())];
    expect(after.map(({ metadata }) => metadata.uid)).toEqual(
      [...before, ...spacesBefore].map(({ metadata }) => metadata.uid),
    );
    for (const { metadata, spec, status } of after) {
      expect(JSON.stringify([{ ...metadata, managedFields: undefined }, spec, status])).not.toMatch(
        /rollcall\.dev|standing|Ready|NodeAgents|deletionTimestamp/,
      );
    }
    expect((await world.member('u-tombstone').get()).spec.taints).toEqual([
      { key: 'example.com/gpu', effect: 'NoSchedule' },
    ]);
    expect(await Promise.all(['cluster:u-fine', 'orphans:u-fine', 'theirs'].map(stateOfWorkflow))).toEqual([
      'TERMINATED',
      'TERMINATED',
      'RUNNING',
    ]);
    expect(await world.store.manager.streams.names().next()).toEqual([]);
    expect(await world.kube.get(pauseRef)).toBeUndefined();
  });
});
