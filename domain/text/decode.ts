/** The bytes are not text in an encoding that we read. */
export class NotText extends Error {
  override readonly name = 'NotText';
}

/** A file's text, without its byte order mark: UTF-8, or UTF-16 where the mark says so. */
export function decodeText(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const text = new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8').decode(bytes);
  const badAt = text.search(/[\0\ufffd]/);
  if (badAt === -1) return text;
  const line = text.slice(0, badAt).split('\n').length;
  throw new NotText(`line ${line} is not UTF-8 text. Save the file as UTF-8`);
}
