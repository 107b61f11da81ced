import { expect, test } from 'vitest';
import { UnderWay } from '../../domain/relay/under-way.js';
import { fleetOf } from './fixtures.js';

/** The most verdicts that ever wait at once in a hub that writes one in each `stepMs`, in order. */
function longestLine(stepMs: number) {
  const underWay = new UnderWay();
  const [owed, line] = [fleetOf(1_000), [] as string[]];
  let longest = 0;
  for (let clockMs = 0; owed.length > 0; clockMs += stepMs) {
    underWay.takeLate(clockMs);
    while (underWay.maySignal() && owed.length > 0) {
      line.push(owed.pop()!);
      underWay.begin(line.at(-1)!, 'verdict', clockMs);
    }
    longest = Math.max(longest, line.length);
    underWay.written(line.shift()!, clockMs);
  }
  return longest;
}

test.each([10, 100, 200])('a hub that needs %i ms for a verdict is sent no more than it can do', (stepMs) =>
  expect(longestLine(stepMs)).toBe(32),
);

test('workflows that never answer hold the others up for 2 s', () => {
  const underWay = new UnderWay();
  for (const name of fleetOf(32)) underWay.begin(name, 'verdict', 0);
  expect([underWay.takeLate(1_999), underWay.maySignal()]).toEqual([[], false]);
  expect([underWay.takeLate(2_000), underWay.maySignal()]).toEqual([fleetOf(32), true]);
});

test('enrolments stop at 32 under way, and start again at 16', () => {
  const underWay = new UnderWay();
  const names = fleetOf(32);
  expect(names.map((name) => (underWay.begin(name, 'enrol', 0), underWay.mayEnrol())).indexOf(false)).toBe(31);
  expect(names.map((name) => (underWay.written(name, 1), underWay.mayEnrol())).indexOf(true)).toBe(15);
});
