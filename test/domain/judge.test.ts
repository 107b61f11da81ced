import { describe, expect, it } from 'vitest';
import { fleetOf, Timeline } from './timeline.js';

const ill = { healthy: false, reason: 'DiskFull' };
const malformed = { healthy: false, reason: 'MalformedHeartbeat' };
const stopped = 'silent HeartbeatStopped';
/** Its last beat is at 100 s. */
const dying = (policy = {}) => new Timeline(policy).beat().until(100).die();

describe('silence', () => {
  it('leaves a beating cluster alone: one write, and no look after it', () => {
    const hub = new Timeline().beat().until(3_000);
    expect(hub.story()).toEqual(['0 ready']);
    expect([hub.writes, hub.looks]).toEqual([1, 1]);
  });

  it('is a verdict after G, an eviction E later, and is undone by one beat', () => {
    const hub = dying().until(500).beat().until(600);
    expect(hub.story()).toEqual(['0 ready', `140 ${stopped}`, '440 evicted', '500 ready']);
  });

  it('is forgotten when a beat comes a second before G', () => {
    expect(dying().until(139).beat().until(600).story()).toEqual(['0 ready']);
  });

  it('starts a whole new delay after each recovery', () => {
    const hub = dying().until(430).die().until(800);
    expect(hub.story()).toEqual(['0 ready', `140 ${stopped}`, '430 ready', `470 ${stopped}`, '770 evicted']);
  });

  it('keeps its deadlines when the relay and the workflow are lost, again and again', () => {
    const hub = dying().until(110).restart().until(200).restart().until(300).restart().until(500);
    expect(hub.story().slice(0, 2)).toEqual(['0 ready', `140 ${stopped}`]);
    expect(hub.evictions()).toEqual([expect.toSatisfy((second) => second >= 440 && second <= 446)]);
  });

  it('follows the settings of each cluster', () => {
    const hub = new Timeline({}, ['a', 'b']).set({ gracePeriodMs: 90_000, evictionDelayMs: 0 }, 'b');
    hub.beat().until(100).die().until(500);
    expect(hub.story('a')).toEqual(['0 ready', `140 ${stopped}`, '440 evicted']);
    expect(hub.story('b')).toEqual(['0 ready', `190 ${stopped}`, '190 evicted']);
  });
});

describe('a cluster never heard', () => {
  it('is Unknown after the start-up grace, is never evicted, and needs no threshold to be Ready', () => {
    const hub = new Timeline({ recoveryThresholdMs: 30_000 }).until(3_000).beat().until(3_010);
    expect(hub.story()).toEqual(['60 silent NeverHeard', '3000 ready']);
  });

  it('is unhealthy at its first bad beat', () => {
    expect(new Timeline().until(20).beat(ill).until(30).story()).toEqual(['20 unhealthy DiskFull']);
  });

  it('gets no credit for the beats of an earlier object of its name', () => {
    const hub = dying().until(105).edit({ uid: 'another' }).until(1_000);
    expect(hub.story()).toEqual(['0 ready', '165 silent NeverHeard']);
  });
});

describe('acceptance', () => {
  it('runs no countdown until it is given', () => {
    const hub = new Timeline().edit({ accepted: false }).until(500).edit({ accepted: true }).until(600);
    expect(hub.story()).toEqual(['560 silent NeverHeard']);
  });

  it('ends a countdown when it is withdrawn, and starts afresh when it is given again', () => {
    const hub = dying().until(400).edit({ accepted: false }).until(1_000).edit({ accepted: true }).until(1_400);
    expect(hub.story()).toEqual(['0 ready', `140 ${stopped}`, '400 waiting', `1060 ${stopped}`, '1360 evicted']);
  });
});

describe('thresholds', () => {
  it('ends Ready after 30 s of ill health, and evicts E later', () => {
    const hub = new Timeline().beat().until(100).beat(ill).until(500);
    expect(hub.story()).toEqual(['0 ready', '130 unhealthy DiskFull', '430 evicted']);
  });

  it.each([ill, malformed, { clusterId: 'other' }])('ignores health that alternates with %j', (bad) => {
    const hub = new Timeline({ recoveryThresholdMs: 30_000 }).beat({ clusterId: 'own' }).until(10);
    hub.beat(() => (hub.second % 20 === 0 ? { clusterId: 'own' } : bad)).until(1_000);
    expect(hub.story()).toEqual(['0 ready']);
  });

  it('does not clear a long failure for one good beat, nor restart its delay', () => {
    const hub = new Timeline({ recoveryThresholdMs: 30_000 }).beat(ill).until(100).beat().until(110).beat(ill);
    expect(hub.until(400).beat().until(500).story()).toEqual(['0 unhealthy DiskFull', '300 evicted', '430 ready']);
  });

  it('is met by beats, and never by waiting after one', () => {
    const hub = new Timeline().beat().until(100).beat(ill).die().until(200);
    expect(hub.story()).toEqual(['0 ready', `140 ${stopped}`]);
  });

  it('starts no eviction while a recovery is being proved', () => {
    const hub = dying({ recoveryThresholdMs: 60_000 }).until(420).beat().until(600);
    expect(hub.story()).toEqual(['0 ready', `140 ${stopped}`, '440 Recovering', '480 ready']);
  });

  it('keeps one delay running from unhealthy into silent', () => {
    const hub = new Timeline().beat(ill).until(100).die().until(400);
    expect(hub.story()).toEqual(['0 unhealthy DiskFull', `140 ${stopped}`, '300 evicted']);
  });
});

describe('where ill health is silence', () => {
  it('calls a cluster Unknown G after its first bad beat, though it beats on', () => {
    const hub = new Timeline({ illHealthIsSilence: true }).beat().until(100).beat(ill).until(500).beat().until(510);
    expect(hub.story()).toEqual(['0 ready', `140 ${stopped}`, '440 evicted', '500 ready']);
  });

  it('still does not evict for beats that it cannot read', () => {
    const hub = new Timeline({ illHealthIsSilence: true }).beat().until(100).beat(malformed).until(1_000);
    expect(hub.story()).toEqual(['0 ready', '130 unhealthy MalformedHeartbeat']);
  });
});

describe('settings changed during a countdown', () => {
  it.each([
    [3_600_000, [3_740]],
    [250_000, [390]],
    [10_000, [380]],
    ['never', []],
  ] as const)('counts an eviction delay of %s from the original start', (evictionDelayMs, evictions) => {
    expect(dying().until(380).set({ evictionDelayMs }).until(4_000).evictions()).toEqual(evictions);
  });

  it('applies a longer G at once', () => {
    expect(dying().until(130).set({ gracePeriodMs: 100_000 }).until(300).story()[1]).toBe(`200 ${stopped}`);
  });

  it('applies a shorter G one old G later, so that a slow agent can speed up', () => {
    const hub = new Timeline({ heartbeatIntervalMs: 60_000, gracePeriodMs: 300_000 }).beat({}, ['a'], 60).until(130);
    hub.set({ heartbeatIntervalMs: 5_000, gracePeriodMs: 25_000 }).until(420).beat({}, ['a'], 5).until(500);
    expect(hub.die().until(600).story()).toEqual(['0 ready', `525 ${stopped}`]);
  });

  it('never makes a dead cluster wait longer for a shorter G than for the old one', () => {
    const hub = dying({ gracePeriodMs: 100_000 }).until(150).set({ gracePeriodMs: 30_000 }).until(300);
    expect(hub.story()[1]).toBe(`200 ${stopped}`);
  });
});

describe('doubt', () => {
  it('reports unreadable beats, and never evicts for them', () => {
    const hub = new Timeline().beat().until(100).beat(malformed).until(3_000);
    expect(hub.story()).toEqual(['0 ready', '130 unhealthy MalformedHeartbeat']);
  });

  it('ends a running countdown', () => {
    expect(dying().until(430).beat(malformed).until(3_000).evictions()).toEqual([]);
  });

  it('reports another cluster under the same name, until a rebind makes it the rightful one', () => {
    const hub = new Timeline().beat({ clusterId: 'old' }).until(100).beat({ clusterId: 'new' }).until(1_005);
    expect(hub.member().standing?.clusterId).toBe('old');
    hub.edit({ rebind: 'once' }).until(1_011);
    expect(hub.story()).toEqual(['0 ready', '130 unhealthy IdentityConflict', '1005 ready']);
    expect(hub.member().standing?.clusterId).toBe('new');
  });

  it('does not bind the old id again from a beat that came before the rebind', () => {
    const hub = new Timeline().beat({ clusterId: 'old' }).until(100).die().until(105).edit({ rebind: 'once' });
    hub.until(120).beat({ clusterId: 'new' }).until(300);
    expect([hub.story(), hub.member().standing?.clusterId]).toEqual([['0 ready'], 'new']);
  });
});

describe('a deaf hub', () => {
  const deafen = (hub: Timeline, from: number, until: number) =>
    hub
      .until(from)
      .do(() => (hub.deaf = true))
      .until(until)
      .do(() => (hub.deaf = false));

  it('blames nobody, and gives those still silent a fresh G', () => {
    const hub = deafen(new Timeline({}, ['a', 'b']).beat().until(90).die(['b']), 100, 1_000).until(1_100);
    expect([hub.story('a'), hub.story('b')]).toEqual([['0 ready'], ['0 ready', `1040 ${stopped}`]]);
  });

  it('evicts only when it has been hearing for G', () => {
    expect(deafen(dying(), 400, 500).until(600).story().slice(2)).toEqual(['440 HubDeaf', '540 evicted']);
  });

  it('is not deaf for a gap of a quarter of G', () => {
    expect(deafen(dying(), 110, 119).until(200).story()[1]).toBe(`140 ${stopped}`);
  });
});

describe('clocks', () => {
  const day = 86_400_000;

  it.each([-3_600_000, 3_600_000])('ignores an agent whose clock is off by %i ms', (skewMs) => {
    const hub = new Timeline();
    hub.beat(() => ({ sentAtMs: hub.nowMs + skewMs })).until(200);
    expect(hub.die().until(300).story()).toEqual(['0 ready', `240 ${stopped}`]);
  });

  it("counts every beat after an agent's clock steps back", () => {
    const hub = new Timeline();
    hub.beat(() => ({ sentAtMs: hub.nowMs - (hub.second > 50 ? 3 * 3_600_000 : 0) })).until(500);
    expect([hub.story(), hub.writes]).toEqual([['0 ready'], 1]);
  });

  it.each([
    [day, 0],
    [0, day],
    [day, day],
    [-day, 0],
  ])("blames nobody when the store's clock jumps by %i ms and Temporal's by %i", (storeAheadMs, workflowAheadMs) => {
    const hub = new Timeline({}, fleetOf(10)).beat().until(105);
    Object.assign(hub, { storeAheadMs, workflowAheadMs }).until(1_000);
    for (const name of hub.names) expect(hub.story(name)).toEqual(['0 ready']);
  });

  it.each(['storeAheadMs', 'workflowAheadMs'])('does not shorten a delay when %s jumps', (clock) => {
    const hub = Object.assign(dying().until(200), { [clock]: day }).until(500);
    expect(hub.evictions()).toEqual([expect.toSatisfy((second) => second >= 438 && second <= 440)]);
  });

  it.each([false, true])("notices a death just before the store's clock steps back (stream lost: %s)", (lost) => {
    const hub = Object.assign(dying().until(105), { storeAheadMs: -day });
    if (lost) hub.loseStream();
    expect(hub.until(500).story()).toEqual(['0 ready', `145 ${stopped}`, '445 evicted']);
  });
});
