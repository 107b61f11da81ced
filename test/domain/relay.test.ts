import { describe, expect, it } from 'vitest';
import type { Report } from '../../domain/liveness/beat.js';
import { judge } from '../../domain/liveness/judge.js';
import { limits } from '../../domain/protocol/limits.js';
import type { CheckpointInterval } from '../../domain/relay/checkpoint.js';
import { Members } from '../../domain/relay/fleet.js';
import { assess, type Moment } from '../../domain/relay/member.js';
import { Relay } from '../../domain/relay/relay.js';
import { concernFor } from '../../domain/upkeep/watchdog.js';
import { at, beatAt, clusterOf, epoch, evidenceAt, fleetOf, startMs } from './fixtures.js';

/** A new relay over clusters that are Ready since a beat at 0 s. No workflow answers it. */
function relayOver(names: string[], checkpointInterval: CheckpointInterval = 1e12) {
  const members = new Members();
  const relay = new Relay(members, { checkpointInterval, brakeThreshold: 0.55 });
  let seq = 10;
  const moment = (second: number): Moment => ({
    nowMs: at(second),
    paused: false,
    pulse: {
      ...({ version: 1, holder: 'hub', epoch, tenure: 'held', maxGapMs: 10_000, brakes: { groups: [] } } as const),
      previous: { atMs: at(second - 1), hearing: { sinceMs: startMs, sinceSeq: 1 } },
      seq,
      atMs: at(second),
    } as any,
  });
  const beat = (second: number, name: string, report: Partial<Report> = {}) => {
    const member = members.get(name)!;
    members.hear(member, 'nats', { healthy: true, ...report }, { epoch, seq: ++seq, atMs: at(second) });
    relay.onBeat(member, second * 1000);
  };
  const join = (name: string) => members.upsert(clusterOf({}, { name }), undefined, false, startMs);
  for (const name of names) {
    const { cluster } = join(name);
    const member = members.upsert(cluster, judge(undefined, cluster, evidenceAt(0, beatAt(0))), false, startMs);
    members.hear(member, 'nats', { healthy: true }, { epoch, seq: ++seq, atMs: startMs });
  }
  const sent = (second: number, { delivered = true, now = moment(second), most = Infinity } = {}) => {
    relay.scan(now, second * 1000);
    const lines = [];
    for (let next; lines.length < most && (next = relay.take(now, second * 1000));) {
      lines.push(`${next.cluster} ${(next.signal.payload as { why: string }).why}`);
      relay.done(next, delivered, second * 1000);
    }
    return lines;
  };
  /** Gives a cluster the verdict that its beat at 0 s earns at 40 s. */
  const silence = (name: string, drifted = false) => {
    const { cluster, standing, sources } = members.get(name)!;
    members.upsert(cluster, judge(standing, cluster, evidenceAt(40, sources.nats)), drifted, at(40));
  };
  const sentUnder = (braked: boolean) => (second: number) => {
    const now = moment(second);
    if (braked) now.pulse!.brakes.fleetUntilMs = at(999);
    return sent(second, { now });
  };
  return { members, relay, moment, beat, join, sent, silence, sentUnder };
}

describe('news', () => {
  it('is nothing for a new relay whose objects agree with the store, nor for beats on time', () => {
    const { beat, sent } = relayOver(['a']);
    expect(sent(1)).toEqual([]);
    beat(10, 'a', { message: 'another message', agentVersion: '2' });
    expect(sent(10)).toEqual([]);
  });

  it('is a mass outage at G, also if store time steps back just then', () => {
    const { sent, moment, members } = relayOver(['a', 'b', 'c', 'd']);
    expect(sent(39)).toEqual([]);
    members.advance(moment(40));
    expect(sent(39.7)).toEqual([]);
    expect(sent(40.2)).toHaveLength(4);
  });

  it('is an overdue beat, once, and then the next beat', () => {
    const { beat, sent } = relayOver(['a']);
    expect([sent(19), sent(20), sent(21)]).toEqual([[], ['a overdue'], []]);
    beat(25, 'a');
    expect(sent(25)).toEqual(['a resumed']);
  });

  it('is each change of health, reason or id', () => {
    const { beat, sent } = relayOver(['a']);
    const reports = [
      { healthy: false },
      { healthy: false },
      { healthy: false, reason: 'Full' },
      {},
      { clusterId: 'x' },
    ];
    const news = reports.map((report, index) => (beat(index + 1, 'a', report), sent(index + 1).length));
    expect(news).toEqual([1, 0, 1, 1, 1]);
  });

  it('is found by a scan when the relay was not told of the beat, as with one that came too fast', () => {
    const { members, sent } = relayOver(['a']);
    expect(sent(1)).toEqual([]);
    members.hear(members.get('a')!, 'lease', { healthy: true }, { epoch, seq: 99, atMs: at(2) });
    expect(sent(2)).toEqual(['a changed']);
  });

  it('calls nobody overdue while the hub is deaf', () => {
    expect(relayOver(['a']).sent(500, { now: { nowMs: at(500), paused: false } })).toEqual([]);
  });

  it('waits until G when most of the fleet is overdue', () => {
    const { sent } = relayOver(fleetOf(5));
    expect([sent(20).length, sent(39).length, sent(40).length]).toEqual([0, 0, 5]);
  });

  it('is every beat when the checkpoint interval is zero', () => {
    const { beat, sent } = relayOver(['a'], 0);
    expect([1, 2, 3].flatMap((second) => (beat(second, 'a'), sent(second)))).toEqual(Array(3).fill('a checkpoint'));
  });

  it('spreads one checkpoint for each cluster over the interval', () => {
    const names = fleetOf(60);
    const { beat, sent } = relayOver(names, 60_000);
    const batches = [0, 10, 20, 30, 40, 50, 60].map(
      (second) => (names.forEach((name) => beat(second, name)), sent(second)),
    );
    expect(batches.flat().sort()).toEqual(names.map((name) => `${name} checkpoint`).sort());
    expect(Math.max(...batches.map(({ length }) => length))).toBeLessThan(20);
  });
});

it('sends the checkpoints of a large fleet in bunches, five seconds apart', () => {
  const { sent } = relayOver(fleetOf(10_000), 'auto');
  const counts = Array.from({ length: 16 }, (_, second) => sent(second).length);
  expect(counts.flatMap((count, second) => (count > 0 ? second : []))).toEqual([0, 5, 10, 15]);
});

describe('the queue', () => {
  it('puts recoveries before overdue beats, and those before enrolment', () => {
    const { beat, join, sent } = relayOver(['dead', 'back', 'well']);
    beat(10, 'dead');
    beat(19, 'well');
    expect(sent(20)).toEqual(['back overdue']);
    join('new');
    expect(sent(30, { most: 0 })).toEqual([]);
    beat(30, 'back');
    expect(sent(30)).toEqual(['back resumed', 'dead overdue', 'new enrol']);
  });

  it('builds a signal when it is sent, so news that has passed is dropped', () => {
    const { beat, sent } = relayOver(['a']);
    sent(20, { most: 0 });
    beat(21, 'a');
    expect(sent(21)).toEqual([]);
  });

  it('sends again what failed', () => {
    const { sent } = relayOver(['a']);
    expect([sent(20, { delivered: false, most: 1 }), sent(21), sent(22)]).toEqual([['a overdue'], ['a overdue'], []]);
  });

  it('lets others go first while one workflow keeps refusing', () => {
    const { beat, sent } = relayOver(['refuser', 'dead']);
    beat(19, 'refuser', { healthy: false });
    beat(19.5, 'refuser', { clusterId: 'x' });
    expect(sent(20, { delivered: false, most: 2 })).toEqual(['refuser changed', 'dead overdue']);
  });

  it('reminds a workflow whose verdict does not come', () => {
    const { sent } = relayOver(['a']);
    expect([20, 40, 44, 45, 46].map((second) => sent(second))).toEqual([['a overdue'], [], [], ['a drift'], []]);
  });

  it.each([
    [false, ['a drift']],
    [true, []],
  ])('drops a reminder that waits its turn only if the workflow has caught up: %s', (caughtUp, lines) => {
    const { sent, silence } = relayOver(['a']);
    [20, 40].forEach((second) => sent(second));
    sent(45, { most: 0 });
    if (caughtUp) silence('a');
    expect(sent(46)).toEqual(lines);
  });

  it.each([
    [3, 0],
    [11, 2],
  ])('after a pulse that is %i s old, assesses %i clusters again', (ageSeconds, count) => {
    const { members, moment } = relayOver(['a', 'b']);
    members.advance(moment(1));
    members.takeChanged();
    members.advance({ ...moment(1), nowMs: at(1 + ageSeconds) });
    expect(members.takeChanged().size).toBe(count);
  });

  it('has only so many enrolments under way', () => {
    const { join, sent } = relayOver([]);
    fleetOf(100).forEach(join);
    expect(sent(0)).toHaveLength(limits.enrolmentsInFlight);
  });

  it('has only so many verdicts under way, and sends the next when one is written or given up on', () => {
    const { members, sent } = relayOver(fleetOf(200));
    const first = sent(40);
    expect([first.length, sent(41).length]).toEqual([limits.verdictsInFlight, 0]);
    const { cluster, standing, sources } = members.get(first[0]!.split(' ')[0]!)!;
    members.upsert(cluster, judge(standing, cluster, evidenceAt(41, sources.nats)), false, at(41));
    expect([sent(41.5).length, sent(44).length]).toEqual([1, limits.verdictsInFlight]);
  });

  it('in a backlog, makes urgent for the watchdog only those whose verdict it has given up on', () => {
    const { members, relay, moment, sent } = relayOver(fleetOf(200));
    const urgentAt = (second: number) =>
      [...members.values()]
        .filter((each) => concernFor(assess(each, moment(second)), relay.isBacklogged(each.cluster.name)) === 'urgent')
        .map(({ cluster }) => `${cluster.name} overdue`);
    const first = sent(40);
    expect(urgentAt(40)).toEqual([]);
    sent(42);
    expect(urgentAt(42).sort()).toEqual(first.sort());
  });

  it('does not hold back overdue beats whose verdict is still to come', () => {
    const names = fleetOf(200);
    const { beat, sent } = relayOver(names);
    names.slice(100).forEach((name) => beat(19, name));
    expect(sent(20)).toHaveLength(100);
  });

  it.each([
    ['many verdicts', limits.backlog, 40, true],
    ['fewer', limits.backlog - 1, 40, undefined],
    ['many checkpoints', 200, 15, undefined],
  ])('with %s waiting, says whether that is a backlog', (_, size, second, backlog) => {
    const { relay, moment } = relayOver(fleetOf(size), 10_000);
    for (const each of [0, second]) relay.scan(moment(each), each * 1000);
    expect(relay.take(moment(second), second * 1000)!.signal.payload.backlog).toBe(backlog);
  });

  it('carries what comes next, unless only the workflow can know how long a threshold has run', () => {
    const { members, relay, moment, beat } = relayOver(['seen', 'unseen']);
    members.get('unseen')!.sources.nats = undefined;
    for (const name of ['seen', 'unseen']) beat(5, name, { healthy: false });
    relay.scan(moment(5), 5_000);
    const [seen, unseen] = [1, 2].map(() => relay.take(moment(5), 5_000)!.signal.payload as any);
    expect(seen.next.looks[0]).toMatchObject({ purpose: 'markUnhealthy', atMs: at(35) });
    expect(unseen).toMatchObject({ why: 'changed', next: undefined });
  });

  it('does not let reviews that go unanswered hold back news', () => {
    const names = fleetOf(100);
    const { members, beat, sent } = relayOver([...names, 'dead']);
    for (const name of names) {
      const { cluster, standing } = members.get(name)!;
      const ill = { ...standing!, verdict: 'unhealthy' as const, reason: 'Full', notReadySinceMs: at(1), revision: 2 };
      members.upsert({ ...cluster, hold: { untilMs: at(999) } }, ill, false, at(1));
      beat(18, name, { healthy: false, reason: 'Full' });
    }
    expect(sent(19)).toHaveLength(100);
    expect(sent(20)).toEqual(['dead overdue']);
  });

  it('keeps up its rate of reminders when a large fleet has drifted', () => {
    const names = fleetOf(6_000);
    const { members, sent } = relayOver(names);
    for (const { cluster, standing } of members.values()) members.upsert(cluster, standing, true, at(0));
    const counts = Array.from({ length: 15 }, (_, second) => sent(second + 1).length);
    expect(Math.min(...counts.slice(-5))).toBeGreaterThanOrEqual(limits.remindersPerSecond);
  });

  it.each([true, false])('reminds a workflow whose eviction is due and does not say so, if braked is %s', (braked) => {
    const { silence, sentUnder } = relayOver(['due']);
    silence('due');
    expect([339, 340, 344, 345].map(sentUnder(braked))).toEqual([[], [], [], ['due drift']]);
  });

  it('repairs a silent cluster at once, however many evictions are due or verdicts wait', () => {
    const [due, unjudged] = [fleetOf(300), fleetOf(limits.backlog).map((name) => `late-${name}`)];
    for (const braked of [false, true]) {
      const { beat, silence, sentUnder } = relayOver([...due, 'drifted', ...unjudged]);
      due.forEach((name) => silence(name));
      silence('drifted', true);
      unjudged.forEach((name) => beat(320, name));
      const lines = [340, 345].flatMap(sentUnder(braked));
      expect(lines).toContain('drifted drift');
    }
  });

  it('tells a removed cluster without starting its workflow', () => {
    const { members, relay, moment } = relayOver(['a']);
    members.remove('a');
    relay.onRemoved('a');
    expect(relay.take(moment(1), 1_000)).toMatchObject({ start: false, signal: { payload: { why: 'gone' } } });
  });

  it('slows a sender that flips its health a thousand times a second', () => {
    const { beat, sent } = relayOver(['a']);
    let signals = 0;
    for (let flips = 1; flips <= 10_000; flips++) {
      beat(flips / 1000, 'a', { healthy: flips % 2 === 0 });
      signals += sent(flips / 1000).length;
    }
    expect(signals).toBeGreaterThan(0);
    expect(signals).toBeLessThanOrEqual(limits.signalBurst + 2);
  });
});
