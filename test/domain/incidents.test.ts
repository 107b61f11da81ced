import { describe, expect, it } from 'vitest';
import { tripsFleet } from '../../domain/eviction/brake.js';
import type { IncidentSettings } from '../../domain/eviction/incidents.js';
import { at, fleetOf } from './fixtures.js';
import { Timeline } from './timeline.js';

const fleet = (size: number, settings?: Partial<IncidentSettings>) => new Timeline({}, fleetOf(size), settings).beat();
const onlyShare = { togetherThreshold: 1, evictionBudget: 1 };
const last = async (hub: Timeline, name: string) => (await hub.story(name)).at(-1);
const rules = async (hub: Timeline) =>
  (await hub.incidents()).open.map(({ causes, size }) => [causes.map(({ rule, group }) => group ?? rule).join(), size]);

/** These die a minute apart, from second 100. */
function oneByOne(hub: Timeline, names: string[]) {
  names.forEach((name, index) => hub.until(100 + 60 * index).die([name]));
  return hub;
}

describe('an incident opens', () => {
  it.each([
    [11, 20, true],
    [10, 20, false],
    [3, 3, true],
    [2, 3, false],
    [2, 2, true],
    [1, 1, false],
    [0, 0, false],
  ])('with %i of %i down: %s', (down, counted, tripped) => {
    expect(tripsFleet(down, counted, 0.55)).toBe(tripped);
  });

  it('when most of a fleet is silent, evicts none, and says why', async () => {
    const hub = fleet(10, onlyShare).until(100).die(fleetOf(7)).until(1_000);
    expect(await hub.story('c0')).toEqual(['0 ready', '140 silent HeartbeatStopped', '440 Braked']);
    expect([await hub.evictions(), await rules(hub)]).toEqual([[], [['share', 7]]]);
    const { id } = (await hub.incidents()).open[0]!;
    expect((await hub.object('c0')).metadata.annotations['rollcall.dev/eviction-waiting']).toContain(`approve ${id}`);
  });

  it('before any verdict, and is announced at the first', async () => {
    const hub = fleet(10).until(100).die(fleetOf(7));
    expect((await hub.until(125).incidents()).open.map(({ announced }) => announced)).toEqual([undefined]);
    expect((await hub.until(145).incidents()).open.map(({ announced }) => announced)).toEqual([true]);
  });

  it('and stops the delays that were running', async () => {
    const hub = fleet(30, onlyShare).until(100).die(fleetOf(10)).until(410);
    hub.die(hub.names.slice(10, 20)).until(600).die(hub.names.slice(20));
    expect(await hub.until(1_000).evictions()).toEqual([]);
  });

  it('when a balancer cuts off half of the fleet, in every region', async () => {
    const hub = fleet(24);
    hub.names.forEach((name, index) => hub.edit({ group: `r${index % 3}` }, [name]));
    hub.until(100).die(fleetOf(12)).until(800);
    expect([await hub.evictions(), await rules(hub)]).toEqual([[], [['together', 12]]]);
  });

  it('when a bad release reaches one more cluster every 4 s', async () => {
    const hub = new Timeline({ failureThresholdMs: 0, evictionDelayMs: 20_000 }, fleetOf(20)).beat();
    hub.names.forEach((name, index) => hub.until(100 + 4 * index).beat({ healthy: false }, [name]));
    expect(await hub.until(400).evictions()).toEqual([]);
  });

  it('when both clusters of a fleet of two fall silent, but not in a fleet of one', async () => {
    expect(await fleet(2).until(100).die().until(600).evictions()).toEqual([]);
    expect(await fleet(1).until(100).die().until(600).evictions()).toEqual([440]);
  });

  it('for a group that is down, and no other', async () => {
    const hub = fleet(20).edit({ group: 'west' }).edit({ group: 'east' }, fleetOf(4));
    hub.until(100).die(['c0', 'c1', 'c2', 'c11']).until(600);
    expect([await last(hub, 'c0'), await last(hub, 'c11'), await rules(hub)]).toEqual([
      '440 Braked',
      '440 evicted',
      [['east', 3]],
    ]);
  });

  it('and keeps its id when it widens', async () => {
    const hub = fleet(20).edit({ group: 'east' }, fleetOf(4)).until(100).die(fleetOf(3)).until(200);
    const [{ id }] = (await hub.incidents()).open as any;
    hub.die(hub.names.slice(4, 14)).until(300);
    expect((await hub.incidents()).open).toMatchObject([{ id, size: 13 }]);
  });

  it('when the budget is spent, and closes when it has room', async () => {
    const hub = oneByOne(fleet(15), fleetOf(5)).until(900);
    expect([await hub.evictions(), await rules(hub)]).toEqual([[440, 500, 560], [['budget', 2]]]);
    hub.beat({}, ['c0']).until(1_300);
    expect([(await hub.evictions()).slice(3), await rules(hub)]).toEqual([
      [expect.closeTo(1_203, -1)],
      [['budget', 1]],
    ]);
  });

  it('for the budget only within a day of the evictions', async () => {
    const hub = oneByOne(fleet(15), fleetOf(4)).until(900);
    expect(await last(hub, 'c3')).toMatch(/Braked/);
    hub.jump({ storeMs: 86_400_000, temporalMs: 86_400_000 }).until(1_300);
    expect(await last(hub, 'c3')).toMatch(/evicted/);
  });

  it('never with brakeThreshold off', async () => {
    expect(await fleet(4, { brakeThreshold: 'off' }).until(100).die().until(500).evictions()).toEqual([
      440, 450, 460, 470,
    ]);
  });
});

describe('the counts leave out', () => {
  it.each([{ deleting: true }, { accepted: false }, { hold: { untilMs: at(9_000) } }])(
    'clusters with %j',
    async (change) => {
      const hub = fleet(30).until(50).die(fleetOf(20)).edit(change, fleetOf(20));
      expect(await hub.until(100).die(['c29']).until(500).evictions()).toEqual([440]);
    },
  );

  it('clusters that are never evicted', async () => {
    const hub = fleet(20);
    for (const name of fleetOf(12)) hub.set({ evictionDelayMs: 'never' }, name);
    expect(await hub.until(50).die(fleetOf(12)).until(100).die(['c19']).until(500).evictions()).toEqual([440]);
  });

  it('clusters never heard', async () => {
    const hub = new Timeline({}, fleetOf(10)).beat({}, ['c0', 'c1']);
    expect(await hub.until(100).die(['c0']).until(500).evictions()).toEqual([440]);
  });
});

describe('an open incident', () => {
  const outage = (settings?: Partial<IncidentSettings>) => fleet(10, settings).until(100).die(fleetOf(7)).until(500);

  it('lasts through a repair that goes one by one', async () => {
    const hub = fleet(20).until(100).die().until(500);
    hub.names.forEach((name, index) => hub.until(500 + 30 * index).beat({}, [name]));
    expect([await hub.until(1_500).evictions(), await rules(hub)]).toEqual([[], []]);
  });

  it('gives the last few a new delay, once none has returned for G', async () => {
    const hub = outage().until(600).beat({}, fleetOf(6));
    expect(await rules(hub.until(635))).toEqual([['share,together', 1]]);
    expect(await hub.until(1_000).evictions()).toEqual([expect.closeTo(945, -1)]);
  });

  it('is not kept open by a cluster that flaps', async () => {
    const hub = outage().until(600).beat({}, fleetOf(6));
    for (const second of [605, 635, 665, 695])
      hub
        .until(second)
        .beat({ healthy: false }, ['c0'])
        .until(second + 15)
        .beat({}, ['c0']);
    expect(await hub.until(1_000).evictions()).toEqual([expect.closeTo(945, -1)]);
  });

  it('keeps members whose neighbours are held later', async () => {
    expect(
      await outage()
        .edit({ hold: { untilMs: at(9_000) } }, fleetOf(6))
        .until(1_500)
        .evictions(),
    ).toEqual([]);
  });

  it('outlasts the stream, the workflows and the hub, though its rule no longer trips', async () => {
    const hub = outage({ togetherThreshold: 1 }).beat({}, fleetOf(4)).until(600);
    const [{ id }] = (await hub.incidents()).open as any;
    hub.loseStream().restart().until(1_500);
    expect([await hub.evictions(), (await hub.incidents()).open]).toMatchObject([[], [{ id, size: 3 }]]);
  });

  it('lets go just those that are approved, beyond the budget and at the rate', async () => {
    const hub = outage().allow('approve', fleetOf(5)).until(900);
    expect([await hub.evictions(), await rules(hub)]).toEqual([[500, 510, 520, 530, 540], [['share,together', 2]]]);
    expect((await hub.standing('c0'))?.allowedBy).toBe('approval');
  });

  it('forgets an approval when its cluster has recovered', async () => {
    const hub = outage()
      .pauseFor(100)
      .until(505)
      .allow('approve', ['c0'])
      .until(510)
      .beat({}, ['c0'])
      .until(520)
      .die(['c0']);
    expect([await last(hub.until(1_200), 'c0'), await hub.evictions()]).toEqual(['860 Braked', []]);
  });

  it('does not let an approval past a hold or a witness', async () => {
    const hub = fleet(10).answer(200, ['c0']).until(100).die(fleetOf(7)).until(500);
    hub
      .edit({ hold: { untilMs: at(9_000) } }, ['c1'])
      .until(505)
      .allow('approve', fleetOf(3))
      .until(700);
    expect(await hub.evictions()).toEqual([505]);
  });

  it('approves itself after incidentDelay', async () => {
    expect((await outage({ incidentDelay: 600_000 }).until(800).evictions())[0]).toBeCloseTo(721, -1);
  });
});

describe('an order to evict', () => {
  const down = (policy = {}) => new Timeline(policy).beat().until(100).die().until(200);

  it('overrides the delay, a hold and a witness', async () => {
    const hub = down({ evictionDelayMs: 'never' })
      .answer(200)
      .edit({ hold: { untilMs: at(9_000) } })
      .until(210);
    expect(await hub.allow('evict').until(250).evictions()).toEqual([210]);
  });

  it('waits for the pause and for a deaf hub', async () => {
    expect(await down().pauseFor(60).until(201).allow('evict').until(300).evictions()).toEqual([
      expect.closeTo(263, -1),
    ]);
    const [deaf] = await down().deafFor(30).until(215).allow('evict').until(330).evictions();
    expect(deaf).toBeGreaterThanOrEqual(270);
  });

  it('lapses on recovery, and does nothing in mark', async () => {
    const hub = down().pauseFor(30).until(201).allow('evict').until(210).beat().until(250).die();
    expect(await hub.until(700).evictions()).toEqual([590]);
    expect(await down({ mode: 'mark' }).allow('evict').until(700).evictions()).toEqual([]);
  });
});
