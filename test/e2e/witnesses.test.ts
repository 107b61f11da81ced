import { afterAll, describe, expect, test } from 'vitest';
import { startLivez } from '../harness/livez.js';
import { eventually, type Member } from '../harness/member.js';
import { G, useWorld } from '../harness/world.js';

const world = useWorld({ hub: { witnessSecretNamespaces: 'default', evictionDelay: '1s' } });
const secrets = { group: '', version: 'v1', plural: 'secrets', kind: 'Secret' };

const servers: { stop(): void }[] = [];
afterAll(() => servers.forEach((server) => server.stop()));
async function member() {
  const livez = await startLivez();
  servers.push(livez);
  return livez;
}

const diagnosis = (cluster: Member) => cluster.object.metadata.annotations?.['rollcall.dev/diagnosis'];
const stillAnswers = (cluster: Member) => eventually(() => expect(cluster.waiting).toMatch(/^StillAnswers/));
const trialOf = (name: string) =>
  eventually(async () =>
    JSON.parse(Buffer.from((await world.store.last(`rollcall.v1.hub.trial.${name}`))!.data).toString()),
  );

describe.concurrent('a cluster whose agent has died', () => {
  test('is kept while it answers, and evicted a grace period after it stops', async () => {
    const livez = await member();
    const cluster = await world.ready('answers', { apiServer: livez.apiServer });
    cluster.stopBeating();
    await stillAnswers(cluster);
    expect([diagnosis(cluster), cluster.taints]).toEqual([
      `AgentDown: the agent is silent, but ${livez.url} answered the hub 200`,
      ['rollcall.dev/unreachable:NoSchedule'],
    ]);
    expect(await world.metric('rollcall_clusters_still_answering')).toBeGreaterThan(0);
    const activities = (await cluster.runs())
      .flat()
      .map((event) => event.activityTaskScheduledEventAttributes?.activityType?.name);
    expect(activities).toContain('askWitness');

    const stoppedAtMs = Date.now();
    livez.stop();
    expect((await cluster.reaches('evicted')) - stoppedAtMs).toBeGreaterThanOrEqual(G);
    // A question that is under way when the server stops is reset.
    expect(diagnosis(cluster)).toMatch(/^Unreachable: .*ECONN(REFUSED|RESET)$/);
  });

  test("is evicted if another's server has its address, which status and doctor had said", async () => {
    const [own, other] = [await member(), await member()];
    const cluster = await world.ready('reused', { apiServer: { ...own.apiServer, url: other.url } });
    await trialOf('reused');
    const [status, doctor] = await Promise.all([world.run('status', '-o', 'json'), world.run('doctor')]);
    expect(JSON.parse(status.stdout).clusters.find(({ name }: any) => name === 'reused').witness).toMatchObject({
      state: 'fails',
      url: other.url,
    });
    expect(doctor.stdout).toContain(`reused: ${other.url}`);
    cluster.stopBeating();
    await cluster.reaches('evicted');
  });

  test('is evicted although its address hangs', async () => {
    const cluster = await world.ready('hangs', { apiServer: Object.assign(await member(), { status: 0 }).apiServer });
    cluster.stopBeating();
    await cluster.reaches('evicted');
    expect(diagnosis(cluster)).toMatch(/^Unreachable: .*none in 4s$/);
  });

  test('is evicted by an order, though it answers and is held; and not again once it has been back', async () => {
    const metadata = { annotations: { 'rollcall.dev/hold-until': '2099-01-01T00:00:00Z' } };
    const cluster = await world.ready('ordered', { apiServer: (await member()).apiServer }, metadata);
    const order = () => world.run('evict', 'ordered', '--reason', 'it is being scrapped');
    expect(await order()).toMatchObject({ code: 1, stderr: expect.stringContaining('ordered is ready') });
    cluster.stopBeating();
    await stillAnswers(cluster);
    expect(await order()).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/finds the cluster alive[^]*overrides its hold/),
    });
    await cluster.reaches('evicted');

    cluster.startBeating();
    await cluster.reaches('ready');
    cluster.stopBeating();
    await stillAnswers(cluster);
    expect(cluster.states).toEqual(['ready', 'silent', 'evicted', 'ready', 'silent']);
  });
});

test.concurrent.for([
  ['default', 'Bearer the-token'],
  ['kube-system', undefined],
])('a Secret in %s gives the question the authorization %s', async ([namespace, authorization]) => {
  const livez = await member();
  await world.kube.create(secrets, { metadata: { namespace, name: 'member' }, stringData: { token: 'the-token\n' } });
  await world.ready(`secret-${namespace}`, {
    apiServer: { ...livez.apiServer, secretRef: { namespace, name: 'member' } },
  });
  expect(await trialOf(`secret-${namespace}`)).toMatchObject({ says: 'alive' });
  expect(livez.requests[0]!.headers.authorization).toBe(authorization);
});

test.concurrent("an edit of the object cannot send a Secret's token to another server", async () => {
  const [own, other] = [await member(), await member()];
  const secretRef = { namespace: 'default', name: 'with-ca' };
  await world.kube.create(secrets, { metadata: secretRef, stringData: { token: 'the-token', 'ca.crt': own.ca } });
  await world.ready('edited', { apiServer: { ...other.apiServer, secretRef } });
  expect([await trialOf('edited'), other.requests]).toMatchObject([{ says: 'none' }, []]);
});
