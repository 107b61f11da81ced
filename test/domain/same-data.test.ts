import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSameData } from '../../domain/text/same-data.js';
import { seeded } from './fixtures.js';

test.each([
  [{ a: 1, b: 2 }, { b: 2, a: 1 }, true],
  [{ a: undefined }, {}, true],
  [{ a: null }, {}, false],
  [{ a: {} }, { a: [] }, false],
  [['x'], { 0: 'x' }, false],
  [[1, 2], [2, 1], false],
])('%j and %j say the same: %s', (a, b, same) => {
  expect([isSameData(a, b), isSameData(b, a)]).toEqual([same, same]);
});

test('two values say the same exactly when they are equal after a trip through JSON', () => {
  // So few leaves and names that many pairs are equal, or nearly.
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, 0, '0'),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('0', 'a'), fc.option(tie('value'), { nil: undefined }), { maxKeys: 2 }),
    ),
  }));
  const sent = (data) => JSON.parse(JSON.stringify(data));
  fc.assert(
    fc.property(value, value, (a, b) => {
      expect(isSameData(a, b)).toBe(isDeepStrictEqual(sent(a), sent(b)));
      expect(isSameData(a, sent(a))).toBe(true);
    }),
    { ...seeded, numRuns: 2_000 },
  );
});
