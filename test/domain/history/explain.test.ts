import { expect, test } from 'vitest';
import { bar } from '../../../cli/history/bar.js';
import { plain } from '../../../cli/output/colour.js';
import { explain } from '../../../domain/history/explain.js';
import { play, T0 } from './play.js';

const story = ({ timeline }: ReturnType<typeof explain>) =>
  timeline
    .filter(({ kind }) => kind !== 'workflow' && kind !== 'settings')
    .map(({ atMs, kind, text }) => `${Math.floor((atMs - T0) / 1000)} ${kind}: ${text}`);

test('a cluster that failed twice shows each gap, each verdict with its grounds, and the next deadline', () => {
  const explanation = explain(
    play([
      ['well', 21],
      ['silent', 69],
      ['well', 21],
      ['silent', 60],
    ]),
  );
  expect(story(explanation)).toEqual([
    '0 beat: first heard: healthy',
    '0 ready: a healthy beat at 2030-01-01T00:00:00Z',
    '20 gap: the last beat before a silence',
    '60 silent: silent for 40s (gracePeriod=40s); the hub was hearing for 1h1m',
    '90 beat: resumed after a gap of 1m10s: healthy',
    '90 ready: a healthy beat at 2030-01-01T00:01:30Z',
    '110 gap: the last beat before a silence',
    '150 silent: silent for 40s (gracePeriod=40s); the hub was hearing for 1h2m30s',
  ]);
  expect(explanation).toMatchObject({
    state: 'silent',
    lastBeat: { atMs: T0 + 110_000 },
    next: { what: 'eviction delay ends', atMs: T0 + 270_000 },
  });
});

test('a write that keeps failing is one line, and is shown as going on', () => {
  const explanation = explain(
    play(
      [
        ['well', 21],
        ['silent', 100],
      ],
      {},
      { failing: [50, 500] },
    ),
  );
  const failures = explanation.timeline.filter(({ text }) => text.startsWith('could not mark Unknown'));
  expect(failures).toHaveLength(1);
  expect(failures[0]!.times).toBeGreaterThan(3);
  expect(explanation).toMatchObject({ state: 'ready', failing: expect.stringMatching(/times so far: timed out/) });
});

test('a deaf spell is shown where silence starts to count again', () => {
  const lines = story(
    explain(
      play(
        [
          ['well', 21],
          ['silent', 150],
        ],
        {},
        { deaf: [30, 100] },
      ),
    ),
  );
  expect(lines.slice(-2)).toEqual([
    expect.stringMatching(/^100 deaf: the hub hears again/),
    '140 silent: silent for 40s (gracePeriod=40s); the hub was hearing for 40s',
  ]);
});

test('the bar is to scale, and a spell too short for a cell is not lost', () => {
  const changes = [
    { to: 'ready', atMs: 0 },
    { to: 'silent', atMs: 16_000 },
    { to: 'ready', atMs: 16_100 },
    { to: 'unhealthy', atMs: 32_000 },
    { to: 'evicted', atMs: 48_000 },
  ] as const;
  expect(bar([...changes], 0, 64_000, plain)).toBe(
    `${'─'.repeat(16)}░${'─'.repeat(15)}${'▒'.repeat(16)}${'█'.repeat(16)}`,
  );
});

test('an eviction that no look has come to yet names the brake', () => {
  const { next, obstacles } = explain(
    play(
      [
        ['well', 21],
        ['silent', 300],
      ],
      {},
      { massOutage: true, failing: [180, 999] },
    ),
  );
  expect(next).toEqual({ what: 'eviction delay ends', atMs: T0 + 180_000 });
  expect(obstacles).toEqual([expect.stringMatching(/^Braked/)]);
});
