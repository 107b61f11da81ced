import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../domain/text/duration.js';

const seeded = { seed: 1, numRuns: 2000 };

test.each([
  ['0', 0],
  ['-0s', 0],
  ['+5s', 5000],
  ['-1.5h', -5_400_000],
  ['.5s', 500],
  ['5.s', 5000],
  ['1.001s', 1001],
  ['30m1h', 5_400_000],
  ['1500us', 1.5],
  ['1µs1μs', 0.002],
  ['1.9ns', 0.000001],
  ['2562047h', 2_562_047 * 3_600_000],
])('reads %s', (text, ms) => expect(parseDuration(text)).toBe(ms));

test.each([
  '',
  '-',
  '5',
  '00',
  's',
  '.s',
  '1d',
  '5S',
  '5 s',
  ' 5s',
  '5s\n',
  '1m30',
  '1e3s',
  '--5s',
  '1m-5s',
  '1..5s',
  '5constructor',
])('refuses %j', (text) => expect(parseDuration(text)).toBeUndefined());

test('overflows where Go does', () => {
  expect(parseDuration('9223372036854775807ns')).toBeDefined();
  expect(parseDuration('9223372036854775808ns')).toBeUndefined();
  expect(parseDuration('-9223372036854775808ns')).toBeDefined();
  expect(parseDuration('2562047h48m')).toBeUndefined();
});

test.each(['0s', '500ms', '0.25ms', '1.5s', '10s', '40s', '5m', '1h30m', '1h1s', '1m0.001s', '-2m', '720h'])(
  'writes %s as it is read',
  (text) => expect(formatDuration(parseDuration(text)!)).toBe(text),
);

test('whole milliseconds, and nanoseconds within a week, survive a round trip', () => {
  const wholeMs = fc.integer({ min: -9e12, max: 9e12 });
  const wholeNs = fc.integer({ min: 0, max: 6e14 }).map((ns) => ns / 1e6);
  fc.assert(
    fc.property(fc.oneof(wholeMs, wholeNs), (ms) => parseDuration(formatDuration(ms)) === ms),
    seeded,
  );
});

test('terms add up', () => {
  const term = fc.tuple(fc.nat(10_000), fc.constantFrom(['ms', 1], ['s', 1000], ['m', 60_000], ['h', 3_600_000]));
  fc.assert(
    fc.property(fc.array(term, { minLength: 1 }), (terms) => {
      const text = terms.map(([count, [unit]]) => `${count}${unit}`).join('');
      return parseDuration(text) === terms.reduce((sum, [count, [, ms]]) => sum + count * ms, 0);
    }),
    seeded,
  );
});

test('any text gives a finite number or nothing', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'019.+-hmsnuµ e') }), (text) =>
      Number.isFinite(parseDuration(text) ?? 0),
    ),
    seeded,
  );
});
