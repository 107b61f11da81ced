import { describe, expect, it } from 'vitest';
import { fleetOf } from './fixtures.js';
import { Timeline } from './timeline.js';

const ill = { healthy: false, reason: 'DiskFull' };
const malformed = '{"healthy":';
const stopped = 'silent HeartbeatStopped';
/** Its last beat is at 100 s. */
const dying = (policy = {}) => new Timeline(policy).beat().until(100).die();

describe('silence', () => {
  it('leaves a beating cluster alone: no write and no look once it is Ready', async () => {
    const hub = new Timeline().beat();
    const enrolled = await hub.until(1).work();
    expect(await hub.until(3_000).work()).toEqual(enrolled);
    expect(await hub.story()).toEqual(['0 ready']);
  });

  it('is a verdict after G, an eviction E later, and is undone by one beat', async () => {
    const hub = dying().until(500).beat().until(600);
    expect(await hub.story()).toEqual(['0 ready', `140 ${stopped}`, '440 evicted', '500 ready']);
  });

  it('is forgotten when a beat comes a second before G', async () => {
    expect(await dying().until(139).beat().until(600).story()).toEqual(['0 ready']);
  });

  it('starts a whole new delay after each recovery', async () => {
    const hub = dying().until(430).die().until(800);
    expect(await hub.story()).toEqual(['0 ready', `140 ${stopped}`, '430 ready', `470 ${stopped}`, '770 evicted']);
  });

  it('keeps its deadlines when the relay and the workflow are lost, again and again', async () => {
    const hub = dying().until(110).restart().until(200).restart().until(300).restart().until(500);
    expect((await hub.story()).slice(0, 2)).toEqual(['0 ready', `140 ${stopped}`]);
    expect(await hub.evictions()).toEqual([expect.toSatisfy((second) => second >= 440 && second <= 446)]);
  });

  it('follows the settings of each cluster', async () => {
    const hub = new Timeline({}, ['a', 'b'], { brakeThreshold: 'off' }).set(
      { gracePeriodMs: 90_000, evictionDelayMs: 0 },
      'b',
    );
    hub.beat().until(100).die().until(500);
    expect(await hub.story('a')).toEqual(['0 ready', `140 ${stopped}`, '440 evicted']);
    expect(await hub.story('b')).toEqual(['0 ready', `190 ${stopped}`, '190 evicted']);
  });
});

describe('a cluster never heard', () => {
  it('is Unknown after the start-up grace, is never evicted, and needs no threshold to be Ready', async () => {
    const hub = new Timeline({ recoveryThresholdMs: 30_000 }).until(3_000).beat().until(3_010);
    expect(await hub.story()).toEqual(['60 silent NeverHeard', '3000 ready']);
  });

  it('is unhealthy at its first bad beat', async () => {
    expect(await new Timeline().until(20).beat(ill).until(30).story()).toEqual(['20 unhealthy DiskFull']);
  });

  it('gets no credit for the beats of an earlier object of its name', async () => {
    const hub = dying().until(105).recreate().until(1_000);
    expect(await hub.story()).toEqual(['0 ready', '165 silent NeverHeard']);
  });
});

describe('acceptance', () => {
  it('runs no countdown until it is given', async () => {
    const hub = new Timeline().edit({ accepted: false }).until(500).edit({ accepted: true }).until(600);
    expect(await hub.story()).toEqual(['560 silent NeverHeard']);
  });

  it('ends a countdown when it is withdrawn, and starts afresh when it is given again', async () => {
    const hub = dying().until(400).edit({ accepted: false }).until(1_000).edit({ accepted: true }).until(1_400);
    expect(await hub.story()).toEqual(['0 ready', `140 ${stopped}`, '400 waiting', `1060 ${stopped}`, '1360 evicted']);
  });
});

describe('thresholds', () => {
  it('ends Ready after 30 s of ill health, and evicts E later', async () => {
    const hub = new Timeline().beat().until(100).beat(ill).until(500);
    expect(await hub.story()).toEqual(['0 ready', '130 unhealthy DiskFull', '430 evicted']);
  });

  it.each([ill, malformed, { clusterId: 'other' }])('ignores health that alternates with %j', async (bad) => {
    const hub = new Timeline({ recoveryThresholdMs: 30_000 }).beat({ clusterId: 'own' }).until(10);
    hub.beat(() => (hub.second % 20 === 0 ? { clusterId: 'own' } : bad)).until(1_000);
    expect(await hub.story()).toEqual(['0 ready']);
  });

  it('does not clear a long failure for one good beat, nor restart its delay', async () => {
    const hub = new Timeline({ recoveryThresholdMs: 30_000 }).beat(ill).until(100).beat().until(110).beat(ill);
    expect(await hub.until(400).beat().until(500).story()).toEqual([
      '0 unhealthy DiskFull',
      '300 evicted',
      '430 ready',
    ]);
  });

  it('is met by beats, and never by waiting after one', async () => {
    const hub = new Timeline().beat().until(100).beat(ill).die().until(200);
    expect(await hub.story()).toEqual(['0 ready', `140 ${stopped}`]);
  });

  it('starts no eviction while a recovery is being proved', async () => {
    const hub = dying({ recoveryThresholdMs: 60_000 }).until(420).beat().until(600);
    expect(await hub.story()).toEqual(['0 ready', `140 ${stopped}`, '440 Recovering', '480 ready']);
  });

  it('keeps one delay running from unhealthy into silent', async () => {
    const hub = new Timeline().beat(ill).until(100).die().until(400);
    expect(await hub.story()).toEqual(['0 unhealthy DiskFull', `140 ${stopped}`, '300 evicted']);
  });
});

describe('where ill health is silence', () => {
  it('calls a cluster Unknown G after its first bad beat, though it beats on', async () => {
    const hub = new Timeline({ illHealthIsSilence: true }).beat().until(100).beat(ill).until(500).beat().until(510);
    expect(await hub.story()).toEqual(['0 ready', `140 ${stopped}`, '440 evicted', '500 ready']);
  });

  it('still does not evict for beats that it cannot read', async () => {
    const hub = new Timeline({ illHealthIsSilence: true }).beat().until(100).beat(malformed).until(1_000);
    expect(await hub.story()).toEqual(['0 ready', '130 unhealthy MalformedHeartbeat']);
  });
});

describe('settings changed during a countdown', () => {
  it.each([
    [3_600_000, [3_740]],
    [250_000, [390]],
    [10_000, [380]],
    ['never', []],
  ] as const)('counts an eviction delay of %s from the original start', async (evictionDelayMs, evictions) => {
    expect(await dying().until(380).set({ evictionDelayMs }).until(4_000).evictions()).toEqual(evictions);
  });

  it('applies a longer G at once', async () => {
    expect((await dying().until(130).set({ gracePeriodMs: 100_000 }).until(300).story())[1]).toBe(`200 ${stopped}`);
  });

  it('applies a shorter G one old G later, so that a slow agent can speed up', async () => {
    const hub = new Timeline({ heartbeatIntervalMs: 60_000, gracePeriodMs: 300_000 }).beat({}, ['a'], 60).until(130);
    hub.set({ heartbeatIntervalMs: 5_000, gracePeriodMs: 25_000 }).until(420).beat({}, ['a'], 5).until(500);
    expect(await hub.die().until(600).story()).toEqual(['0 ready', `525 ${stopped}`]);
  });

  it('never makes a dead cluster wait longer for a shorter G than for the old one', async () => {
    const hub = dying({ heartbeatIntervalMs: 20_000, gracePeriodMs: 100_000 }).until(150);
    hub.set({ heartbeatIntervalMs: 10_000, gracePeriodMs: 30_000 }).until(300);
    expect((await hub.story())[1]).toBe(`200 ${stopped}`);
  });

  it('applies a shorter G at once if the interval stays', async () => {
    const hub = dying({ gracePeriodMs: 100_000 }).until(110).set({ gracePeriodMs: 30_000 }).until(300);
    expect((await hub.story())[1]).toBe(`130 ${stopped}`);
  });
});

describe('doubt', () => {
  it('reports unreadable beats, and never evicts for them', async () => {
    const hub = new Timeline().beat().until(100).beat(malformed).until(3_000);
    expect(await hub.story()).toEqual(['0 ready', '130 unhealthy MalformedHeartbeat']);
  });

  it('ends a running countdown', async () => {
    expect(await dying().until(430).beat(malformed).until(3_000).evictions()).toEqual([]);
  });

  it('reports another cluster under the same name, until a rebind makes it the rightful one', async () => {
    const hub = new Timeline().beat({ clusterId: 'old' }).until(100).beat({ clusterId: 'new' }).until(1_005);
    expect((await hub.standing())?.clusterId).toBe('old');
    hub.edit({ rebind: 'once' }).until(1_011);
    expect(await hub.story()).toEqual(['0 ready', '130 unhealthy IdentityConflict', '1005 ready']);
    expect((await hub.standing())?.clusterId).toBe('new');
  });

  it('does not bind the old id again from a beat that came before the rebind', async () => {
    const hub = new Timeline().beat({ clusterId: 'old' }).until(100).die().until(105).edit({ rebind: 'once' });
    hub.until(120).beat({ clusterId: 'new' }).until(300);
    expect([await hub.story(), (await hub.standing())?.clusterId]).toEqual([['0 ready'], 'new']);
  });
});

describe('a deaf hub', () => {
  const deafen = (hub: Timeline, from: number, until: number) => hub.until(from).deafFor(until - from);

  it('blames nobody, and gives those still silent a fresh G', async () => {
    const hub = deafen(new Timeline({}, ['a', 'b']).beat().until(90).die(['b']), 100, 1_000).until(1_100);
    expect([await hub.story('a'), await hub.story('b')]).toEqual([['0 ready'], ['0 ready', `1040 ${stopped}`]]);
  });

  it('evicts only when it has been hearing for G', async () => {
    expect((await deafen(dying(), 400, 500).until(600).story()).slice(2)).toEqual(['440 HubDeaf', '540 evicted']);
  });

  it('is not deaf for a gap of a quarter of G', async () => {
    expect((await deafen(dying(), 110, 119).until(200).story())[1]).toBe(`140 ${stopped}`);
  });
});

describe('clocks', () => {
  const day = 86_400_000;

  it.each([-3_600_000, 3_600_000])('ignores an agent whose clock is off by %i ms', async (skewMs) => {
    const hub = new Timeline();
    hub.beat(() => ({ sentAt: new Date(hub.nowMs + skewMs) })).until(200);
    expect(await hub.die().until(300).story()).toEqual(['0 ready', `240 ${stopped}`]);
  });

  it("counts every beat after an agent's clock steps back", async () => {
    const hub = new Timeline();
    hub.beat(() => ({ sentAt: new Date(hub.nowMs - (hub.second > 50 ? 3 * 3_600_000 : 0)) }));
    const { revisions } = await hub.until(1).work();
    expect([await hub.until(500).story(), (await hub.work()).revisions]).toEqual([['0 ready'], revisions]);
  });

  it.each([
    [day, 0],
    [0, day],
    [day, day],
    [-day, 0],
  ])("blames nobody when the store's clock jumps by %i ms and Temporal's by %i", async (storeMs, temporalMs) => {
    const hub = new Timeline({}, fleetOf(10)).beat().until(105);
    hub.jump({ storeMs, temporalMs }).until(1_000);
    for (const name of hub.names) expect(await hub.story(name)).toEqual(['0 ready']);
  });

  it.each(['storeMs', 'temporalMs'])('does not shorten a delay when %s jumps', async (clock) => {
    const hub = dying()
      .until(200)
      .jump({ [clock]: day })
      .until(500);
    expect(await hub.evictions()).toEqual([expect.toSatisfy((second) => second >= 438 && second <= 440)]);
  });

  it.each([false, true])("notices a death just before the store's clock steps back (stream lost: %s)", async (lost) => {
    const hub = dying().until(105).jump({ storeMs: -day });
    if (lost) hub.loseStream();
    // Hearing starts again with the next pulse, up to a second after the step.
    const story = (await hub.until(500).story()).join();
    expect(story).toMatch(new RegExp(`^0 ready,14[56] ${stopped},44[56] evicted$`));
  });
});
