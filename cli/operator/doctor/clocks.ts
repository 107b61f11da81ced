import type { Expiry } from '../../../clients/expiry.js';
import { formatTime } from '../../../domain/text/text.js';
import type { Fleet } from '../../../reports/status/fleet.js';
import { formatAge, formatRelative } from '../../../domain/text/age.js';
import { failed, type Finding, ok, warning } from './finding.js';

/** The API server tells only whole seconds. */
const toleranceMs = 5_000;
const agentToleranceMs = 30_000;
const expiryNoticeMs = 7 * 24 * 3_600_000;

/** How far a server's clock is ahead of this machine's: at least, and at most. */
export interface Offset {
  server: string;
  leastMs: number;
  mostMs: number;
}

export async function measureOffset(server: string, readTimeMs: () => Promise<number>): Promise<Offset> {
  const askedAtMs = Date.now();
  const timeMs = await readTimeMs();
  return { server, leastMs: timeMs - Date.now(), mostMs: timeMs - askedAtMs };
}

const describeSkew = (ms: number): string => `${formatAge(Math.abs(ms))} ${ms > 0 ? 'ahead' : 'behind'}`;

/** A slow answer widens an offset's bounds, so it is never taken for skew. */
export function checkClocks(servers: Offset[]): Finding[] {
  const clocks = [...servers, { server: 'this machine', leastMs: 0, mostMs: 0 }];
  const skews = clocks.flatMap((a) =>
    clocks
      .filter((b) => a.leastMs - b.mostMs > toleranceMs)
      .map((b) => `${a.server} is ${describeSkew(a.leastMs - b.mostMs)} of ${b.server}`),
  );
  if (skews.length === 0)
    return [
      ok(
        `${servers.map(({ server }) => server).join(', ')} and this machine agree to within ${formatAge(toleranceMs)}`,
      ),
    ];
  const fix =
    "Synchronise them with NTP. No verdict compares two clocks, but a hold ends by NATS's, and times that you read will mislead.";
  return [warning('clocks differ', fix, skews)];
}

/** From `sentAt` in the last beats. rollcall ignores agents' clocks, but Open Cluster Management's hub does not. */
export function checkAgentClocks({ listed }: Fleet): Finding[] {
  const skews = listed.flatMap(({ cluster, beat }) => {
    const skewMs = beat?.sentAtMs === undefined ? 0 : beat.sentAtMs - beat.atMs;
    return Math.abs(skewMs) > agentToleranceMs ? [`${cluster.name} is ${describeSkew(skewMs)}`] : [];
  });
  const fix =
    "Synchronise them with NTP. rollcall's verdicts ignore an agent's clock, but a stock controller's may not.";
  return skews.length > 0 ? [warning("some agents' clocks differ from NATS's", fix, skews)] : [];
}

export function checkExpiries(expiries: Expiry[], nowMs: number): Finding[] {
  if (expiries.length === 0) return [ok('no NATS or Temporal credential given here has an expiry date')];
  const fix = 'Issue a new one and replace the file. A running hub or agent picks it up.';
  return expiries.map(({ what, expiresAtMs }) => {
    const when = `${formatRelative(expiresAtMs, nowMs)}, at ${formatTime(expiresAtMs)}`;
    if (expiresAtMs <= nowMs) return failed(`the ${what} expired ${when}`, fix);
    const message = `the ${what} expires ${when}`;
    return expiresAtMs - nowMs < expiryNoticeMs ? warning(message, fix) : ok(message);
  });
}
