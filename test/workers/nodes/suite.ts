import { expect, test } from 'vitest';
import { nodeResource } from '../../../agent/nodes/node-agent.js';
import { nodeAgentRights, watchNodeAgentsRights } from '../../../agent/nodes/rights.js';
import { leaseResource } from '../../../clients/kubernetes/leases.js';
import { command } from '../../cli/command.js';
import { eventually, type Member } from '../../harness/member.js';
import { E, type World } from '../../harness/world.js';
import { grant } from '../../platforms/rights.js';

const conditionIn = (object: any) => object?.status?.conditions?.find(({ type }: any) => type === 'NodeAgentsHealthy');
const shows = (cluster: Member, wanted: object) =>
  eventually(() => expect(conditionIn(cluster.object)).toMatchObject(wanted));
const leaseRef = (node: string) => ({
  resource: leaseResource,
  namespace: 'kube-system',
  name: `gardener-node-agent-${node}`,
});
/** For a world with a native hub. These may run beside other tests. */
export function nodeAgentSuite(world: World) {
  const report = (name: string, body: object | string) =>
    world.nats.publish(
      `rollcall.v1.nodes.${name}`,
      typeof body === 'string'
        ? body
        : JSON.stringify({ version: 1, total: 2, stale: 0, names: [], validForMs: 600_000, ...body }),
    );

  test('one that stops renewing shows on the hub and evicts nothing, with only the rights that are listed', async () => {
    const cluster = await world.create('edge', {
      startupGracePeriod: '5m',
      gracePeriod: '10s',
      failureThreshold: '1m',
    });
    const flags = { node: 'node-a', nodeLeaseDuration: '3s' };
    const [nodeAgent, agent] = await Promise.all([
      world.start('node-agent', flags, { env: await grant(world, 'user-2', nodeAgentRights), until: '/healthz' }),
      world.start(
        'agent',
        { cluster: 'edge', clusterId: 'edge', watchNodeAgents: true },
        { env: await grant(world, 'agent', watchNodeAgentsRights) },
      ),
    ]);
    const readiness = async () => (await fetch(`${nodeAgent.url}/readyz`)).text();
    await eventually(async () => expect(await readiness()).toMatch(/no Node named node-a/));
    await shows(cluster, { status: 'Unknown', reason: 'NoNodeAgents' });

    const node = await world.kube.create(nodeResource, { metadata: { name: 'node-a' } });
    await eventually(async () => expect(await readiness()).toBe('ok\n'));
    await shows(cluster, { status: 'True', reason: 'NodeAgentsRenewing' });
    await world.kube.delete(leaseRef('node-a'));
    await eventually(async () => expect(await world.kube.get(leaseRef('node-a'))).toBeDefined());
    expect(await world.kube.get(leaseRef('node-a'))).toMatchObject({
      metadata: {
        ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'node-a', uid: node.metadata.uid, controller: true }],
      },
      spec: { holderIdentity: 'gardener-node-agent-node-a', leaseDurationSeconds: 3 },
    });

    await cluster.reaches('ready');
    const { states } = cluster;
    expect(await nodeAgent.process.stop()).toBe(0);
    // A time that is far ahead does not keep it fresh.
    const lastRenewalAtMs = Date.now();
    await world.kube.patch(leaseRef('node-a'), { spec: { renewTime: '2100-01-01T00:00:00.000000Z' } });
    await shows(cluster, {
      status: 'False',
      reason: 'NodeAgentsStale',
      message: '1 node agent has stopped renewing: node-a.',
    });
    expect(Date.now() - lastRenewalAtMs).toBeGreaterThanOrEqual(3_000);
    await world.hearsFor(E);
    expect(cluster.states).toEqual(states);
    expect(cluster.taints).toEqual([]);

    await nodeAgent.process.start();
    await shows(cluster, { status: 'True' });
    await Promise.all([nodeAgent.process.kill(), agent.process.kill()]);
  });

  test('a report that says nothing new causes no write, and other conditions are kept', async () => {
    const cluster = await world.ready('steady');
    const conditions = [...(await cluster.get()).status.conditions, { type: 'Backup', status: 'True' }];
    await cluster.patch({ status: { conditions } }, 'status');
    report('steady', {});
    await shows(cluster, { status: 'True' });
    const { resourceVersion } = cluster.object.metadata;
    report('steady', { total: 9 });
    await world.hearsFor(3_000);
    expect(cluster.object.metadata.resourceVersion).toBe(resourceVersion);
    expect(cluster.object.status.conditions.slice(0, -1)).toEqual(conditions);
  });

  test('two replicas that disagree do not make the condition flap', async () => {
    const cluster = await world.ready('two-views');
    const reporting = setInterval(() => {
      report('two-views', { replica: 'a', stale: 1, names: ['node-b'] });
      report('two-views', { replica: 'b' });
    }, 300);
    await shows(cluster, { status: 'False' });
    const { length } = cluster.versions;
    await world.hearsFor(3_000).finally(() => clearInterval(reporting));
    expect(cluster.versions.slice(length).filter(({ object }) => conditionIn(object).status !== 'False')).toEqual([]);
    report('two-views', { replica: 'a' });
    await shows(cluster, { status: 'True' });
  });

  test('the condition becomes Unknown when reports stop, though beats go on', async () => {
    const cluster = await world.ready('mute');
    const reporting = setInterval(() => report('mute', { validForMs: 3_000 }), 300);
    await shows(cluster, { status: 'True' }).finally(() => clearInterval(reporting));
    await shows(cluster, { status: 'Unknown', reason: 'NodeAgentReportsStopped' });
    expect(cluster.states).toEqual(['ready']);
  });

  test("a silent cluster's last report does not speak for it", async () => {
    const cluster = await world.ready('dead');
    report('dead', {});
    await shows(cluster, { status: 'True' });
    cluster.stopBeating();
    await shows(cluster, { status: 'Unknown', reason: 'NodeAgentReportsStopped' });
  });

  test('a report that cannot be read, or is for no cluster, is counted and dropped', async () => {
    const cluster = await world.ready('garbled');
    report('garbled', 'not JSON');
    report('garbled', { stale: 1, names: ['two\nlines'] });
    report('nobody', {});
    const refused = (reason: string) => world.metric(`rollcall_node_reports_refused_total{reason="${reason}"}`);
    await eventually(async () => expect(await refused('unknown_cluster')).toBe(1));
    await eventually(async () => expect(await refused('malformed')).toBe(2));
    expect(conditionIn(await cluster.get())).toBeUndefined();
  });

  test('node-agent says what is wrong with its node', async () => {
    expect(await command(['node-agent'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--node') });
    const long = await command(['node-agent', '--node', 'n'.repeat(240)]);
    expect(long).toMatchObject({ code: 2, stderr: expect.stringContaining('too long') });
  });
}
