import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { journalStream } from '../../../domain/journal/records.js';
import { command } from '../../cli/command.js';
import { eventually, type Member } from '../../harness/member.js';
import { G, useWorld } from '../../harness/world.js';
import { settled } from '../../histories/fixtures.js';

const world = useWorld({ hub: { temporalUiUrl: 'http://127.0.0.1:1' } });
const run = (...args: string[]) => command(args, world.stack.env);
const json = async (...args: string[]) => JSON.parse((await run(...args, '-o', 'json')).stdout);
const pageOf = async (workflowId: string): Promise<string> =>
  (await world.temporal.workflow.getHandle(workflowId).query<any>('__temporal_workflow_metadata')).currentDetails;
const kinds = ({ timeline }: any, ...wanted: string[]) =>
  timeline.map(({ kind }) => kind).filter((kind) => wanted.includes(kind));
const runIdOf = async (cluster: Member) => (await cluster.workflow.describe()).runId;

describe.concurrent('what an operator does in the Temporal UI', () => {
  test('after a reset, the eviction is still told, nothing else is, and its Event leads to the run that holds it', async () => {
    const cluster = await world.ready('reset');
    cluster.stopBeating();
    await cluster.reaches('evicted');
    await settled(world, 'cluster:reset');
    const [before, baseRunId] = [await json('explain', 'reset'), await runIdOf(cluster)];
    const { runId } = await world.temporal.workflowService.resetWorkflowExecution({
      namespace: world.stack.temporal.namespace,
      workflowExecution: { workflowId: 'cluster:reset', runId: baseRunId },
      workflowTaskFinishEventId: (await cluster.runs())[0]!.find((event) => event.workflowTaskCompletedEventAttributes)!
        .eventId,
      reason: 'to see',
      requestId: randomUUID(),
    });
    await settled(world, 'cluster:reset');

    const after = await json('explain', 'reset');
    const story = ({ timeline }: any) => timeline.filter(({ kind }) => kind !== 'workflow' && kind !== 'deaf');
    expect(story(after)).toEqual(story(before));
    expect(after).toMatchObject({ state: 'evicted', changes: before.changes, missing: [] });
    expect(after.timeline.findLast(({ kind }) => kind === 'workflow').text).toMatch(
      new RegExp(`^reset to .* as run ${runId}`),
    );
    expect(after.url).toMatch(new RegExp(`/cluster%3Areset/${baseRunId}$`));
    expect((await cluster.events()).at(-1).note).toContain(after.url);
    expect(await json('replay', 'reset', '--what-if', 'evictionDelay=1h')).toMatchObject({
      clusters: [{ reproduced: true }],
      evictions: { happened: 1 },
    });

    const alone = await json('explain', 'reset', '--runs', '1');
    expect(alone).toMatchObject({
      state: 'evicted',
      missing: [expect.stringContaining('A run in between is not here')],
    });
    expect(kinds(alone, 'failed', 'permit')).toEqual([]);
  });

  test('signals that are sent by hand leave no deed on the page, and no event in the story', async () => {
    const cluster = await world.ready('by-hand', { gracePeriod: '1m' });
    await cluster.workflow.signal('permit', { version: 1, uid: cluster.object.metadata.uid, untilMs: 1e13 });
    await cluster.workflow.signal('heartbeat', { version: 1, why: 'overdue', nowMs: 1e13, vouchForMs: 0, revision: 0 });
    await settled(world, 'cluster:by-hand');

    const activities = (await cluster.runs())
      .flat()
      .map((event) => event.activityTaskScheduledEventAttributes?.activityType?.name);
    expect(activities).toContain('check');
    expect(activities).not.toContain('evict');
    const { timeline, until } = await json('explain', 'by-hand');
    expect(timeline.filter(({ kind }) => ['permit', 'ignored', 'gap'].includes(kind)).map(({ text }) => text)).toEqual([
      'a permit came, and not from the fleet workflow',
      'a signal that is dated 2286-11-20T17:46:40Z',
    ]);
    expect(Date.parse(until)).toBeLessThanOrEqual(Date.now());
  });
});

test("a hold and the pause show on a cluster's page and in explain while the delay runs, and on the fleet's page after", async () => {
  const { cluster } = await world.dies('waits', '1h');
  await run('hold', 'waits', '--for', '2h', '--reason', 'new switch');
  await eventually(async () => expect(await pageOf('cluster:waits')).toContain('new switch'));
  await run('pause', '--reason', 'hub upgrade');
  await eventually(async () =>
    expect(await pageOf('cluster:waits')).toMatch(/Eviction would wait.*Held: .*Paused: .*hub upgrade/s),
  );
  await eventually(async () =>
    expect((await run('explain', 'waits')).stdout).toMatch(
      /In the way: +Held: .*new switch\)\n +Paused: .*hub upgrade/,
    ),
  );

  await run('release', 'waits');
  await cluster.patch({ spec: { evictionDelay: '1s' } });
  await eventually(async () => expect(await pageOf('fleet')).toContain('1 Paused'));
  await run('resume');
  await cluster.reaches('evicted');
  await eventually(async () => expect(await pageOf('fleet')).toBe('No eviction is waiting.'));
  expect((await json('report')).actions).toMatchObject([
    { kind: 'hold', cluster: 'waits', reason: 'new switch' },
    { kind: 'pause', paused: true, reason: 'hub upgrade' },
    { kind: 'hold', cluster: 'waits' },
    { kind: 'pause', paused: false },
  ]);
});

test('the report has a known outage to the beat, and a time in which the hub was frozen as unknown', async () => {
  const [cluster, dies] = await Promise.all([
    world.ready('returns', { evictionDelay: '1h' }),
    world.ready('dies', { evictionDelay: '1h' }),
  ]);
  const storedMs = async () => (await world.store.last('rollcall.v1.beat.returns'))!.atMs;
  cluster.stopBeating();
  await cluster.reaches('silent');
  const lastMs = await storedMs();
  cluster.beat();
  await cluster.reaches('ready');
  const backMs = await storedMs();
  cluster.startBeating();
  await eventually(async () => {
    const outage = (await json('report')).outages.findLast((each) => each.cluster === 'returns');
    expect([Date.parse(outage.from), Date.parse(outage.until), outage.end]).toEqual([lastMs, backMs, 'recovered']);
  });

  world.hub.process.freeze();
  const frozenMs = Date.now();
  dies.stopBeating();
  await eventually(async () =>
    expect((await run('explain', 'dies')).stdout).toMatch(/^Hub: +deaf since .*\n[^]*^Next: +no verdict/m),
  );
  await eventually(() => expect(Date.now() - frozenMs).toBeGreaterThan(G));
  const thawedMs = Date.now();
  world.hub.process.thaw();
  await dies.reaches('silent');
  await eventually(async () => {
    const { deaf, clusters, outages } = await json('report');
    expect(
      deaf.filter(({ from, until }) => Date.parse(from) <= frozenMs + 100 && Date.parse(until) >= thawedMs),
    ).toHaveLength(1);
    expect(outages.find((each) => each.cluster === 'dies')).toMatchObject({ measured: false });
    expect(clusters.find((each) => each.cluster === 'dies').downMs).toBeLessThan(Date.now() - thawedMs + 1_000);
  });
  expect(kinds(await json('explain', 'dies'), 'deaf').length).toBeGreaterThanOrEqual(2);
});

test('a hub whose journal cannot be made still judges, says so, and starts one when it can', async () => {
  const { streams } = world.store.manager;
  await streams.delete(journalStream);
  await streams.add({ name: 'IN_THE_WAY', subjects: ['rollcall.v1.journal.fleet.other'] });
  const { cluster } = await world.dies('unrecorded', '1s');
  await cluster.reaches('evicted');
  await eventually(async () => expect(await world.metric('rollcall_journal_failing')).toBe(1));
  expect(await run('report')).toMatchObject({ code: 1, stderr: expect.stringContaining('no journal') });
  expect((await run('explain', 'unrecorded')).code).toBe(0);

  await streams.delete('IN_THE_WAY');
  await eventually(async () =>
    expect((await json('report')).outages).toContainEqual(
      expect.objectContaining({ cluster: 'unrecorded', end: 'ongoing' }),
    ),
  );
});
