const unitNs: Record<string, bigint> = {
  ns: 1n,
  us: 1_000n,
  µs: 1_000n,
  μs: 1_000n,
  ms: 1_000_000n,
  s: 1_000_000_000n,
  m: 60_000_000_000n,
  h: 3_600_000_000_000n,
};

/** Go keeps a duration in a signed 64-bit count of nanoseconds. */
const limitNs = 2n ** 63n;

/** Reads a duration in Go's syntax (`500ms`, `1h30m`, `-1.5s`) as milliseconds. Undefined where Go would refuse it. */
export function parseDuration(text: string): number | undefined {
  const negative = text.startsWith('-');
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;

  const term = /(\d*)(?:\.(\d*))?([^\d.]+)/y;
  let totalNs = 0n;
  do {
    const [, whole = '', fraction = '', unit = ''] = term.exec(unsigned) ?? [];
    const scale = Object.hasOwn(unitNs, unit) ? unitNs[unit] : undefined;
    if (scale === undefined || whole + fraction === '') return undefined;
    totalNs += (BigInt(whole + fraction) * scale) / 10n ** BigInt(fraction.length);
  } while (term.lastIndex < unsigned.length);

  if (totalNs > (negative ? limitNs : limitNs - 1n)) return undefined;
  return Number(`${negative && totalNs > 0n ? '-' : ''}${totalNs}e-6`);
}

/** Writes milliseconds in Go's syntax, leaving out units that are zero: `40s`, `1h30m`, `500ms`, `1.5s`. */
export function formatDuration(ms: number): string {
  if (!Number.isFinite(ms)) return String(ms);
  if (ms < 0) return `-${formatDuration(-ms)}`;
  if (ms === 0) return '0s';
  if (ms < 1000) return `${Number(ms.toFixed(6))}ms`;

  const hours = Math.floor(ms / 3_600_000);
  const minutes = Math.floor((ms % 3_600_000) / 60_000);
  const seconds = ((ms % 60_000) / 1000).toFixed(9).replace(/\.?0+$/, '');
  return `${hours ? `${hours}h` : ''}${minutes ? `${minutes}m` : ''}${seconds === '0' ? '' : `${seconds}s`}`;
}

/** A measured length of time: to a tenth of a second, and from a minute up to the second. */
export function formatSpan(ms: number): string {
  const stepMs = Math.abs(ms) < 60_000 ? 100 : 1_000;
  return formatDuration(Math.round(ms / stepMs) * stepMs);
}

/** Reads a duration that may have days in front, as in `7d` or `1d12h`, for lengths that no Go program reads. */
export function parseDays(text: string): number | undefined {
  const [, days, rest] = /^(\d+(?:\.\d+)?)d(\d.*)?$/.exec(text) ?? [];
  if (days === undefined) return parseDuration(text);
  const restMs = parseDuration(rest ?? '0');
  return restMs === undefined ? undefined : Number(days) * 24 * 3_600_000 + restMs;
}
