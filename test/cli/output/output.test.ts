import { stripVTControlCharacters } from 'node:util';
import { expect, test, vi } from 'vitest';
import { formatAge } from '../../../domain/text/age.js';
import { painterFor } from '../../../cli/output/colour.js';
import { startProgress } from '../../../cli/output/progress.js';
import { formatTable } from '../../../cli/output/table.js';

test.each([
  [true, {}, true],
  [true, { NO_COLOR: '' }, true],
  [true, { NO_COLOR: '1' }, false],
  [true, { TERM: 'dumb' }, false],
  [false, {}, false],
])('on a terminal: %s, with %j, colour: %s', (isTTY, env, coloured) =>
  expect(painterFor({ isTTY }, env)('red', 'x') !== 'x').toBe(coloured),
);

test('columns line up with or without colour, and a cell cannot act on the terminal', () => {
  const rows = [
    [{ text: 'silent', colour: 'red' as const }, 'a\x1b[2J\nb'],
    [undefined, ''],
  ];
  const lines = ['STATE    NOTES', 'silent   a\\u001b[2J\\nb', '-'];
  expect(formatTable(['STATE', 'NOTES'], rows)).toEqual(lines);
  expect(formatTable(['STATE', 'NOTES'], rows, painterFor({ isTTY: true }, {})).map(stripVTControlCharacters)).toEqual(
    lines,
  );
});

test('an age has its two largest units', () =>
  expect([-5, 999, 59_999, 250_000, 3_659_000, 190_800_000].map(formatAge)).toEqual([
    '0s',
    '0s',
    '59s',
    '4m10s',
    '1h',
    '2d5h',
  ]));

test('progress is silent on short work, and plain lines off a terminal', ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const written: string[] = [];
  const progress = startProgress('Writing', 9, { write: (text) => written.push(text) });
  progress.advance(4);
  vi.advanceTimersByTime(1_000);
  expect(written).toEqual([]);
  vi.advanceTimersByTime(5_000);
  progress.end();
  vi.advanceTimersByTime(60_000);
  expect(written).toEqual(['Writing: 4 of 9\n']);
});
