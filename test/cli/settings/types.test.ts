import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as types from '../../../cli/settings/types.js';

const cases: [types.SettingType<unknown>, Record<string, unknown>, string[]][] = [
  [types.duration({ minMs: 300, maxMs: 60_000 }), { '300ms': 300, '1m': 60_000 }, ['299ms', '61s', '40', '-1s', '']],
  [types.durationOr('never'), { Never: 'never', '0s': 0, '0': 0 }, ['-1s', 'nevr']],
  [
    types.number({ min: 0, max: 1 }),
    { '0.55': 0.55, '.5': 0.5, '1': 1, '5e-1': 0.5 },
    ['', '0,5', '55%', '1.1', '0x1'],
  ],
  [
    types.number({ min: 1, max: Infinity, integer: true }),
    { '010': 10, '6.0': 6 },
    ['1.5', 'Infinity', '1e999', '1_000'],
  ],
  [types.numberOr('off', { min: 0, max: 1 }), { off: 'off', '0': 0 }, ['on']],
  [types.choice(['mark', 'enforce']), { mark: 'mark', Enforce: 'enforce' }, ['', 'mar']],
  [types.flag(), { true: true, '1': true, No: false, FALSE: false }, ['', 'maybe']],
  [types.text(), { a: 'a' }, ['']],
  [types.text({ pattern: /^[a-z]*$/g }), { '': '', a: 'a', b: 'b' }, ['A']],
  [
    types.hostPort(),
    {
      ':8080': { host: '0.0.0.0', port: 8080 },
      '[::1]:0': { host: '::1', port: 0 },
      'a.b:1': { host: 'a.b', port: 1 },
    },
    ['8080', 'a', 'a:', 'a:65536', '::1:80', '[a]:80', 'http://a:80'],
  ],
  [
    types.httpUrl(),
    { 'https://a.example/b': 'https://a.example/b' },
    ['a:80', 'ftp://a', 'https://', 'http:a', 'http://a b'],
  ],
  [
    types.file(),
    { [import.meta.filename]: import.meta.filename },
    [import.meta.dirname, `${import.meta.filename}.none`, ''],
  ],
];

test.each(cases.map((each) => [each[0].allowed, ...each] as const))('%s', (_, type, good, bad) => {
  for (const [text, value] of Object.entries(good)) expect(type.parse(text), text).toEqual(value);
  for (const text of bad) expect(type.parse(text), text).toBeUndefined();
});

test('a number is allowed exactly when it is in range', () => {
  const type = types.number({ min: -5, max: 1000 });
  fc.assert(
    fc.property(
      fc.double(),
      (value) => type.parse(String(value)) === (value >= -5 && value <= 1000 ? value : undefined),
    ),
    { seed: 1, numRuns: 1000 },
  );
});
