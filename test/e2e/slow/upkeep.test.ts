import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startNats } from '../../../sandbox/servers/nats.js';
import { eventually } from '../../harness/member.js';
import { wedge } from '../../harness/wedge.js';
import { G, rollcall, useWorld } from '../../harness/world.js';
import { save } from '../../security/pki.js';

const world = useWorld({ hub: false });
const hooks: { id: string; subject: string; type: string }[] = [];
const receiver = createServer(async (incoming, response) => {
  hooks.push((await json(incoming)) as never);
  response.end();
});

beforeAll(async () => {
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const webhookUrl = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  world.hub = await world.startHub({ webhookUrl, webhookSecretFile: save(world.stack.dir, 'secret', 'plain-key') });
});
afterAll(() => receiver.close().closeAllConnections());

const runOf = async (workflowId: string) => {
  const { runId, status } = await world.temporal.workflow.getHandle(workflowId).describe();
  return status.name === 'RUNNING' ? runId : undefined;
};
const replaced = (kind: string, cause: string) =>
  world.metric(`rollcall_workflows_replaced_total{kind="${kind}",cause="${cause}"}`);

/** As the Temporal UI sends `{}` with another encoding chosen. */
const sendUndecodable = (workflowId: string, signalName: string, encoding: string, data = '{}') =>
  world.temporal.workflowService.signalWorkflowExecution({
    namespace: world.stack.temporal.namespace,
    workflowExecution: { workflowId },
    signalName,
    input: { payloads: [{ metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from(data) }] },
  });

async function doctor(env = {}) {
  const { code, stdout } = await rollcall(['doctor', '-o', 'json'], { ...world.stack.env, ...env });
  return { code, checks: JSON.parse(stdout).checks.filter(({ result }) => result !== 'ok') };
}

describe('the watchdog', () => {
  describe.concurrent('for a cluster', () => {
    test.each(['terminate', 'cancel'] as const)(
      'replaces a workflow after %s, and keeps the countdown',
      async (end) => {
        const { cluster, sinceMs } = await world.dies(end, '1h');
        const told = () => hooks.filter(({ subject, type }) => subject === end && type.endsWith('silent'));
        await eventually(() => expect(told()).toHaveLength(1));
        const before = await runOf(`cluster:${end}`);
        await cluster.workflow[end]();
        await eventually(async () => expect([before, undefined]).not.toContain(await runOf(`cluster:${end}`)));
        await eventually(async () =>
          expect(await cluster.workflow.query('actor')).toMatchObject({
            known: { standing: { notReadySinceMs: sinceMs } },
          }),
        );
        expect(cluster.object.status.standing.notReadySinceMs).toBe(sinceMs);
        await eventually(() => expect(told()[1]).toEqual(told()[0]));
        expect(await replaced('cluster', 'closed')).toBeGreaterThan(0);
      },
    );

    test('replaces one whose task keeps failing, so that its death is noticed', async () => {
      const cluster = await world.ready('wedged', { evictionDelay: '1h' });
      const { firstExecutionRunId } = await wedge(world, 'cluster', 'cluster:wedged');
      cluster.stopBeating();
      await world.expectOnTime(await cluster.reaches('silent'), cluster.lastBeatAtMs + G);
      const { events } = await world.temporal.workflow.getHandle('cluster:wedged', firstExecutionRunId).fetchHistory();
      expect(events!.at(-1)!.workflowExecutionTerminatedEventAttributes!.reason).toMatch(/stuck: .*null/);
      expect(await replaced('cluster', 'stuck')).toBe(1);
    });

    test("leaves another program's workflow alone, and shows it in doctor and the metrics", async () => {
      const squatter = await world.temporal.workflow.start('billing', {
        workflowId: 'cluster:taken',
        taskQueue: 'billing',
      });
      const cluster = await world.create('taken');
      await eventually(async () => expect(await world.metric('rollcall_workflows_stuck')).toBe(1));
      expect(await doctor()).toMatchObject({
        code: 1,
        checks: expect.arrayContaining([expect.objectContaining({ check: 'workflows', names: ['cluster:taken'] })]),
      });
      expect(await runOf('cluster:taken')).toBe(squatter.firstExecutionRunId);
      await squatter.terminate();
      cluster.startBeating();
      await cluster.reaches('ready');
    });
  });

  test('replaces a stuck fleet workflow, and neither kind minds a payload that cannot be decoded', async () => {
    await wedge(world, 'fleet', 'fleet');
    await (await world.dies('first', '1s')).cluster.reaches('evicted');
    expect(await replaced('fleet', 'stuck')).toBe(1);

    const cluster = await world.ready('second', { evictionDelay: '1s' });
    const runs = () => Promise.all(['fleet', 'cluster:second'].map(runOf));
    const before = await runs();
    for (const [encoding, data] of [['json/protobuf'], ['binary/encrypted'], ['json/plain', '{']] as [
      string,
      string?,
    ][]) {
      await sendUndecodable('fleet', 'due', encoding, data);
      for (const name of ['heartbeat', 'roster', 'permit'])
        await sendUndecodable('cluster:second', name, encoding, data);
    }
    cluster.stopBeating();
    await cluster.reaches('evicted');
    expect(await runs()).toEqual(before);
  });
});

describe('a second hub', () => {
  const readiness = async ({ url }) =>
    fetch(`${url}/readyz`).then(async (answer) => [answer.status, await answer.text()]);

  test('in another mode stands by and says why, even while the first restarts', async () => {
    const { cluster } = await world.dies('returning', '1s');
    const stray = await world.startHub({ mode: 'observe' });
    onTestFinished(() => stray.process.kill());
    expect(await readiness(stray)).toEqual([200, expect.stringMatching(/standing by.*enforce.*observe/)]);
    expect(await world.metric('rollcall_standing_by', stray)).toBe(1);
    expect((await doctor()).checks).toContainEqual(
      expect.objectContaining({ result: 'warning', message: expect.stringContaining('stands by') }),
    );

    await cluster.reaches('evicted');
    await world.hub.process.stop().then(() => world.hub.process.start());
    cluster.startBeating();
    await cluster.reaches('ready');
    expect(await world.metric('rollcall_standing_by', stray)).toBe(1);
  });

  test('with its own NATS ends no workflow, and starts only by take-over or once the first is quiet', async () => {
    const { cluster } = await world.dies('kept', '1h');
    const run = await runOf('cluster:kept');
    const nats = await startNats({ dir: join(world.stack.dir, 'trial') });
    onTestFinished(nats.stop);
    const env = { NATS_URL: nats.url };

    const trial = await world.startHub({}, { env, until: '/healthz' });
    await eventually(async () =>
      expect(await readiness(trial)).toEqual([
        503,
        expect.stringMatching(/belongs to another hub: native on .*--take-over/),
      ]),
    );
    expect(await doctor(env)).toMatchObject({
      code: 1,
      checks: expect.arrayContaining([expect.objectContaining({ check: 'owner', result: 'failed' })]),
    });
    expect([await runOf('cluster:kept'), cluster.state]).toEqual([run, 'silent']);

    const stoppedAtMs = Date.now();
    await world.hub.process.kill();
    await eventually(async () => expect((await readiness(trial))[0]).toBe(200));
    expect(Date.now() - stoppedAtMs).toBeGreaterThan(9_000);

    world.hub = await world.startHub({ takeOver: true });
    expect(await trial.process.exited).toMatchObject({ code: 1 });
    expect(await trial.process.logTail()).toMatch(/another NATS stream, and has taken over/);
  });
});
