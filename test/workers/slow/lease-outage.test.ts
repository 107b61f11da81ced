import { expect, test } from 'vitest';
import { eventually } from '../../harness/member.js';
import { usePlatform } from '../../platforms/hub.js';
import { withLeases } from '../leases/scene.js';

const hub = withLeases(usePlatform('karmada', { mirrorLeases: true }, { restarts: true }));
const { world } = hub;

test('when the API server has been down for 3G, none of 50 clusters on stock agents is called Unknown', async () => {
  // On a busy machine, an API server that has just started takes seconds over 50 renewals.
  const G = 12_000;
  const onStock = (name: string) =>
    hub.onStock(name, { intervalMs: 2_000, statusIntervalMs: 60_000 }, { gracePeriod: `${G}ms` });
  const fleet = await Promise.all(Array.from({ length: 50 }, (_, index) => onStock(`fleet-${index}`)));
  const doomed = await onStock('doomed');

  const { apiServer } = world.stack.kubernetes;
  await apiServer.kill();
  // Agents that back off are not there at once when it returns. Only the bridge's own hearing spares them.
  await Promise.all([...fleet, doomed].map(({ agent }) => agent.stop()));
  await world.hearsFor(3 * G);
  expect(await hub.bridgeSinceMs()).toBeUndefined();
  const restartedAtMs = Date.now();
  const starting = apiServer.start();
  // The bridge may hear before the server calls itself ready, and the grace period runs from then.
  const hearing = eventually(async () => expect(await hub.bridgeSinceMs()).toBeDefined(), 180_000);
  await Promise.race([starting, hearing]);
  for (const { agent } of fleet) agent.start();
  await Promise.all([starting, hearing]);

  expect((await doomed.cluster.reaches('silent')) - restartedAtMs).toBeGreaterThanOrEqual(G);
  await eventually(() => expect(fleet.every(({ agent }) => agent.lastRenewalAtMs > restartedAtMs)).toBe(true));
  for (const { cluster } of fleet) {
    expect(cluster.states).toEqual(['ready']);
    expect(hub.statuses(cluster)).toEqual(['True']);
    // The test's own watch was down too, and could have missed a verdict that was soon undone.
    expect(hub.standing(cluster).sinceMs).toBeLessThan(restartedAtMs);
  }
}, 240_000);
