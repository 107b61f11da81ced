import type { Journal, JournalRecord } from '../../../domain/journal/records.js';

export const oddGroup = '=<img src=x>, "y"';

/** Thirty clusters in observe mode for a little over a week, with some of everything that a report tells of. */
export function busyWeek(nowMs: number): Journal {
  const ago = (hours: number, seconds = 0) => nowMs - hours * 3_600_000 + seconds * 1000;
  const records: JournalRecord[] = [];
  const about = (index: number) => ({
    cluster: `edge-${index}`,
    group: index === 29 ? oddGroup : ['ap', 'eu', 'us'][index % 3],
    settings: { gracePeriodMs: 40_000, evictionDelayMs: 300_000, mode: 'observe' } as const,
  });
  const ready = (index: number, atMs: number) =>
    records.push({ kind: 'verdict', ...about(index), verdict: 'ready', atMs });
  const stock = (index: number, atMs: number, status: 'True' | 'Unknown') =>
    records.push({ kind: 'stock', cluster: `edge-${index}`, atMs, status, lastBeatMs: atMs - 6_000 });
  function outage(index: number, hours: number, seconds = Infinity) {
    const cluster = `edge-${index}`;
    const beganMs = ago(hours);
    records.push({
      kind: 'verdict',
      ...about(index),
      verdict: 'silent',
      reason: 'HeartbeatStopped',
      beganMs,
      atMs: ago(hours, 40),
    });
    stock(index, ago(hours, 50), 'Unknown');
    if (seconds > 340 && !incident.includes(index))
      records.push({ kind: 'eviction', cluster, atMs: ago(hours, 340), announced: true });
    if (incident.includes(index)) records.push({ kind: 'outage', cluster, atMs: ago(hours, 40), incident: 'i-1' });
    if (seconds === Infinity) return;
    ready(index, ago(hours, seconds));
    stock(index, ago(hours, seconds), 'True');
  }
  const incident = [4, 7, 10, 13, 16, 19];

  records.push(
    { kind: 'hearing', source: 'nats', fromMs: ago(200), atMs: ago(100) },
    { kind: 'hearing', source: 'nats', fromMs: ago(97), atMs: ago(-1) },
  );
  for (let index = 0; index < 30; index++) {
    ready(index, ago(200));
    stock(index, ago(200), 'True');
  }
  outage(1, 150, 600);
  for (let index = 0; index < 20; index++) outage(3, 90 - 3 * index, 55 + index);
  for (let index = 15; index < 29; index++) {
    stock(index, ago(97, 1), 'Unknown');
    stock(index, ago(97, 25), 'True');
  }
  for (const index of incident) outage(index, 40, 200 + index);
  outage(2, 9);
  records.push(
    { kind: 'incident', id: 'i-1', atMs: ago(40, 40), open: true, why: 'Group eu: 6 of 10 clusters went down' },
    { kind: 'incident', id: 'i-1', atMs: ago(40, 220), open: false, why: 'no cluster is left in it' },
    { kind: 'hold', cluster: 'edge-3', atMs: ago(30), untilMs: ago(28), reason: '<b>new</b> switch' },
    { kind: 'pause', atMs: ago(20), paused: true, reason: 'hub upgrade' },
    { kind: 'pause', atMs: ago(19), paused: false },
  );
  return { nowMs, records, unreadable: 0 };
}
