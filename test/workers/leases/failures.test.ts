import { afterEach, expect, test } from 'vitest';
import { microTime } from '../../../clients/kubernetes/objects.js';
import { eventually } from '../../harness/member.js';
import { usePlatform } from '../../platforms/hub.js';
import { G, withLeases } from './scene.js';

const base = usePlatform('ocm', { mirrorLeases: true }, { proxied: true });
const hub = withLeases(base);
const { world } = hub;

afterEach(hub.hush);

test('the mirror goes on while NATS is down, but not for a cluster that was silent', async () => {
  const [dead, cluster] = await Promise.all([hub.onNats('silenced'), hub.onNats('unheard')]);
  dead.stopBeating();
  await dead.reaches('silent');
  await world.hearsFor(1_000);
  const { renewTime } = (await hub.lease(dead)).spec;
  await world.stack.nats.process.kill();
  // More renewals than fit into G.
  await hub.isMirrored(cluster, 9);
  await world.stack.nats.process.start();
  await hub.isMirrored(cluster, 2);
  expect((await hub.lease(dead)).spec.renewTime).toBe(renewTime);
  expect(hub.statuses(cluster)).toEqual(['True']);
});

test('a hub that starts finds the renewals that it missed, and takes no other Lease for a beat', async () => {
  const [{ cluster: renewed }, { cluster: dead }, first] = await Promise.all([
    hub.onStock('renewed'),
    hub.onStock('dead'),
    hub.create('first'),
  ]);
  await hub.hush();
  const renew = (cluster: typeof first) =>
    world.kube.patch(hub.leaseRef(cluster), { spec: { renewTime: microTime(0) } });
  const { resource, ...ref } = hub.leaseRef(first);
  await world.kube.create(resource, { metadata: ref, spec: { renewTime: microTime(Date.now()) } });
  await eventually(async () => expect(await world.store.last('rollcall.v1.hub.baseline.first')).toBeDefined());
  await Promise.all([renewed.reaches('silent'), dead.reaches('silent')]);
  const [renewedSeq, deadSeq] = [(await hub.bridged(renewed))!.seq, (await hub.bridged(dead))!.seq];

  await world.hub.process.stop();
  await Promise.all([renew(renewed), renew(first)]);
  await world.hub.process.start();

  await eventually(async () => {
    expect((await hub.bridged(renewed))!.seq).toBeGreaterThan(renewedSeq);
    expect(await hub.bridged(first)).toBeDefined();
  });
  await hub.bridgeHearsFor(1_000);
  expect((await hub.bridged(dead))!.seq).toBe(deadSeq);
  expect(dead.state).toBe('silent');
});

test('a watch that stalls while reads still work makes the bridge deaf, and nobody is called Unknown', async () => {
  const { cluster } = await hub.onStock('stalled');
  await hub.bridgeHearsFor(500);

  const stalledAtMs = Date.now();
  base.proxy!.swallow();
  await eventually(async () => expect(await hub.bridgeSinceMs()).toBeGreaterThan(stalledAtMs));
  await hub.bridgeHearsFor(G);
  expect(cluster.states).toEqual(['ready']);
});

test('a stock agent that stops while the bridge is deaf is forgotten a grace period after it hears again', async () => {
  const { cluster, agent } = await hub.onStock('leaves');
  cluster.startBeating();
  await cluster.patch({ metadata: { annotations: { 'rollcall.dev/nats-only': 'true' } } });
  await hub.bridgeHearsFor(1_000);

  base.proxy!.cut();
  await eventually(async () => expect(await hub.bridgeSinceMs()).toBeUndefined());
  await agent.stop();
  // By now the Lease is a grace period older than the last beat.
  await world.hearsFor(G + 1_000);
  expect(hub.standing(cluster).viaLease).toBe(true);
  const healedAtMs = Date.now();
  base.proxy!.heal();

  // The next checkpoint is minutes away.
  await eventually(() => expect(hub.standing(cluster).viaLease).toBeUndefined());
  expect(Date.now() - healedAtMs).toBeGreaterThanOrEqual(G);
  expect(cluster.states).toEqual(['ready']);
});

test("a clean takeover carries the bridge's hearing on, and the new holder bridges", async () => {
  // A long grace period forgives a longer gap, so that a loaded machine does not break the spell by itself.
  for (const name of world.versions.keys()) await world.kube.delete({ resource: world.resource, name });
  await hub.onStock('handed-over', {}, { gracePeriod: '2m' });
  const holder = world.hub;
  world.hub = await hub.startReplica();
  await eventually(async () => expect(await world.metric('rollcall_lease_bridge_hearing')).toBe(1));
  await hub.bridgeHearsFor(1_000);
  const before = (await world.store.lastPulse())!;

  await holder.process.stop();
  await eventually(async () => expect((await world.store.lastPulse())!.holder).not.toBe(before.holder));
  await eventually(async () =>
    expect(await world.metric('rollcall_lease_beats_total{cause="renewal"}')).toBeGreaterThan(1),
  );
  expect(before.bridgeSinceMs).toBeDefined();
  expect(await hub.bridgeSinceMs()).toBe(before.bridgeSinceMs);
});
