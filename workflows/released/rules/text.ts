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

/** JSON with sorted keys and no undefined values, so that equal data gives equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    inner !== null && typeof inner === 'object' && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}
