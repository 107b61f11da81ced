const units = [
  ['d', 86_400],
  ['h', 3_600],
  ['m', 60],
  ['s', 1],
] as const;

/** A length of time in its two largest units, rounded down: `45s`, `4m10s`, `3h`, `2d5h`. */
export function formatAge(ms: number): string {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  const at = units.findIndex(([, size]) => seconds >= size);
  const [large, small] = at < 0 ? [] : units.slice(at);
  if (!large) return '0s';
  const rest = small ? Math.floor((seconds % large[1]) / small[1]) : 0;
  return `${Math.floor(seconds / large[1])}${large[0]}${small && rest > 0 ? `${rest}${small[0]}` : ''}`;
}

/** `in 4m10s`, or `45s ago`. */
export const formatRelative = (atMs: number, nowMs: number): string =>
  atMs > nowMs ? `in ${formatAge(atMs - nowMs)}` : `${formatAge(nowMs - atMs)} ago`;
