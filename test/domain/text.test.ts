import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canonical, cleanReason, cleanText, formatTime, parseTime } from '../../domain/text/text.js';
import { seeded } from './fixtures.js';

describe('free text', () => {
  it.each([
    ['two\r\nlines\u2028here\0', 'two lines here'],
    ['\u001b[31mred', '[31mred'],
    ['a\u202Eb\uD800c', 'a b c'],
    ['é漢😀 <b>', 'é漢😀 <b>'],
  ])('%j becomes %j', (text, clean) => {
    expect(cleanText(text, 100)).toBe(clean);
  });

  it('is cut between characters, fits, and is not changed by a second cleaning', () => {
    expect([cleanText('😀😀', 8), cleanText('😀😀a', 8)]).toEqual(['😀😀', '😀…']);
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), fc.integer({ min: 3, max: 30 }), (text, maxBytes) => {
        const clean = cleanText(text, maxBytes);
        expect(Buffer.byteLength(clean)).toBeLessThanOrEqual(maxBytes);
        expect(cleanText(Buffer.from(clean).toString(), maxBytes)).toBe(clean);
      }),
      seeded,
    );
  });

  it.each([
    ['Disk_Full:2', 'Disk_Full:2'],
    ['disk full!', 'DiskFull'],
    ['503 from etcd', 'FromEtcd'],
    ['漢字', undefined],
    ['x'.repeat(30), `X${'x'.repeat(19)}`],
  ])('%j is the reason %j', (text, reason) => {
    expect(cleanReason(text, 20)).toBe(reason);
  });
});

describe('a time', () => {
  it.each(['2032-02-29T12:00:00Z', '2032-02-29t12:00:00.123456789z', '2032-03-01 01:30:00+13:30'])(
    '%s is read',
    (text) => {
      expect(formatTime(parseTime(text)!)).toBe('2032-02-29T12:00:00Z');
    },
  );

  it.each([
    '2030-01-01',
    '2030-01-01T00:00:00',
    '2030-13-01T00:00:00Z',
    '2030-02-29T00:00:00Z',
    '2030-04-31T00:00:00Z',
  ])('%s is refused', (text) => expect(parseTime(text)).toBeUndefined());
});

it('gives equal data equal canonical text', () => {
  expect(canonical({ b: [{ d: 1, c: 2 }], a: null, e: undefined })).toBe('{"a":null,"b":[{"c":2,"d":1}]}');
});
