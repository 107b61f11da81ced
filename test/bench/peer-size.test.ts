import { expect, it } from 'vitest';
import { nextSize, type Trial } from '../../bench/peer/size.js';

function search(capacity: number, most: number) {
  const trials: Trial[] = [];
  for (let size; (size = nextSize(trials, most)) !== undefined;)
    trials.push({ size, held: size <= capacity, busyShare: Math.min(1, (size / capacity) ** 0.8) });
  return Math.max(...trials.filter(({ held }) => held).map(({ size }) => size));
}

it.each([700, 1_900, 3_000, 4_500, 6_000, 9_000])('finds a size near the %i that a peer can hold', (capacity) => {
  expect(search(capacity, 10_000)).toBeGreaterThan(0.8 * capacity);
});

it('tries no more than the size of the fleet', () => {
  expect(search(50_000, 300)).toBe(300);
  expect(search(50_000, 10_000)).toBe(10_000);
});
