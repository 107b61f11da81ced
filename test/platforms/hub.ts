import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect } from 'vitest';
import { microTime } from '../../clients/kubernetes/objects.js';
import type { Mode } from '../../domain/liveness/policy.js';
import { formatTime } from '../../domain/text/text.js';
import { platformNamed } from '../../platforms/index.js';
import type { PlatformName } from '../../platforms/platform.js';
import { hubRights } from '../../platforms/rights.js';
import { type ClusterOptions, platformFixture } from '../../sandbox/platforms/index.js';
import type { Flags, Service } from '../../sandbox/rollcall.js';
import { eventually, type Member } from '../harness/member.js';
import { useWorld } from '../harness/world.js';

export const patiently = { timeoutMs: 30_000 };
export const hubUser = 'user-1';

const rbac = (kind: string) => ({
  group: 'rbac.authorization.k8s.io',
  version: 'v1',
  plural: `${kind.toLowerCase()}s`,
  kind,
});
const leases = { group: 'coordination.k8s.io', version: 'v1', plural: 'leases', kind: 'Lease' };

export const logOf = (service: Service): any[] =>
  readFileSync(service.process.logPath, 'utf8')
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));

export function condition(type: string, status: string, reason: string) {
  const now = formatTime(Date.now());
  return { type, status, reason, message: 'From a stand-in.', lastTransitionTime: now };
}

/** A world whose hub runs on this platform, with the rights that the platform asks for and no others. */
export function usePlatform(name: PlatformName, flags: Flags = {}, controllers: string[] = []) {
  const fixture = platformFixture(name);
  const platform = platformNamed(name, { mirrorLeases: false, manageLifecycle: flags.manageLifecycle === true });
  const world = useWorld({ ...fixture, hub: false, stack: { kubernetes: { controllers } } });
  const stops: (() => void)[] = [];

  async function grant(mode: Mode, user: string) {
    for (const [at, { group, resource, verbs, namespace, name: only }] of hubRights(platform, mode).entries()) {
      const kind = namespace ? 'Role' : 'ClusterRole';
      const metadata = { name: `${user}-${at}`, namespace };
      const rules = [{ apiGroups: [group], resources: [resource], verbs, resourceNames: only && [only] }];
      await world.kube.create(rbac(kind), { metadata, rules }, patiently);
      const binding = { metadata, roleRef: { kind, name: metadata.name }, subjects: [{ kind: 'User', name: user }] };
      await world.kube.create(rbac(`${kind}Binding`), binding, patiently);
    }
  }

  const hub = {
    name,
    platform,
    world,
    grant,
    async start(mode: Mode = 'enforce', user = hubUser) {
      const env = { KUBECONFIG: world.stack.kubernetes.kubeconfigFor(user) };
      world.hub = await world.startHub({ platform: name, mode, ...flags }, { env });
    },
    async create(cluster: string, options?: ClusterOptions) {
      await fixture.createCluster(world.kube, cluster, options);
      return world.member(cluster);
    },
    /** A new cluster that beats over NATS, once both its writes have landed: the status, and the rest. */
    async ready(cluster: string, options?: ClusterOptions) {
      const member = await hub.create(cluster, options);
      member.startBeating();
      await hub.shows(member, 'True');
      await member.reaches('ready');
      return member;
    },
    conditionOf: (member: Member) => member.object && platform.conditionOf(member.object),
    shows: (member: Member, status: string, reason?: string) =>
      eventually(() => expect(hub.conditionOf(member)).toMatchObject({ status, ...(reason && { reason }) })),
    /** Each status that its condition has had. */
    statuses: (member: Member) =>
      member.versions
        .flatMap(({ object }) => platform.conditionOf(object)?.status ?? [])
        .filter((status, at, all) => status !== all[at - 1]),

    /** Reads, edits and writes as a controller does, starting again on a conflict. */
    edit: (member: Member, patchFor: (object: any) => any, subresource?: 'status') =>
      eventually(async () => {
        const object = await member.get();
        const patch = patchFor(object);
        const metadata = { ...patch.metadata, resourceVersion: object.metadata.resourceVersion };
        return member.patch({ ...patch, metadata }, subresource);
      }),
    setCondition(member: Member, type: string, status: string, reason: string) {
      const fresh = condition(type, status, reason);
      const added = name === 'gardener' ? { ...fresh, lastUpdateTime: fresh.lastTransitionTime } : fresh;
      const others = (object: any) => (object.status?.conditions ?? []).filter((each) => each.type !== type);
      return hub.edit(member, (object) => ({ status: { conditions: [...others(object), added] } }), 'status');
    },

    /** A stand-in for the stock agent: it renews its Lease, and writes True whenever it sees anything else. */
    stockAgent(member: Member, type: string, reason: string) {
      const ref = { resource: leases, ...platform.lease!.refOf(member.name) };
      let running = true;
      const loop = (async () => {
        while (running) {
          const spec = { renewTime: microTime(Date.now()) };
          await world.kube
            .patch(ref, { spec })
            .catch(() => world.kube.create(leases, { metadata: { name: ref.name, namespace: ref.namespace }, spec }))
            .catch(() => undefined);
          if (hub.conditionOf(member)?.status !== 'True') await hub.setCondition(member, type, 'True', reason);
          await new Promise((resolve) => setTimeout(resolve, 400));
        }
      })();
      const stop = () => ((running = false), loop);
      stops.push(stop);
      return { stop };
    },
  };

  beforeAll(async () => {
    await fixture.prepare(world.kube);
    await grant('enforce', hubUser);
    await hub.start();
  });
  afterAll(() => Promise.all(stops.map((stop) => stop())));
  return hub;
}

export type PlatformHub = ReturnType<typeof usePlatform>;
