import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { pauseRef } from '../../platforms/pause.js';
import { startLivez } from '../harness/livez.js';
import { eventually, type Member } from '../harness/member.js';
import { useWorld } from '../harness/world.js';
import { record, settled } from './fixtures.js';

const world = useWorld({
  hub: false,
  stack: {
    kubernetes: { controllers: ['namespace'] },
    temporal: { dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': 120 } },
  },
});

// Long enough that a busy machine does not make a beating cluster overdue.
const G = 6_000;
const timings = { gracePeriod: `${G}ms`, startupGracePeriod: '8s', evictionsPerMinute: 120 };
const never = { evictionDelay: 'never' };

const hooks: string[] = [];
const receiver = createServer(async (request, response) => {
  const { subject, type } = (await json(request)) as any;
  const first = !hooks.includes(`${subject} ${type}`);
  hooks.push(`${subject} ${type}`);
  response.writeHead(subject === 'webhook' && first ? 503 : 204).end();
});

beforeAll(async () => {
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  world.hub = await world.startHub(timings);
});
afterAll(() => void receiver.close());

const waitsFor = (cluster: Member, why: string) => eventually(() => expect(cluster.waiting).toMatch(why));
const signalled = (cluster: Member, why: string) =>
  eventually(async () => expect((await cluster.signals()).map((signal) => signal.why)).toContain(why));

async function dies(name: string, spec: object = {}, metadata: object = {}) {
  const cluster = await world.ready(name, spec, metadata);
  cluster.stopBeating();
  return cluster;
}

/** Makes the API server refuse the hub's writes to clusters that are labelled `frozen`. */
let freezing: Promise<void> | undefined;
const refuseFrozen = () => (freezing ??= freeze());

async function freeze() {
  const admission = { group: 'admissionregistration.k8s.io', version: 'v1' };
  const resources = ['clusters', 'clusters/status'];
  await world.kube.create(
    { ...admission, plural: 'validatingadmissionpolicies', kind: 'ValidatingAdmissionPolicy' },
    {
      metadata: { name: 'freeze' },
      spec: {
        matchConstraints: {
          objectSelector: { matchLabels: { frozen: 'yes' } },
          resourceRules: [{ apiGroups: ['rollcall.dev'], apiVersions: ['*'], operations: ['UPDATE'], resources }],
        },
        validations: [{ expression: "!request.userInfo.username.contains('hub')", message: 'changes are frozen' }],
      },
    },
  );
  await world.kube.create(
    { ...admission, plural: 'validatingadmissionpolicybindings', kind: 'ValidatingAdmissionPolicyBinding' },
    { metadata: { name: 'freeze' }, spec: { policyName: 'freeze', validationActions: ['Deny'] } },
  );
}

describe.concurrent('one cluster at a time', () => {
  test('ready', async () => {
    const cluster = await world.create('ready', {}, { labels: { 'topology.kubernetes.io/region': 'eu-west' } });
    cluster.startBeating(() => ({ agentVersion: '0.1.0', sentAt: new Date(Date.now() + 90_000).toISOString() }));
    await cluster.reaches('ready');
    await record(world, 'ready');
  });

  test('silent', async () => {
    await (await dies('silent', { evictionDelay: '1h' })).reaches('silent');
    await record(world, 'silent');
  });

  test('evicted', async () => {
    await (await dies('evicted')).reaches('evicted');
    await record(world, 'evicted');
  });

  test('recovery', async () => {
    const cluster = await dies('recovery', { recoveryThreshold: '1s' });
    await cluster.reaches('evicted');
    cluster.startBeating();
    await cluster.reaches('ready');
    await record(world, 'recovery');
  });

  test('blip', async () => {
    const cluster = await dies('blip', { gracePeriod: '12s' });
    await signalled(cluster, 'overdue');
    cluster.startBeating();
    await signalled(cluster, 'resumed');
    await record(world, 'blip');
  });

  test('still-answers', async ({ onTestFinished }) => {
    const livez = await startLivez();
    onTestFinished(livez.stop);
    const cluster = await dies('still-answers', { apiServer: livez.apiServer });
    await waitsFor(cluster, 'StillAnswers');
    livez.stop();
    await cluster.reaches('evicted');
    await record(world, 'still-answers');
  });

  test('never-heard', async () => {
    await (await world.create('never-heard')).reaches('silent');
    await record(world, 'never-heard');
  });

  test('unhealthy', async () => {
    const cluster = await world.ready('unhealthy', { failureThreshold: '2s' });
    cluster.startBeating({ healthy: false, reason: 'EtcdDown', message: 'etcd has no quorum' });
    await cluster.reaches('evicted');
    cluster.startBeating();
    await cluster.reaches('ready');
    await record(world, 'unhealthy');
  });

  test('held', async () => {
    const annotations = { 'rollcall.dev/hold-until': '2099-01-01T00:00:00Z', 'rollcall.dev/hold-reason': 'upgrade' };
    const cluster = await dies('held', {}, { annotations });
    await waitsFor(cluster, 'Held');
    await cluster.patch({ metadata: { annotations: { 'rollcall.dev/hold-until': null } } });
    await cluster.reaches('evicted');
    await record(world, 'held');
  });

  test('failing-writes', async () => {
    await refuseFrozen();
    const cluster = await world.ready('failing-writes', never);
    await settled(world, 'cluster:failing-writes');
    await cluster.patch({ metadata: { labels: { frozen: 'yes' } } });
    cluster.stopBeating();
    const failures = async () => (await cluster.runs()).flat().filter((e) => e.activityTaskFailedEventAttributes);
    await eventually(async () => expect((await failures()).length).toBeGreaterThanOrEqual(3));
    await cluster.patch({ metadata: { labels: { frozen: null } } });
    await cluster.reaches('silent');
    await record(world, 'failing-writes');
  });

  test('continued', async () => {
    const cluster = await world.ready('continued', never);
    for (let spells = 0; spells < 2 || (await cluster.runs()).length < 2; spells++) {
      cluster.stopBeating();
      await cluster.reaches('silent');
      cluster.startBeating();
      await cluster.reaches('ready');
    }
    await record(world, 'continued');
  });

  test('deleted', async () => {
    const cluster = await world.ready('deleted');
    await world.kube.delete(cluster.ref);
    await cluster.workflow.result();
    cluster.stopBeating();
    await record(world, 'deleted');
  });

  test('terminated', async () => {
    const cluster = await dies('terminated', { evictionDelay: '6s' });
    await cluster.reaches('silent');
    await settled(world, 'cluster:terminated');
    await cluster.workflow.terminate('by an operator');
    await cluster.reaches('evicted');
    await record(world, 'terminated');
  });
});

describe('what touches the whole fleet', () => {
  test('paused, and the fleet workflow', async () => {
    const { resource, namespace, name } = pauseRef;
    await world.kube.create(resource, { metadata: { name, namespace } });
    const cluster = await dies('paused');
    await waitsFor(cluster, 'Paused');
    await world.kube.delete(pauseRef);
    await cluster.reaches('evicted');
    await record(world, 'paused');
    await record(world, 'fleet', 'fleet');
  });

  test('a backlog, in which looks are local activities', async () => {
    await refuseFrozen();
    await world.hub.process.stop();
    const failing = await world.create('backlog-failing', never, { labels: { frozen: 'yes' } });
    const cluster = await world.create('backlog', never);
    const others = await Promise.all(
      Array.from({ length: 40 }, (_, at) => world.create(`c-${at}`, { accepted: false })),
    );
    for (const each of [failing, cluster]) each.startBeating();
    world.hub = await world.startHub(timings);

    await eventually(async () =>
      expect((await failing.runs())[0]!.some((e) => e.activityTaskFailedEventAttributes)).toBe(true),
    );
    await failing.patch({ metadata: { labels: { frozen: null } } });
    await Promise.all([
      failing.reaches('ready'),
      cluster.reaches('ready'),
      ...others.map((each) => each.reaches('waiting')),
    ]);
    cluster.stopBeating();
    await cluster.reaches('silent');
    await Promise.all([record(world, 'backlog'), record(world, 'backlog-failing')]);
  });

  test('a deaf hub, the brake and webhooks', async () => {
    const deaf = await dies('deaf-and-braked');
    await signalled(deaf, 'overdue');
    await world.hub.process.kill();
    const webhookSecretFile = `${world.stack.dir}/webhook-secret`;
    writeFileSync(webhookSecretFile, 'a secret for this recording');
    const webhookUrl = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
    world.hub = await world.startHub({ ...timings, brakeThreshold: 0.05, webhookUrl, webhookSecretFile });

    await (await dies('webhook', never)).reaches('silent');
    await eventually(() => expect(hooks.filter((hook) => /^webhook .*silent$/.test(hook))).toHaveLength(2));
    await waitsFor(deaf, 'Braked');
    await Promise.all([record(world, 'webhook'), record(world, 'deaf-and-braked')]);

    const { id } = deaf.object.status.standing.incident;
    await record(world, 'incident', `incident:${id}`);
  });
});
