import { expect, test } from 'vitest';
import { chosenPhases, readOptions } from '../../bench/options.js';

test.each([
  ['', 'enrol steady scattered commands restart outage peer'],
  ['--only peer,steady', 'steady peer'],
  ['--also soak --skip peer,restart', 'enrol steady scattered commands outage soak'],
  ['--clusters 100000', 'enrol steady scattered commands peer'],
  ['--clusters 100000 --also restart', 'enrol steady scattered commands restart peer'],
])('with "%s" the phases are %s', (args, phases) => {
  expect(chosenPhases(readOptions(args.split(' ').filter(Boolean))).join(' ')).toBe(phases);
});

test.each([
  [[], 5_000],
  [['--clusters=2000'], 2_000],
  [['--clusters=2000', '--peer-clusters=7000'], 7_000],
])('with %j the peer has %d clusters', (args, size) => {
  expect(readOptions(args).peerClusters).toBe(size);
});
