import { expect, test } from 'vitest';
import { useInterceptedHub } from '../../harness/interceptor.js';
import { useWorld } from '../../harness/world.js';

const world = useWorld({ hub: false });
const api = useInterceptedHub(world);

test(
  "200 clusters settle while half of all writes meet a conflict, and other writers' conditions are kept",
  { timeout: 240_000 },
  async () => {
    const fleet = [];
    for (let index = 0; index < 200; index++) {
      const cluster = await world.create(`storm-${index}`, {
        heartbeatInterval: '2s',
        gracePeriod: '10m',
        startupGracePeriod: '10m',
        evictionDelay: 'never',
      });
      cluster.startBeating('', 2_000);
      fleet.push(cluster);
    }
    await Promise.all(fleet.map((cluster) => cluster.reaches('ready', 120_000)));
    for (const cluster of fleet)
      await cluster.patch(
        { status: { conditions: [cluster.condition, { type: 'Theirs', status: 'True' }] } },
        'status',
      );

    let attempts = 0;
    let seed = 7;
    api.hook((request) => {
      if (request.method !== 'PATCH' || !request.url!.includes('/storm-')) return;
      attempts += 1;
      seed = (seed * 48_271) % 2_147_483_647;
      return seed % 2 ? 409 : undefined;
    });
    for (const cluster of fleet) cluster.startBeating({ healthy: false }, 2_000);
    await Promise.all(fleet.map((cluster) => cluster.reaches('unhealthy', 120_000)));

    for (const cluster of fleet) {
      expect(cluster.object.status.conditions).toMatchObject([{ type: 'Ready', status: 'False' }, { type: 'Theirs' }]);
      expect(cluster.taints).toEqual(['rollcall.dev/not-ready:NoSchedule']);
    }
    // Each needs two writes, and half of all attempts succeed.
    expect(attempts).toBeGreaterThan(200 * 3);
    expect(attempts).toBeLessThan(200 * 6);
  },
);
