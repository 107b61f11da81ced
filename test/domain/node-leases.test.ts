import { expect, test } from 'vitest';
import { NodeLeases } from '../../domain/nodes/leases.js';
import { type Heard, judgeNodes, parseNodeReport, withReport, worstReport } from '../../domain/nodes/report.js';

const lease = (renewTime: string) => ({ renewTime, leaseDurationSeconds: 40 });
const unbroken = Infinity;

test('nothing is reported until each Lease that was found has been renewed or has run out', () => {
  const leases = new NodeLeases();
  for (const node of ['live', 'dead']) leases.see(node, lease('x'), 0);
  leases.see('live', lease('y'), 10_000);
  leases.see('dead', lease('x'), 20_000);
  expect(leases.suspects(39_999, unbroken)).toEqual([]);
  expect(leases.suspects(40_000, unbroken)).toEqual(['dead']);
  expect(leases.report()).toBeUndefined();
  leases.confirm('dead', lease('x'), 40_000);
  expect(leases.report()).toMatchObject({ total: 2, stale: 1, names: ['dead'] });
  leases.see('dead', lease('a'), 41_000);
  expect(leases.report()).toMatchObject({ stale: 0 });
});

test('silence counts only while the watch hears, and an uncached read can clear a suspect', () => {
  const leases = new NodeLeases();
  leases.see('node', lease('x'), 0);
  expect(leases.suspects(500_000, 39_999)).toEqual([]);
  leases.confirm('node', lease('y'), 500_001);
  expect(leases.report()).toMatchObject({ total: 1, stale: 0 });
});

test('the report on 5,000 stale nodes with the longest names is one that the hub reads', () => {
  const leases = new NodeLeases();
  for (let index = 0; index < 5_000; index++) leases.see(`${index}`.padStart(233, 'n'), lease('x'), 0);
  for (const node of leases.suspects(40_000, unbroken)) leases.confirm(node, lease('x'), 40_000);
  const report = parseNodeReport(Buffer.from(JSON.stringify(leases.report())));
  const finding = judgeNodes({ report, ageMs: 0, hearingForMs: unbroken, clusterSilent: false });
  expect(finding?.message).toMatch(/^5000 node agents have stopped renewing: n.* and 4990 more\.$/);
});

test('a report runs out only while the hub hears, however long it claims to last', () => {
  const report = { version: 1 as const, total: 1, stale: 0, names: [], validForMs: 120_000 };
  const status = (ageMs: number, hearingForMs: number, more: object = {}) =>
    judgeNodes({ report, ageMs, hearingForMs, clusterSilent: false, current: { status: 'True' }, ...more })?.status;
  expect(status(119_999, unbroken)).toBe('True');
  expect(status(120_000, unbroken)).toBe('Unknown');
  expect(status(500_000, 1_000)).toBeUndefined();
  expect(status(3 * 3_600_000, unbroken, { report: { ...report, validForMs: 1e99 } })).toBe('Unknown');
  // After a restart of the hub, which has no report yet.
  expect(status(1_000, unbroken, { report: undefined })).toBeUndefined();
  expect(status(120_000, unbroken, { report: undefined })).toBe('Unknown');
  expect(status(120_000, unbroken, { current: undefined })).toBeUndefined();
});

test('a replica that is late to find a stale Lease does not hide it, and one that has stopped is forgotten', () => {
  let heard: Heard[] = [];
  const staleAfter = (second: number, replica: string | undefined, stale: number) => {
    heard = withReport(heard, { version: 1, total: 3, stale, names: [], validForMs: 120_000, replica }, second * 1000);
    return worstReport(heard)!.stale;
  };
  expect([staleAfter(0, 'a', 1), staleAfter(10, 'b', 0), staleAfter(20, 'a', 1), staleAfter(30, 'b', 0)]).toEqual([
    1, 1, 1, 1,
  ]);
  expect([staleAfter(59, 'b', 0), staleAfter(60, 'b', 0)]).toEqual([1, 0]);
  expect([staleAfter(61, undefined, 2), staleAfter(62, undefined, 0)]).toEqual([2, 0]);
  for (let index = 0; index < 100; index++) staleAfter(63, `crashing-${index}`, 0);
  expect(heard).toHaveLength(4);
});
