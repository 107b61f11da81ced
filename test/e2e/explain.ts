import { beforeAll, expect } from 'vitest';
import { eventually, Member } from '../harness/member.js';
import { useWorld } from '../harness/world.js';
import { settled } from '../histories/fixtures.js';

const hostile = '`![x](/x.png) [link](/away) <b>bold</b> \u001b[31m';

/** A world with two stories to tell: a cluster that failed twice, in two runs, and one whose eviction is held. */
export function useStories() {
  const temporal = { ui: true, uiPort: 0, dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': 60 } };
  const world = useWorld({ hub: false, stack: { temporal } });

  beforeAll(async () => {
    world.hub = await world.startHub({ temporalUiUrl: world.stack.temporal.uiUrl, perClusterMetrics: true });
    const labels = { 'topology.kubernetes.io/region': 'north' };
    const annotations = { 'rollcall.dev/hold-until': '2099-01-01T00:00:00Z', 'rollcall.dev/hold-reason': hostile };
    const [twice, held] = await Promise.all([
      world.ready('twice.example', { evictionDelay: '1h' }, { labels }),
      world.ready('held', {}, { annotations }),
    ]);
    held.stopBeating();
    twice.stopBeating();
    await twice.reaches('silent');
    twice.startBeating(() => ({ sentAt: new Date(Date.now() - 600_000).toISOString() }));
    await twice.reaches('ready');
    // Signals that say nothing fill the history, so that the second failure is in a later run than the first.
    while ((await twice.runs()).length < 2) {
      await twice.workflow.signal('heartbeat', null);
      await settled(world, 'cluster:twice.example');
    }
    twice.stopBeating();
    await twice.reaches('silent');
    await eventually(() => expect(held.waiting).toMatch('Held'));
    await Promise.all([twice, held].map(({ name }) => settled(world, `cluster:${name}`)));
  });

  return {
    world,
    twice: new Member(world, 'twice.example'),
    held: new Member(world, 'held'),
    json: async (...args: string[]) => JSON.parse((await world.run(...args, '-o', 'json')).stdout),
  };
}
