import { expect, test } from 'vitest';
import { microTime } from '../../../clients/kubernetes/objects.js';
import { eventually } from '../../harness/member.js';
import { useStockHub } from './hub.js';
import { leaseSuite } from './suite.js';

const hub = useStockHub('ocm');
const { world } = hub;

leaseSuite(hub);

test('the mirror goes on while NATS is down, but not for a cluster that was silent', async () => {
  await hub.stopStock();
  const [dead, cluster] = [world.member('mirrored'), await hub.onNats('unheard')];
  const { renewTime } = (await hub.lease(dead)).spec;
  await world.stack.nats.process.kill();
  // More renewals than fit into G.
  await hub.isMirrored(cluster, 10);
  await world.stack.nats.process.start();
  await hub.isMirrored(cluster, 2);
  expect((await hub.lease(dead)).spec.renewTime).toBe(renewTime);
  expect(hub.statuses(cluster)).toEqual(['True']);
});

test('a hub that starts finds the renewals that it missed, and takes no other Lease for a beat', async () => {
  const [renewed, dead, first] = [world.member('skewed'), world.member('unwell'), await hub.create('first')];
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
