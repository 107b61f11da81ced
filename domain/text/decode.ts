import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** The bytes are not text in an encoding that we read. */
class NotText extends Error {
  override readonly name = 'NotText';
}

/** A file's text, without its byte order mark: UTF-8, or UTF-16 where the mark says so. */
export function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes);
  const badAt = text.search(/[\0\ufffd]/);
  if (badAt === -1) return text;
  const line = text.slice(0, badAt).split('\n').length;
  throw new NotText(`line ${line} is not UTF-8 text. Save the file as UTF-8`);
}
