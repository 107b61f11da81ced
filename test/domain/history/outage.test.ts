import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Change } from '../../../domain/history/changes.js';
import type { Chronicle } from '../../../domain/history/entries.js';
import { explain } from '../../../domain/history/explain.js';
import { whatIf } from '../../../domain/history/what-if.js';
import type { Next } from '../../../domain/protocol/looks.js';
import { play, type Script, T0, type Troubles } from './play.js';

const at = (seconds: number) => T0 + seconds * 1000;
// The last beat is at 20 s, the verdict at 60 s, and the eviction is due at 180 s.
const dead = (until: number): Script => [
  ['well', 21],
  ['silent', until - 21],
];
const lines = (chronicle: Chronicle, ...kinds: string[]) =>
  explain(chronicle)
    .timeline.filter(({ kind }) => kinds.includes(kind))
    .map(({ kind, text, times }) => `${kind}: ${text}${times > 1 ? ` x${times}` : ''}`);
const told = (changes: Change[]) => changes.map(({ to, atMs }) => `${to} at ${Math.floor((atMs - T0) / 1000)}`);
const answersOf = ({ entries }: Chronicle): Next[] =>
  entries.flatMap((entry: any) => entry.result?.next ?? entry.signal?.payload.next ?? []);

describe("a cluster's page", () => {
  test('says when it was last heard and what was measured, also after a deaf spell, and words an attempt as one', () => {
    const looks = answersOf(play([...dead(150), ['well', 10]], {}, { deaf: [30, 100] })).flatMap(({ looks }) => looks);
    expect(looks.map(({ summary }) => summary)).toEqual(
      expect.arrayContaining([
        'see whether to mark Unknown: last heard 2030-01-01T00:00:20Z, over 2m ago; the hub was deaf until 2030-01-01T00:01:40Z',
        'see whether to mark Ready: healthy since 2030-01-01T00:02:30Z, after 2m10s of silence',
      ]),
    );
    expect(looks.map(({ timer }) => timer)).toContain(
      'eviction delay ends; silent (NoWitness), last heard 2030-01-01T00:00:20Z, 2m before the verdict',
    );
  });

  test('has all that would stop the eviction, while the delay still runs', () => {
    const chronicle = play(
      dead(100),
      {},
      { answers: [0, 999], holdUntilSeconds: 600, paused: [0, 999], incident: [30, 999] },
    );
    const { looks, show } = answersOf(chronicle).at(-1)!;
    const obstacles = [
      'StillAnswers: a witness finds the cluster alive, so mend its agent',
      'Held: until 2030-01-01T00:10:00Z',
      'Paused: evictions are paused (upgrade)',
      expect.stringMatching(/^Braked: incident i-1, since too much of group ap is down/),
    ];
    expect(looks[0]!.timer).toMatch(
      /^eviction delay ends, then waits: StillAnswers, Held, Paused, Braked; silent \(AgentDown\), last heard 2030-01-01T00:00:20Z/,
    );
    expect([...show.details.matchAll(/^ {2}- `(.*)`$/gm)].map(([, text]) => text)).toEqual(obstacles);
    expect(show.details).toContain('https://edge.example answered the hub 200');
    expect(explain(chronicle)).toMatchObject({ next: { what: 'eviction delay ends' }, obstacles });
  });

  test('leaves out a hold that ends before the delay does', () => {
    expect(explain(play(dead(100), {}, { holdUntilSeconds: 150 })).obstacles).toEqual([]);
  });
});

describe('explain', () => {
  test('tells what the witness said, each time that changed', () => {
    expect(lines(play(dead(400), {}, { answers: [0, 200] }), 'witness', 'evicted')).toEqual([
      'witness: https://edge.example answered the hub 200: alive x4',
      'witness: https://edge.example gave the hub no answer: timed out x2',
      expect.stringMatching(/^evicted: not Ready for 3m2\ds/),
    ]);
  });

  test('tells of an incident and its approval, and of an eviction by hand', () => {
    const kinds = ['incident', 'approval', 'evicted'];
    expect(
      lines(play(dead(400), {}, { incident: [30, 999], allowed: { seconds: 300, action: 'approve' } }), ...kinds),
    ).toEqual([
      expect.stringMatching(/^incident: is in incident i-1, since too much of group ap is down/),
      'approval: an operator has approved its eviction (it is gone)',
      expect.stringMatching(/^evicted: not Ready for 4m .*; approved by an operator \(it is gone\)$/),
      'incident: left incident i-1',
    ]);
    expect(lines(play(dead(100), {}, { allowed: { seconds: 70, action: 'evict' } }), ...kinds)).toEqual([
      'approval: an operator has ordered its eviction (it is gone)',
      expect.stringMatching(/^evicted: not Ready for 10s .*; ordered by an operator/),
    ]);
  });

  const well = play([['well', 60]]);
  const { beat } = (well.entries.findLast(({ kind }) => kind === 'looked') as any).result.evidence;
  const present = (now: number, pulseAt: number, beatAt: number) => ({
    nowMs: at(now),
    sources: { nats: { ...beat, seq: 500, atMs: at(beatAt), sinceMs: at(beatAt), sinceSeen: false } },
    pulse: {
      atMs: at(pulseAt),
      maxGapMs: 10_000,
      previous: { atMs: at(pulseAt - 1), hearing: { sinceMs: 0, sinceSeq: 0 } },
    } as any,
  });

  test('says that the hub is deaf, or late, which its history cannot', () => {
    expect(explain(well, present(200, 200, 195))).toMatchObject({
      hub: undefined,
      next: { what: 'nothing while its beats are on time' },
    });
    expect(explain(well, present(200, 70, 80))).toMatchObject({
      hub: 'deaf since 2030-01-01T00:01:10Z: no replica has written the pulse for 2m10s',
      next: { what: expect.stringContaining('until the hub has heard') },
      lastBeat: { atMs: at(80) },
    });
    expect(explain(well, present(105, 105, 80)).next).toEqual({ what: 'grace period ends', atMs: at(120) });
    expect(explain(well, present(200, 200, 80)).next).toEqual({
      what: expect.stringContaining('the hub is late'),
      atMs: at(120),
    });
  });

  test.each([
    ['dated 2286', { nowMs: 1e13 }],
    ['with a beat of 2286', { nowMs: at(50), beat: { ...beat, seq: 1e9, atMs: 1e13, sinceMs: 1e13 } }],
    ['with a deaf spell in 2286', { nowMs: at(50), hearing: { sinceMs: 1e13, sinceSeq: 1 } }],
    ['with a silence and a deaf hub that the next look refutes', { nowMs: at(50) }],
    ['with a deaf hub alone', { nowMs: at(10), vouchForMs: 1000, beat }],
  ])('makes nothing of a signal %s', (_, fields) => {
    const chronicle = play([['well', 60]]);
    const look = chronicle.entries.findLast(({ kind }) => kind === 'looked') as any;
    const payload = { version: 1, why: 'overdue', vouchForMs: 0, revision: 0, ...fields } as any;
    const evidence = { ...look.result.evidence, nowMs: at(51), beat: { ...beat, seq: 100, atMs: at(50) } };
    chronicle.entries.push(
      { kind: 'signal', signal: { name: 'heartbeat', payload }, runId: 'r', eventId: 90, atMs: at(50) },
      { ...look, result: { ...look.result, evidence }, startedAtMs: at(51), atMs: at(51) },
    );
    expect(lines(chronicle, 'gap', 'deaf', 'beat')).toEqual(['beat: first heard: healthy']);
    expect(explain(chronicle)).toMatchObject({ untilMs: at(60), lastBeat: { atMs: at(50) } });
  });
});

describe('what-if', () => {
  test('a cluster that answered is not evicted by a shorter delay, but is by agentDownDelay', () => {
    const chronicle = play(dead(400), {}, { answers: [0, 999] });
    expect(told(whatIf(chronicle, { evictionDelayMs: 10_000 }).other)).toEqual(['ready at 0', 'silent at 60']);
    expect(told(whatIf(chronicle, { agentDownDelayMs: 200_000 }).other).at(-1)).toBe('evicted at 260');
  });

  test('an approval holds for the outage, wherever other settings begin it', () => {
    const chronicle = play(dead(600), {}, { incident: [30, 999], allowed: { seconds: 300, action: 'approve' } });
    expect(told(whatIf(chronicle, { evictionDelayMs: 10_000 }).other).at(-1)).toBe('evicted at 300');
    expect(told(whatIf(chronicle, { gracePeriodMs: 90_000 }).other).slice(1)).toEqual([
      'silent at 110',
      'evicted at 300',
    ]);
    expect(told(whatIf(chronicle, { evictionDelayMs: 400_000 }).other).at(-1)).toBe('evicted at 460');
  });

  test('the recorded settings give what happened, whatever witnesses, incidents and operators did', () => {
    const span = fc
      .tuple(fc.integer({ min: 0, max: 300 }), fc.integer({ min: 1, max: 300 }))
      .map(([from, length]) => [from, from + length]);
    const allowed = fc.record({
      seconds: fc.integer({ min: 65, max: 350 }),
      action: fc.constantFrom('approve', 'evict'),
    });
    const troubles = fc.record({ answers: span, incident: span, paused: span, allowed }, { requiredKeys: [] });
    fc.assert(
      fc.property(troubles, fc.constantFrom(undefined, 150_000), (each, agentDownDelayMs) => {
        const result = whatIf(play([...dead(400), ['well', 20]], { agentDownDelayMs }, each as Troubles), {});
        expect(told(result.other)).toEqual(told(result.actual));
        expect(result.reproduced).toBe(true);
      }),
      { seed: 14, numRuns: 60 },
    );
  });
});
