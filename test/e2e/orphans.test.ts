import { describe, expect, test } from 'vitest';
import { hubHashOf } from '../../agent/orphans/index.js';
import { followKlusterlet, hubSecret, klusterlets, secrets } from '../../agent/orphans/klusterlet.js';
import { orphanRights } from '../../agent/orphans/rights.js';
import { connectKubernetes } from '../../clients/kubernetes/client.js';
import { readPendingOrphans } from '../../clients/orphans.js';
import { sleep } from '../../clients/waiting.js';
import { pauseRef } from '../../platforms/pause.js';
import { smallCrd } from '../../sandbox/platforms/crd.js';
import { startProxy } from '../../sandbox/proxy.js';
import { installCrds } from '../../sandbox/rollcall.js';
import { eventually } from '../harness/member.js';
import { hubHash, hubServer, ocm, ocmHub, oldHubHash, Site } from '../harness/orphans.js';
import { useWorld } from '../harness/world.js';
import { logOf } from '../platforms/hub.js';
import { grant, useMembers } from './orphans.js';

const world = useWorld({ crds: ocm.crds, resource: ocm.resource, hub: ocmHub });
const { member, sites, site, orphaned } = useMembers(world, ['garbage-collector-controller']);

const rulesFor = (allowed: (verb: string) => boolean) =>
  orphanRights.map(({ group, resource, verbs }) => ({
    apiGroups: [group],
    resources: [resource],
    verbs: verbs.filter(allowed),
  }));

describe.concurrent('an orphan', () => {
  test('is marked, and deleted with what it owns once its delay is over', async () => {
    const here = await site('plain', '4s');
    await Promise.all([here.addWork('app'), here.addWork('stays')]);
    const [{ apiVersion, kind, metadata }] = await Promise.all([here.addRecord('app'), here.addRecord('stays')]);
    const owned = { resource: pauseRef.resource, namespace: 'default', name: 'deployed' };
    const ownerReferences = [{ apiVersion: apiVersion!, kind: kind!, name: metadata.name, uid: metadata.uid }];
    await member.kube.create(owned.resource, { metadata: { namespace: 'default', name: owned.name, ownerReferences } });
    await grant(
      member.kube,
      'agent',
      'orphans',
      rulesFor(() => true),
    );
    const env = { KUBECONFIG: member.server.kubeconfigFor('agent') };
    const agent = await world.start('agent', { cluster: here.name, workAgentId: here.agentId, hubServer }, { env });

    const removedAtMs = Date.now();
    await here.removeWork('app');
    const [sinceMs, dueMs] = await Promise.all([here.marked('app'), here.dueMs()]);
    expect(sinceMs).toBeGreaterThanOrEqual(removedAtMs);
    expect(dueMs).toBeGreaterThanOrEqual(removedAtMs + 4_000);
    expect(Date.parse((await here.record('app')).status.evictionStartTime)).toBe(sinceMs);
    await world.expectOnTime(await here.deleted('app'), dueMs!);

    if (member.server.controllerManager)
      await eventually(async () => expect(await member.kube.get(owned)).toBeUndefined());
    await here.unmarked('stays');
    await Promise.all([here.tells('OrphansFound'), here.tells('OrphansDeleted')]);
    await eventually(async () => expect((await here.workflow.describe()).status.name).toBe('COMPLETED'));
    expect(await here.pending()).toBeUndefined();
    expect(await world.metric('rollcall_orphans_deleted_total')).toBeGreaterThan(0);
    await agent.process.stop();
  });

  test('counts from a start that is already on it, and is kept when its work returns at minute 59', async () => {
    const here = await site('restored', '60m');
    await Promise.all([here.addRecord('back'), here.addRecord('lost')]);
    const startMs = Date.now() - 59 * 60_000;
    const lostDueMs = Date.now() + 4_000;
    await Promise.all([here.setStart('back', startMs), here.setStart('lost', lostDueMs - 60 * 60_000)]);
    await here.startAgent();
    expect(Math.abs((await here.marked('back')) - startMs)).toBeLessThan(20_000);
    expect(Date.parse((await here.record('back')).status.evictionStartTime)).toBe(startMs);

    await here.addWork('back');
    expect(await here.deleted('lost')).toBeGreaterThanOrEqual(lostDueMs);
    await here.unmarked('back');
    await here.tells('OrphansReturned');
  });

  test('is kept when its work returns while the delete is being retried', async () => {
    const here = await site('retried', '0s');
    await grant(
      member.kube,
      'user-1',
      'no-delete',
      rulesFor((verb) => verb !== 'delete'),
    );
    const restricted = await connectKubernetes({ kubeconfig: member.server.kubeconfigFor('user-1') });
    await Promise.all([here.addRecord('app'), here.addRecord('lost')]);
    await here.startAgent(undefined, restricted);
    await here.waits(/missing the right to delete/);

    await here.addWork('app');
    await grant(
      member.kube,
      'user-1',
      'delete',
      rulesFor(() => true),
    );
    await here.deleted('lost');
    await here.unmarked('app');
    await here.stopAgent();
    restricted.close();
  });

  test('follows a changed delay from its first start, and never goes with never', async () => {
    const here = await orphaned('changed', 'never');
    const sinceMs = await here.marked('app');
    expect((await here.pending())!.orphans).toEqual([{ name: here.ref('app').name, why: 'WorkMissing' }]);
    await sleep(2_000);
    await here.setDelay('1h');
    await eventually(async () => expect(Math.abs((await here.dueMs())! - sinceMs - 3_600_000)).toBeLessThan(1_900));
    await here.setDelay('1s');
    await here.deleted('app');
  });

  test('waits for an agent that is away, and is checked afresh when it is back', async () => {
    const here = await site('away', '1h');
    await Promise.all([here.addRecord('app'), here.addRecord('back')]);
    const proxy = await startProxy(world.stack.nats.port);
    await here.startAgent(proxy.port);
    await Promise.all([here.marked('app'), here.marked('back')]);
    proxy.cut();
    await here.setDelay('1s');
    await here.waits(/the agent (is not connected|did not answer)/);

    await here.addWork('back');
    proxy.heal();
    await here.deleted('app');
    await here.unmarked('back');
    await here.stopAgent();
    await proxy.stop();
  });

  test('starts a new delay when it is made again, even with the old annotations', async () => {
    const here = await orphaned('remade', '1h');
    await here.marked('app');
    const { annotations } = (await here.record('app')).metadata;
    await member.kube.delete(here.ref('app'));
    const remadeAtMs = Date.now();
    await here.addRecord('app', { metadata: { annotations } });
    expect(await here.marked('app')).toBeGreaterThanOrEqual(remadeAtMs);
    expect(await here.dueMs()).toBeGreaterThanOrEqual(remadeAtMs + 3_600_000);
  });

  test('is not written again, nor its delay reset, when a stock agent erases its start', async () => {
    const here = await orphaned('erased', '1h');
    await here.marked('app');
    const dueMs = await here.dueMs();
    const erased = await here.setStart('app', null);
    await here.stopAgent();
    await here.startAgent();
    await here.setDelay('2h');
    await eventually(async () => expect(await here.dueMs()).toBe(dueMs! + 3_600_000));
    await sleep(1_000);
    expect(await here.record('app')).toEqual(erased);
  });

  test('waits while its cluster is held', async () => {
    const here = await orphaned('held', '0s', { 'rollcall.dev/hold-until': '2999-01-01T00:00:00Z' });
    await here.waits(/^Held/);
    await sleep(2_000);
    await here.marked('app');
    await here.annotate({ 'rollcall.dev/hold-until': null });
    await here.deleted('app');
  });
});

const ask = async (here: Site, command: object | string): Promise<any> => {
  const body = typeof command === 'string' ? command : JSON.stringify({ version: 1, ...command });
  return (await world.nats.request(`rollcall.v1.command.${here.name}`, body, { timeout: 20_000 })).json();
};
const targetOf = ({ metadata: { name, uid }, spec }: any) => ({ name, uid, work: spec.manifestWorkName, ageMs: 0 });

describe.concurrent('the agent', () => {
  test("follows the klusterlet to the hub's new URL, and deletes no record that a live work rests on", async () => {
    const { kube } = member;
    await installCrds(kube, [smallCrd(klusterlets, 'Cluster', {})]);
    const { metadata } = await kube.create(klusterlets, { metadata: { name: 'one' }, spec: { namespace: 'default' } });
    const ref = { ...hubSecret, namespace: 'default' };
    const naming = (server: string) => {
      const clusters = [
        { name: 'other', cluster: { server: 'https://other.example' } },
        { name: 'hub', cluster: { server } },
      ];
      const contexts = [{ name: 'default', context: { cluster: 'hub' } }];
      return { stringData: { kubeconfig: JSON.stringify({ 'current-context': 'default', contexts, clusters }) } };
    };
    await kube.create(secrets, { metadata: ref, ...naming(hubServer) });

    const here = await site('followed', '1s');
    const agentId = metadata.uid;
    await here.addWork('live');
    await here.addRecord('live', { agentId });
    await here.addRecord('left', { agentId });
    await here.startAgent(undefined, undefined, (agent) => followKlusterlet(agent, 'one', 200));
    await here.deleted('left');

    const url = 'https://hub.example:443/';
    const hash = hubHashOf(url);
    await kube.patch({ resource: secrets, ...ref }, naming(url));
    await eventually(async () => expect((await ask(here, { op: 'inventory' })).hubHash).toBe(hash));
    await world.hearsFor(3_000);
    expect(await here.record('live')).toBeDefined();
    // The work agent has applied the work again under the new hash, so the old record can go.
    await here.addRecord('live', { agentId, hash });
    await here.deleted('live');
    expect(await here.record('live', hash)).toBeDefined();
  });

  test("deletes an old hub's record, and keeps another agent's and one with no agent id, whatever it is asked", async () => {
    const here = await site('moved', '1s');
    await here.addRecord('old', { hash: oldHubHash });
    const kept = [
      await here.addRecord('theirs', { hash: oldHubHash, agentId: 'another' }),
      await here.addRecord('unowned', { hash: oldHubHash, agentId: null }),
    ];
    await here.startAgent();
    await here.deleted('old', oldHubHash);
    await here.tells('RecordsWithoutAgentId');
    const { unowned } = await readPendingOrphans(world.store);
    expect(unowned).toContainEqual({ cluster: here.name, count: 1, names: [kept[1]!.metadata.name] });

    for (const op of ['mark', 'clear', 'delete']) {
      const { ticket } = await ask(here, { op: 'ticket' });
      const { outcomes } = await ask(here, { op, ticket, hubHash, targets: kept.map(targetOf) });
      expect(outcomes.map(({ outcome }: any) => outcome)).toEqual(['refused', 'refused']);
    }
    expect([await here.record('theirs', oldHubHash), await here.record('unowned', oldHubHash)]).toEqual(kept);
    expect(await ask(here, 'not JSON')).toEqual({ error: 'it does not understand the command' });
    await member.kube.delete(here.ref('unowned', oldHubHash));
  });

  test('refuses a delete that arrives late, when the work may be back', async () => {
    const here = await site('late', '1h');
    await here.addWork('app');
    const record = await here.addRecord('app');
    await here.startAgent();
    const ticket = await eventually(async () => (await ask(here, { op: 'ticket' })).ticket.toString());
    await sleep(4_100);
    const { outcomes } = await ask(here, { op: 'delete', ticket, hubHash, targets: [targetOf(record)] });
    expect(outcomes).toMatchObject([{ outcome: 'refused', why: expect.stringMatching(/too old/) }]);
    expect(await here.record('app')).toEqual(record);
  });
});

describe.concurrent('with two replicas of the agent', () => {
  const failuresOf = ({ name }: Site) =>
    logOf(world.hub).filter(({ cluster, msg }) => cluster === name && msg.startsWith('a look at orphans failed'));

  test('one does the work, and an orphan is marked, kept and deleted as with one', async () => {
    const here = await orphaned('twins', '1h');
    await Promise.all([here.startAgent(), here.addRecord('back')]);
    const commands: any[] = [];
    const listening = world.nats.subscribe('rollcall.v1.command.twins', {
      callback: (_, message) => void commands.push(message.json()),
    });
    await Promise.all([here.marked('app'), here.marked('back')]);
    await here.addWork('back');
    await here.unmarked('back');
    await here.setDelay('0s');
    await here.deleted('app');
    listening.unsubscribe();

    await here.tells('OrphansDeleted');
    expect(failuresOf(here)).toEqual([]);
    expect(commands.filter(({ op, replica }) => op !== 'inventory' && replica === undefined)).toEqual([]);
    expect(await here.record('back')).toBeDefined();
  });

  test('one that cannot read the records does not hold up the other', async () => {
    const here = await orphaned('one-blind', '1h');
    await here.marked('app');
    const blind = await connectKubernetes({ kubeconfig: member.server.kubeconfigFor('user-9') });
    await here.startAgent(undefined, blind);
    await here.setDelay('0s');
    await here.deleted('app');
    expect(failuresOf(here)).toEqual([]);
    await here.stopAgent().finally(() => blind.close());
  });

  test('a hub of format 1, which names neither, hears from the one that gave the ticket', async () => {
    const here = await site('unaddressed', '1h');
    await here.addWork('app');
    const record = await here.addRecord('app');
    await Promise.all([here.startAgent(), here.startAgent()]);
    await eventually(async () => {
      const { ticket } = await ask(here, { op: 'ticket' });
      const { outcomes } = await ask(here, { op: 'delete', ticket, hubHash, targets: [targetOf(record)] });
      expect(outcomes).toMatchObject([{ outcome: expect.stringMatching(/done|gone/) }]);
    });
    expect(await here.record('app')).toBeUndefined();
  });
});

describe('the hub', () => {
  test('deletes nothing while paused, and keeps a work that returns after its deadline', async () => {
    await world.kube.create(pauseRef.resource, { metadata: { namespace: pauseRef.namespace, name: pauseRef.name } });
    const here = await orphaned('paused', '0s');
    await here.addRecord('back');
    await Promise.all([here.waits(/^Paused/), here.marked('app'), here.marked('back')]);
    await here.addWork('back');
    await world.kube.delete(pauseRef);
    await here.deleted('app');
    await here.unmarked('back');
  });

  test('forgets the orphans of clusters that are deleted', async () => {
    const here = await orphaned('forgotten', '1h');
    await here.addRecord('unowned', { hash: oldHubHash, agentId: null });
    await here.dueMs();
    await eventually(async () => expect((await readPendingOrphans(world.store)).unowned).not.toEqual([]));
    for (const each of sites) await each.stopAgent();
    for (const { name } of sites.splice(0)) await world.kube.delete({ resource: ocm.resource, name });
    await eventually(async () =>
      expect(await readPendingOrphans(world.store)).toMatchObject({ clusters: [], unowned: [] }),
    );
  });
});
