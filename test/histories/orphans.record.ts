import { afterAll, test } from 'vitest';
import { appliedManifestWorkCrd } from '../../sandbox/platforms/index.js';
import { ocm, ocmHub, Site } from '../harness/orphans.js';
import { useWorld } from '../harness/world.js';
import { record } from './fixtures.js';

// One API server plays both the hub and the member.
const world = useWorld({ crds: [...ocm.crds, appliedManifestWorkCrd], resource: ocm.resource, hub: ocmHub });
const sites: Site[] = [];
afterAll(() => Promise.all(sites.map((site) => site.stopAgent())));

async function orphaned(name: string, delay: string) {
  const site = await new Site(world, world.kube, name).join(delay);
  sites.push(site);
  await site.addRecord('app');
  await site.startAgent();
  await site.marked('app');
  return site;
}

test.concurrent('an orphan that is deleted', async () => {
  const site = await orphaned('deleted', '3s');
  await site.deleted('app');
  await site.workflow.result();
  await record(world, 'orphans-deleted', 'orphans:deleted');
});

test.concurrent('an orphan whose work comes back', async () => {
  const site = await orphaned('cleared', '1h');
  await site.addWork('app');
  await site.unmarked('app');
  await site.workflow.result();
  await record(world, 'orphans-cleared', 'orphans:cleared');
});
