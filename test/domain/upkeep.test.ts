import { describe, expect, test } from 'vitest';
import { ModeGate } from '../../domain/upkeep/mode.js';
import { admission, upkeep } from '../../domain/upkeep/owner.js';
import {
  type Concern,
  examinationsPerSecond,
  Rounds,
  type Watched,
  type WorkflowCondition,
} from '../../domain/upkeep/watchdog.js';

describe("the watchdog's rounds", () => {
  const watched = (workflowId: string, concern: Concern, more = {}): Watched => ({
    workflowId,
    concern,
    graceMs: 40_000,
    mayBe: [],
    ...more,
  });

  /** When one workflow is replaced, and why, if it is always found in this condition. */
  function replacements(
    condition: (run: number) => WorkflowCondition,
    subject = watched('a', 'urgent'),
    forMs = 60_000,
  ) {
    const rounds = new Rounds();
    const replaced: [number, string][] = [];
    for (let ms = 0; ms <= forMs; ms += 250) {
      rounds.watch(subject, ms);
      for (const { workflowId } of rounds.take(ms)) {
        const cause = rounds.found(workflowId, condition(replaced.length), ms);
        if (cause) replaced.push([ms, cause]);
      }
    }
    return { replaced, rounds };
  }
  const once = (condition: WorkflowCondition) => (run: number) =>
    run === 0 ? condition : ({ is: 'running' } as const);
  const failing = (failures: number, error?: string, runId = 'first') =>
    ({ is: 'failing', runId, failures, error }) as const;

  test.each<[WorkflowCondition, [number, string][]]>([
    [{ is: 'running' }, []],
    [{ is: 'missing' }, [[5_000, 'missing']]],
    [{ is: 'closed' }, [[5_000, 'closed']]],
    [{ is: 'completed' }, [[5_000, 'closed']]],
    [failing(3), [[5_000, 'stuck']]],
    [failing(2), []],
    [failing(1, 'no replay'), [[25_000, 'stuck']]],
  ])('a workflow that is %j is replaced at %j', (condition, expected) => {
    const { replaced, rounds } = replacements(once(condition));
    expect(replaced).toEqual(expected);
    expect(rounds.beyondRepair.size).toBe(0);
  });

  test('one that may end by itself is left alone', () => {
    expect(replacements(() => ({ is: 'completed' }), watched('a', 'down', { mayBe: ['completed'] })).replaced).toEqual(
      [],
    );
  });

  test.each(['paused', 'foreign'] as const)('one that is %s is only reported', (is) => {
    const { replaced, rounds } = replacements(() => ({ is }));
    expect([replaced, [...rounds.beyondRepair]]).toEqual([[], ['a']]);
  });

  test('one whose every run gets stuck is reported, and replaced ever more rarely', () => {
    const { replaced, rounds } = replacements((run) => failing(3, 'bug', `run-${run}`), undefined, 3_600_000);
    const gaps = replaced.slice(1).map(([ms], index) => ms - replaced[index]![0]);
    expect(gaps).toEqual(gaps.toSorted((a, b) => a - b));
    expect(gaps.at(-1)).toBe(300_000);
    expect([...rounds.beyondRepair]).toEqual(['a']);
  });

  test('a concern that keeps changing does not put an examination off for ever', () => {
    const rounds = new Rounds();
    let examined = 0;
    for (let second = 0; second <= 120; second++) {
      rounds.watch(watched('a', (['urgent', 'down', 'quiet'] as const)[second % 3]!), second * 1_000);
      examined += rounds.take(second * 1_000).length;
    }
    expect(examined).toBeGreaterThan(1);
  });

  test('in a mass outage each concern keeps to its rate, and everyone gets a turn', () => {
    const rounds = new Rounds();
    const concerns = ['urgent', 'down', 'quiet'] as const;
    for (const concern of concerns)
      for (let index = 0; index < 1_000; index++) rounds.watch(watched(`${concern}-${index}`, concern), 0);
    rounds.forget('urgent-7');
    const taken: Watched[] = [];
    for (let ms = 60_000; ms < 180_000; ms += 250) taken.push(...rounds.take(ms));
    for (const concern of concerns) {
      const perSecond = taken.filter((each) => each.concern === concern).length / 120;
      expect(perSecond).toBeCloseTo(examinationsPerSecond[concern], 1);
    }
    expect(new Set(taken.filter(({ concern }) => concern === 'urgent')).size).toBe(999);
  });
});

describe('the owner', () => {
  const own = { platform: 'ocm', cluster: 'k', stream: 1, namespace: 'n' };
  const owner = (more = {}) => ({ ...own, generation: 5, description: '', ...more });

  test.each([
    [{}, 'admit'],
    [{ cluster: undefined }, 'admit'],
    [{ cluster: 'other' }, 'onceQuiet'],
    [{ stream: 2 }, 'onceQuiet'],
    [{ namespace: 'other' }, 'onceQuiet'],
    [{ platform: 'native' }, 'refuse'],
    [{ cluster: 'other', stream: 2 }, 'refuse'],
    [{ stream: 2, namespace: 'other' }, 'refuse'],
  ])('that differs by %j makes a starting hub %s', (more, verdict) =>
    expect(admission(owner(more), own)).toBe(verdict),
  );

  test('is written again after a wipe or a restore, and yielded to after a take-over', () => {
    expect(upkeep(owner(), own, 5)).toBe('keep');
    expect(upkeep(undefined, own, 5)).toBe('write');
    expect(upkeep(owner({ stream: 2 }), own, 5)).toBe('write');
    expect(upkeep(owner({ stream: 2, namespace: 'old', generation: 3 }), own, 5)).toBe('write');
    expect(upkeep(owner({ stream: 2, generation: 6 }), own, 5)).toBe('yield');
    expect(upkeep(owner({ generation: 6 }), own, 5)).toBe('keep');
  });
});

describe('a replica in observe', () => {
  const pulse = (atS: number, tenure = 'held', mode = 'enforce'): any => ({
    atMs: atS * 1_000,
    tenure,
    hub: { defaults: { mode } },
  });

  /** The second at which it begins to work. */
  function startsAt(pulseAt: (second: number) => any, takeOver = false) {
    const gate = new ModeGate('observe', takeOver);
    for (let second = 0; second < 300; second++) {
      const found = pulseAt(second);
      if (found === 'unreadable') gate.lostSight();
      else if (!gate.waitsFor(found, second * 1_000, second * 1_000)) return second;
    }
    return 'never';
  }

  test.each<[string, (second: number) => unknown, number | string]>([
    ['a new stream', () => undefined, 0],
    ['its own mode', (now) => pulse(now, 'held', 'observe'), 0],
    ['a running hub', (now) => pulse(now), 'never'],
    [
      'a hub that keeps restarting for 20 s',
      (now) => (now % 40 < 20 ? pulse(now) : pulse(now - (now % 20), 'released')),
      'never',
    ],
    ['a hub that stops at 10 s', (now) => (now < 10 ? pulse(now) : pulse(10, 'released')), 40],
    ['a hub that stopped 10 s ago', () => pulse(-10, 'released'), 20],
    ['a hub that stopped long ago', () => pulse(-3_600, 'released'), 0],
    ['a hub that died long ago', () => pulse(-3_600), 3],
    [
      'a hub that is slower to come back after an outage of NATS',
      (now) => (now < 5 || now > 120 ? pulse(now) : now < 100 ? 'unreadable' : pulse(4)),
      'never',
    ],
    ['a hub whose stream is wiped', (now) => (now < 5 || now > 20 ? pulse(now) : undefined), 'never'],
  ])('beside %s', (_, pulseAt, second) => expect(startsAt(pulseAt)).toBe(second));

  test('with takeOver waits only while the others run', () =>
    expect(startsAt((now) => (now < 10 ? pulse(now) : pulse(10, 'released')), true)).toBe(10));
});
