const timeKeys: Record<string, string> = {
  atMs: 'time',
  nowMs: 'time',
  sinceMs: 'since',
  fromMs: 'from',
  untilMs: 'until',
  sentAtMs: 'sentAt',
  firstSeenMs: 'firstSeen',
  permitUntilMs: 'permitUntil',
  verdictMs: 'verdictTime',
  outageMs: 'outage',
};

/** For `-o json`: points in time become RFC 3339, and lengths of time stay in milliseconds. */
export function withReadableTimes(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withReadableTimes);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]: [string, unknown]) =>
      Object.hasOwn(timeKeys, key) && typeof inner === 'number'
        ? [timeKeys[key] ?? key, new Date(inner).toISOString()]
        : [key, withReadableTimes(inner)],
    ),
  );
}
