import { type NodeReport, nodeLimits } from './report.js';

export const nodeLeaseNamespace = 'kube-system';
export const nodeLeasePrefix = 'gardener-node-agent-';

const usualDurationMs = 40_000;
const longestDurationMs = 3_600_000;

export interface NodeLease {
  renewTime?: string;
  leaseDurationSeconds?: number;
}

interface SeenLease {
  renewTime?: string;
  durationMs: number;
  changedAtMs: number;
  /** `unsure`: it was there when the watch began, and may have been stale for any length of time. */
  state: 'unsure' | 'live' | 'stale';
}

/** Which node agents have stopped renewing, by the times at which their renewals were seen, never by `renewTime`. */
export class NodeLeases {
  private readonly byNode = new Map<string, SeenLease>();
  private reported = false;

  see(node: string, { renewTime, leaseDurationSeconds }: NodeLease, clockMs: number): void {
    const durationMs = Math.min((leaseDurationSeconds ?? usualDurationMs / 1000) * 1000, longestDurationMs);
    const before = this.byNode.get(node);
    if (before && before.renewTime === renewTime) before.durationMs = durationMs;
    else {
      const state = before || this.reported ? 'live' : 'unsure';
      this.byNode.set(node, { renewTime, durationMs, changedAtMs: clockMs, state });
    }
  }

  remove(node: string): void {
    this.byNode.delete(node);
  }

  /** The shortest and the longest Lease. */
  durations(): { shortestMs: number; longestMs: number } {
    const all = [...new Set([...this.byNode.values()].map(({ durationMs }) => durationMs))];
    if (all.length === 0) all.push(usualDurationMs);
    return { shortestMs: Math.min(...all), longestMs: Math.max(...all) };
  }

  /** The nodes that would be called stale now for the first time. Silence counts only while the watch hears. */
  suspects(clockMs: number, hearingForMs: number): string[] {
    const expired = ({ state, changedAtMs, durationMs }: SeenLease): boolean =>
      state !== 'stale' && Math.min(clockMs - changedAtMs, hearingForMs) >= durationMs;
    return [...this.byNode].filter(([, seen]) => expired(seen)).map(([node]) => node);
  }

  /** Takes in an uncached read of a suspect's Lease. It stays stale, through any deaf spell, until it is renewed. */
  confirm(node: string, lease: NodeLease | undefined, clockMs: number): void {
    const seen = this.byNode.get(node);
    if (!seen || clockMs - seen.changedAtMs < seen.durationMs) return;
    if (!lease) this.remove(node);
    else if (lease.renewTime === seen.renewTime) seen.state = 'stale';
    else this.see(node, lease, clockMs);
  }

  /** Undefined until every Lease has been renewed or has run out, so that a restart never passes for a recovery. */
  report(): NodeReport | undefined {
    const all = [...this.byNode];
    if (all.some(([, { state }]) => state === 'unsure')) return undefined;
    this.reported = true;
    const stale = all.filter(([, { state }]) => state === 'stale').map(([node]) => node);
    return {
      version: 1,
      total: all.length,
      stale: stale.length,
      names: stale.sort().slice(0, nodeLimits.names),
      // Long enough for this agent to restart and be sure of every Lease again.
      validForMs: 3 * this.durations().longestMs,
    };
  }
}
