import { describe, expect, it } from 'vitest';
import { trips } from '../../domain/eviction/brake.js';
import { fleetOf } from './fixtures.js';
import { Timeline } from './timeline.js';

const fleet = (size: number, threshold?: 'off') => new Timeline({}, fleetOf(size), threshold).beat();

describe('the brake', () => {
  it.each([
    [11, 20, true],
    [10, 20, false],
    [3, 3, true],
    [2, 2, false],
    [0, 0, false],
  ])('with %i of %i down trips: %s', (down, counted, tripped) => {
    expect(trips(down, counted, 0.55)).toBe(tripped);
  });

  it('lets most of a fleet be Unknown, evicts none, and says why', async () => {
    const hub = fleet(10).until(100).die(fleetOf(7)).until(1_000);
    expect(await hub.story('c0')).toEqual(['0 ready', '140 silent HeartbeatStopped', '440 Braked']);
    expect(await hub.evictions()).toEqual([]);
  });

  it('counts ill health', async () => {
    expect(await fleet(10).until(100).beat({ healthy: false }, fleetOf(7)).until(600).evictions()).toEqual([]);
  });

  it('stops delays that were running, before the verdicts are in and also when all are down', async () => {
    const hub = fleet(30).until(100).die(fleetOf(10)).until(410);
    hub.die(hub.names.slice(10, 20)).until(600).die(hub.names.slice(20));
    expect(await hub.until(1_000).evictions()).toEqual([]);
  });

  it('waits G after it lifts', async () => {
    const hub = fleet(10).until(100).die(fleetOf(7)).until(600).beat({}, fleetOf(6));
    // The last pulse that saw it trip holds it for its own second too.
    expect(await hub.until(700).evictions()).toEqual([641]);
  });

  it('stops a group that is down, and no other', async () => {
    const hub = fleet(12).edit({ group: 'west' }).edit({ group: 'east' }, fleetOf(4));
    hub.until(100).die(['c0', 'c1', 'c2', 'c11']).until(600);
    expect([(await hub.story('c0')).at(-1), (await hub.story('c11')).at(-1), await hub.evictions()]).toEqual([
      '440 Braked',
      '440 evicted',
      [440],
    ]);
  });

  it.each([{ deleting: true }, { accepted: false }])('does not count clusters with %j', async (change) => {
    const hub = fleet(30).until(50).die(fleetOf(20)).edit(change, fleetOf(20));
    expect(await hub.until(100).die(['c29']).until(500).evictions()).toEqual([440]);
  });

  it('does not count clusters never heard', async () => {
    const hub = new Timeline({}, fleetOf(10)).beat({}, ['c0', 'c1']);
    expect(await hub.until(100).die(['c0']).until(500).evictions()).toEqual([440]);
  });

  it('counts evicted clusters for a day', async () => {
    const hub = fleet(6).until(100).die(fleetOf(3)).until(500).die(['c3']).until(900);
    expect((await hub.story('c3')).at(-1)).toBe('840 Braked');
    hub.jump({ storeMs: 86_400_000, temporalMs: 86_400_000 }).until(1_000);
    expect((await hub.story('c3')).at(-1)).toMatch(/evicted/);
  });

  it('can be switched off', async () => {
    expect(await fleet(3, 'off').until(100).die().until(500).evictions()).toEqual([440, 450, 460]);
  });
});
