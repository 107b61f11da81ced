import { isDoubt, type Report } from './beat.js';
import type { Timings } from './policy.js';

/** The last report of each of an agent's replicas, the newest last. */
export type Replicas = { report: Report; atMs: number }[];

const mostReplicas = 4;

/** How long a replica's report speaks for it. Each beats at least this often. */
export const replicaPatienceMs = (policy: Timings): number => 2 * policy.heartbeatIntervalMs;

const rank = ({ healthy, reason }: Report): number => (healthy ? 2 : isDoubt(reason) ? 0 : 1);

/**
 * One replica's trouble is not its cluster's, so a beat carries the best that any replica has lately reported. Of
 * equals the same one always speaks, so that the reason does not flap.
 */
export function agreeAmong(
  before: Replicas | undefined,
  report: Report,
  atMs: number,
  policy: Timings,
): { report: Report; replicas?: Replicas } {
  const { replica, clusterId } = report;
  if (replica === undefined) return { report };
  const others = (before ?? []).filter(
    (each) => each.report.replica !== replica && Math.abs(atMs - each.atMs) < replicaPatienceMs(policy),
  );
  const replicas = [...others.slice(1 - mostReplicas), { report, atMs }];
  if (report.healthy) return { report, replicas };

  // A replica that cannot reach its API server may not know the id. One with another id is another cluster.
  const [best = report] = replicas
    .map((each) => each.report)
    .filter((each) => clusterId === undefined || (each.clusterId ?? clusterId) === clusterId)
    .sort((a, b) => rank(b) - rank(a) || ((a.replica ?? '') < (b.replica ?? '') ? -1 : 1));
  return { report: { ...best, sentAtMs: report.sentAtMs }, replicas };
}
