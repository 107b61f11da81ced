import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { nextBeat, parseReport } from '../../domain/liveness/beat.js';
import { limits } from '../../domain/protocol/limits.js';
import { at, beatAt, seeded, defaults } from './fixtures.js';

const read = (body: string | Buffer) => parseReport(Buffer.from(body));
const body = '{"healthy":false,"reason":"DiskFull","message":"é"}';

describe("a beat's body", () => {
  it.each([
    '',
    '{}',
    ' \r\n\t',
    '\uFEFF',
    'null',
    '{"healthy":null,"reason":null,"message":null,"clusterId":null,"agentVersion":null,"sentAt":null}',
    '{"future":{"healthy":false},"__proto__":{"healthy":false}}',
    '{"sentAt":"yesterday","message":7,"reason":[],"agentVersion":1.2,"clusterId":""}',
    '{"sentAt":"2030-02-30T00:00:00Z"}',
  ])('%j is healthy and says nothing else', (text) => {
    expect(read(text)).toEqual({ healthy: true });
  });

  it.each([
    ['a BOM', Buffer.from(`\uFEFF${body}`)],
    ['whitespace', Buffer.from(`\r\n ${body}\r\n`)],
    ['UTF-16', Buffer.from(`\uFEFF${body}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\uFEFF${body}`, 'utf16le').swap16()],
  ])('reads the same with %s', (_, bytes) => {
    expect(read(bytes)).toEqual({ healthy: false, reason: 'DiskFull', message: 'é' });
  });

  it.each([
    ['ok', 'is not JSON'],
    ['{"healthy":', 'is not JSON'],
    ['[]', 'is not a JSON object'],
    ['false', 'is not a JSON object'],
    ['{"healthy":"false"}', '"healthy"'],
    ['{"healthy":0}', '"healthy"'],
    ['{"clusterId":7}', '"clusterId"'],
  ])('%j is malformed, and the message says why', (text, why) => {
    expect(read(text)).toEqual({ healthy: false, reason: 'MalformedHeartbeat', message: expect.stringContaining(why) });
  });

  it('is read up to the size limit, however deep', () => {
    expect(read('{}'.padEnd(limits.beatBytes)).healthy).toBe(true);
    expect(read('{}'.padEnd(limits.beatBytes + 1)).message).toContain('over');
    expect(read('['.repeat(30_000) + ']'.repeat(30_000)).reason).toBe('MalformedHeartbeat');
  });

  it('never throws, and always gives text that Kubernetes and a terminal can take', () => {
    const text = fc.oneof(fc.string({ unit: 'binary', maxLength: 700, size: 'max' }), fc.jsonValue({ maxDepth: 1 }));
    const fields = fc.record({ reason: text, message: text, clusterId: text, agentVersion: text, sentAt: text });
    const bodies = fc.oneof(
      fc.uint8Array(),
      fields.map((value) => Buffer.from(JSON.stringify(value))),
    );
    fc.assert(
      fc.property(bodies, (bytes) => {
        const { reason = 'None', message = '', clusterId = '', agentVersion = '' } = parseReport(bytes);
        expect(reason).toMatch(/^[A-Za-z]([A-Za-z0-9_,:]{0,126}[A-Za-z0-9_])?$/);
        expect(Buffer.byteLength(message)).toBeLessThanOrEqual(limits.messageBytes);
        expect(message + clusterId + agentVersion).not.toMatch(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/u);
      }),
      { ...seeded, numRuns: 150 },
    );
  });
});

describe('a run of beats', () => {
  it.each([
    ['goes on with the same health', beatAt(39), 0],
    ['ends with other health', beatAt(10, { healthy: false }), 10],
    ['ends with another id', beatAt(10, { clusterId: 'other' }), 10],
    ['ends with a silence of G', beatAt(40), 40],
    ["ends when the store's clock steps back", beatAt(-5), -5],
  ])('%s', (_, beat, since) => {
    expect(nextBeat(beatAt(0), beat, 'own', 40_000, defaults).sinceMs).toBe(at(since));
  });
});
