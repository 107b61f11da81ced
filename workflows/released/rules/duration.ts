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
