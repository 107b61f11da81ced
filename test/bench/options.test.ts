import { expect, test } from 'vitest';
import { readOptions } from '../../bench/options.js';

test.each([
  [[], 300_000, 90_000],
  [['--window=3s'], 3_000, 3_000],
  [['--steady=10m'], 600_000, 90_000],
  [['--window=3s', '--steady=1m'], 60_000, 3_000],
])('with %j the steady window is %d ms, and the others are cut from %d ms', (args, steadyMs, windowMs) => {
  expect(readOptions(args)).toMatchObject({ steadyMs, windowMs });
});
