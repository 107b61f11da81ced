import { expect, test } from 'vitest';
import { startProxy } from '../../../sandbox/proxy.js';
import { type Flags } from '../../../sandbox/rollcall.js';
import { eventually } from '../../harness/member.js';
import { ocm, ocmHub } from '../../harness/orphans.js';
import { wedge } from '../../harness/wedge.js';
import { useWorld } from '../../harness/world.js';
import { grant, useMembers } from '../orphans.js';

const world = useWorld({ crds: ocm.crds, resource: ocm.resource, hub: false });
const { orphaned } = useMembers(world);

async function replaceHub(flags: Flags = {}, env?: NodeJS.ProcessEnv) {
  await world.hub?.process.stop();
  world.hub = await world.startHub({ ...ocmHub, takeOver: true, ...flags }, { env });
}

test('takes neither missing rights nor a timeout for a missing work, and restarts no delay', async () => {
  await replaceHub();
  const here = await orphaned('blind', '1h');
  await here.addWork('live');
  const live = await here.addRecord('live');
  await here.marked('app');
  const dueMs = await here.dueMs();

  const groups = ['', 'cluster.open-cluster-management.io', 'coordination.k8s.io', 'events.k8s.io'];
  await grant(world.kube, 'user-2', 'no-works', [{ apiGroups: groups, resources: ['*'], verbs: ['*'] }]);
  const proxy = await startProxy(world.stack.kubernetes.port);
  const KUBECONFIG = world.stack.kubernetes.kubeconfigFor('user-2', `https://127.0.0.1:${proxy.port}`);
  await replaceHub({}, { KUBECONFIG });
  await here.waits(/missing the right to list manifestworks/);
  proxy.stall();
  await here.workflow.signal('changed');
  await here.waits(new RegExp(`^Failed.*${proxy.port}`));
  expect(await here.record('live')).toEqual(live);
  await proxy.stop();

  await replaceHub();
  await eventually(async () => expect(await here.pending()).toMatchObject({ count: 1, waiting: undefined }));
  expect(await here.dueMs()).toBe(dueMs);

  // The run that replaces a stuck one takes the start from the mark.
  await wedge(world, 'orphans', 'orphans:blind');
  await here.setDelay('2h');
  await eventually(async () => expect(Math.abs((await here.dueMs())! - dueMs! - 3_600_000)).toBeLessThan(5_000));
  expect(await here.record('live')).toEqual(live);
});

test('marks and only announces in mark mode', async () => {
  await replaceHub({ mode: 'mark' });
  const here = await orphaned('announced', '0s');
  await Promise.all([here.waits(/^Announced/), here.tells('WouldDeleteOrphans')]);
  await here.marked('app');
});
