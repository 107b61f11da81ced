/** Controls, line separators, bidi overrides and lone surrogates: whatever could make text act as something else. */
const unsafe = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\s]+/gu;

/** Free text as one plain line of at most `maxBytes` of UTF-8. */
export function cleanText(text: string, maxBytes: number): string {
  // Ids and versions, which come with every beat, are this plain.
  if (text.length <= maxBytes && /^[!-~]*$/.test(text)) return text;
  const line = text.replace(unsafe, ' ').trim();
  let bytes = 0;
  let kept = 0;
  for (const character of line) {
    const code = character.codePointAt(0) ?? 0;
    bytes += code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    if (bytes > maxBytes) return `${line.slice(0, kept)}…`;
    if (bytes <= maxBytes - 3) kept += character.length;
  }
  return line;
}

/** Free text as a condition's reason: "disk full" becomes DiskFull. Undefined when nothing usable is left. */
export function cleanReason(text: string, maxLength: number): string | undefined {
  if (text.length <= maxLength && /^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$/.test(text)) return text;
  const words = text.split(/[^A-Za-z0-9]+/).map((word) => word.charAt(0).toUpperCase() + word.slice(1));
  return words.join('').replace(/^\d+/, '').slice(0, maxLength) || undefined;
}

/** Free text as a Markdown code span, in which nothing is a link, an image or a tag. */
export const codeSpan = (text: string): string => `\`${text.replace(/[`\r\n]/g, "'")}\``;

const rfc3339 = /^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)$/;

export function parseTime(text: string): number | undefined {
  const ms = rfc3339.test(text) ? Date.parse(text.toUpperCase().replace(' ', 'T')) : NaN;
  if (Number.isNaN(ms)) return undefined;
  // Date.parse takes the 30th of February for a day in March.
  const day = Number(text.slice(8, 10));
  return day <= 28 || new Date(text.slice(0, 10)).getUTCDate() === day ? ms : undefined;
}

/** RFC 3339 to the second, as Kubernetes writes it. */
export function formatTime(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** A stable, well-spread 53-bit hash. Not for security. */
export function hash(text: string): number {
  // Inside a workflow, each mention of a global is slow.
  const { imul } = Math;
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let index = 0; index < text.length; index++) {
    low = imul(low ^ text.charCodeAt(index), 0x01000193);
    high = imul(high ^ (high >>> 15) ^ low, 0x85ebca6b);
  }
  high = imul(high ^ (high >>> 13), 0xc2b2ae35);
  return ((high ^ (high >>> 16)) >>> 11) * 2 ** 32 + (low >>> 0);
}

/** The hash as a number in [0, 1). */
export const hashFraction = (text: string): number => hash(text) / 2 ** 53;

/** JSON with sorted keys and no undefined values, so that equal data gives equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    inner !== null && typeof inner === 'object' && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}
