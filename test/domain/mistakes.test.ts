import { describe, expect, it } from 'vitest';
import { fleetOf } from './fixtures.js';
import { Timeline } from './timeline.js';

/** Restores, bad settings and edits: none may bring an eviction nearer, or put one off for good. */

const taints = async (hub: Timeline) => ((await hub.object()).spec.taints ?? []).map(({ key }: any) => key);

describe.each([{ withStatus: true }, { withStatus: false }])('after a restore, %j', (backup) => {
  it('an evicted cluster stays so until it is heard', async () => {
    const hub = new Timeline().beat().until(100).die().until(500).restore(backup).until(1_000);
    expect(await taints(hub)).toContain('rollcall.dev/evicted');
    expect(await taints(hub.beat().until(1_010))).toEqual([]);
  });

  it('a cluster that was heard, and has died, gets a whole start-up grace and a whole delay', async () => {
    const hub = new Timeline().beat().until(100).die().until(400).restore(backup).until(1_000);
    expect(await hub.evictions()).toEqual([760]);
  });

  it('a brief illness still makes no verdict', async () => {
    const hub = new Timeline().beat().until(100).restore(backup).beat({ healthy: false }).until(120).beat().until(200);
    expect((await hub.story()).join()).not.toMatch(/unhealthy/);
    expect((await hub.beat({ healthy: false }).until(240).story()).at(-1)).toMatch(/unhealthy/);
  });

  it('a cluster that was never heard still is not evicted', async () => {
    expect(await new Timeline().until(200).restore(backup).until(1_000).evictions()).toEqual([]);
  });

  it('the budget is as spent as it was', async () => {
    const hub = new Timeline({}, fleetOf(15)).beat();
    fleetOf(3).forEach((name, index) => hub.until(100 + 60 * index).die([name]));
    hub.until(600).restore(backup).until(700).die(['c3']).until(1_500);
    expect((await hub.story('c3')).at(-1)).toMatch(/Braked/);
  });

  it('clusters that waited in an incident still wait', async () => {
    const hub = new Timeline({}, fleetOf(10)).beat().until(100).die(fleetOf(7)).until(500);
    expect(await hub.restore(backup).until(1_500).evictions()).toEqual([]);
  });
});

it.each(['1d', '5min', '90', 'PT5M', 'off'])('an evictionDelay of %s reads as never', async (evictionDelay) => {
  const hub = new Timeline().patch({ spec: { evictionDelay } }).beat().until(100).die().until(1_000);
  expect(await hub.story()).toEqual(['0 ready', '140 silent HeartbeatStopped']);
});

it('a grace period of 12h that is put back after two seconds delays no verdict', async () => {
  const hub = new Timeline()
    .beat()
    .until(50)
    .set({ gracePeriodMs: 43_200_000 })
    .until(52)
    .set({ gracePeriodMs: 40_000 });
  expect(await hub.until(60).die().until(200).story()).toEqual(['0 ready', '100 silent HeartbeatStopped']);
});

it("a step back of the store's clock does not end the wait before a shorter grace period", async () => {
  const hub = new Timeline()
    .beat()
    .until(100)
    .die()
    .until(105)
    .set({ gracePeriodMs: 9_000, heartbeatIntervalMs: 3_000 });
  hub.until(110).jump({ storeMs: -90_000 });
  expect(await hub.until(139).story()).toEqual(['0 ready']);
  expect((await hub.until(160).standing())?.verdict).toBe('silent');
});

it('where ill health is silence, the doubt before it is no part of the grace period', async () => {
  const hub = new Timeline({ illHealthIsSilence: true })
    .beat()
    .until(20)
    .beat({ healthy: false, reason: 'AgentCannotCheck' });
  hub.until(100).beat({ healthy: false }).until(150);
  expect((await hub.story()).at(-1)).toBe('140 silent HeartbeatStopped');
});

it.each([true, false])(
  "one cluster's short grace period does not make the hub deaf to another. Accepted: %s",
  async (accepted) => {
    const hub = new Timeline({}, ['a', 'b'])
      .set({ gracePeriodMs: 6_000, heartbeatIntervalMs: 1_000 }, 'b')
      .edit({ accepted }, ['b']);
    hub.beat({}, ['a']);
    for (let second = 15; second < 500; second += 20) {
      if (second === 115) hub.until(100).die(['a']);
      hub.until(second).deafFor(2.5);
    }
    expect(await hub.evictions()).toEqual([440]);
  },
);

it('a recovery that the hub could not act on still restarts the delay', async () => {
  const hub = new Timeline({ evictionDelayMs: 40_000, failureThresholdMs: 0 })
    .beat()
    .until(100)
    .beat({ healthy: false });
  hub.until(105).stopTemporalFor(50).until(110).beat().until(150).beat({ healthy: false });
  const [evictedAt] = await hub.until(300).evictions();
  expect(evictedAt).toBeGreaterThanOrEqual(190);
});

it.each([
  { revision: 1e12 },
  { revision: 1e15 },
  { gracePeriodMs: 1e14 },
  { formerGrace: { periodMs: 1e13, untilMs: 1e14 } },
  { aliveBy: 'direct' },
])('a standing that is edited to %j does not save a dead cluster', async (standing) => {
  const hub = new Timeline().beat().until(50).patch({ status: { standing } }).until(100).die();
  expect(await hub.until(600).evictions()).toEqual([440]);
});

it("one replica's trouble does not make its cluster flap, and both together are believed", async () => {
  let beats = 0;
  const inTurn = (first: object, second: object) => () =>
    beats++ % 2 ? { ...first, replica: 'one' } : { ...second, replica: 'two' };
  const ill = { healthy: false, reason: 'APIServerUnreachable' };
  const hub = new Timeline({ failureThresholdMs: 0 }).beat(inTurn({}, {}), ['a'], 5).until(100);
  hub.beat(inTurn({}, ill), ['a'], 5).until(300).beat(inTurn(ill, ill), ['a'], 5).until(400);
  expect(await hub.story()).toEqual(['0 ready', expect.stringMatching(/^3[01]\d unhealthy APIServerUnreachable$/)]);
});
