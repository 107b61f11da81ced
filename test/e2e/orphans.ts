import { afterAll, beforeAll } from 'vitest';
import { connectKubernetes, type Kube } from '../../clients/kubernetes/client.js';
import { appliedManifestWorkCrd } from '../../sandbox/platforms/index.js';
import { installCrds } from '../../sandbox/rollcall.js';
import { patiently, Site } from '../harness/orphans.js';
import { borrowKubernetes } from '../harness/servers.js';
import type { World } from '../harness/world.js';

const rbac = (kind: string) => ({
  group: 'rbac.authorization.k8s.io',
  version: 'v1',
  plural: `${kind.toLowerCase()}s`,
  kind,
});

export async function grant(kube: Kube, user: string, name: string, rules: object[]) {
  await kube.create(rbac('ClusterRole'), { metadata: { name }, rules }, patiently);
  const binding = {
    metadata: { name },
    roleRef: { kind: 'ClusterRole', name },
    subjects: [{ kind: 'User', name: user }],
  };
  await kube.create(rbac('ClusterRoleBinding'), binding, patiently);
}

/** An API server that stands for every member, and makers of sites on it. */
export function useMembers(world: World, controllers: string[] = []) {
  const sites: Site[] = [];
  const member = {} as { kube: Kube; server: Awaited<ReturnType<typeof borrowKubernetes>> };

  beforeAll(async () => {
    member.server = await borrowKubernetes({ controllers });
    member.kube = await connectKubernetes({ kubeconfig: member.server.kubeconfigPath });
    await installCrds(member.kube, [appliedManifestWorkCrd]);
    // The garbage collector looks for new APIs only every 30 s.
    await member.server.controllerManager?.kill();
    await member.server.controllerManager?.start();
  });
  afterAll(async () => {
    await Promise.all(sites.map((each) => each.stopAgent()));
    member.kube?.close();
    await member.server?.stop();
  });

  async function site(name: string, delay: string, annotations?: Record<string, string>) {
    sites.push(new Site(world, member.kube, name));
    return sites.at(-1)!.join(delay, annotations);
  }

  /** A cluster with a running agent, and a record `app` that has no work. */
  async function orphaned(name: string, delay: string, annotations?: Record<string, string>) {
    const made = await site(name, delay, annotations);
    await made.addRecord('app');
    await made.startAgent();
    return made;
  }

  return { member, sites, site, orphaned };
}
