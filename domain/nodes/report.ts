import { z } from 'zod';
import { isClusterName } from '../protocol/names.js';
import { parseWith } from '../protocol/wire.js';

export const nodeLimits = {
  /** Stale nodes that a report names. The rest are counted. */
  names: 10,
  reportBytes: 8 * 1024,
  shortestValidityMs: 3_000,
  longestValidityMs: 3 * 3_600_000,
  /** An agent reports at least this often. */
  reportPeriodMs: 30_000,
  /** How long a hub that has just started waits for a cluster's first report. */
  firstReportMs: 120_000,
  /** Replicas of one agent whose reports are kept. */
  replicas: 4,
} as const;

const count = z.number().int().min(0).max(1e6);
const reportSchema = z
  .object({
    version: z.literal(1),
    total: count,
    stale: count,
    names: z.array(z.string().refine(isClusterName)).max(nodeLimits.names),
    validForMs: z.number(),
    replica: z.string().optional(),
  })
  .refine(({ total, stale, names }) => names.length <= stale && stale <= total);

/** What an agent says of its cluster's node agents. */
export type NodeReport = z.infer<typeof reportSchema>;

export const parseNodeReport = (body: Uint8Array): NodeReport | undefined =>
  body.length > nodeLimits.reportBytes ? undefined : parseWith(reportSchema, body);

export interface Heard {
  report: NodeReport;
  atMs: number;
}

/** The last report of each replica that still reports, the newest first. */
export function withReport(before: Heard[], report: NodeReport, atMs: number): Heard[] {
  // Time for two reports: one comes every half of a Lease's duration, and is valid for three.
  const patienceMs = Math.min(report.validForMs / 3, 2 * nodeLimits.reportPeriodMs);
  const others = before.filter((each) => each.report.replica !== report.replica && atMs - each.atMs < patienceMs);
  return [{ report, atMs }, ...others].slice(0, nodeLimits.replicas);
}

/** A replica that was deaf is late to find a stale Lease, and none calls one stale unread. So the worst report is right. */
export const worstReport = (heard: Heard[]): NodeReport | undefined =>
  heard.map(({ report }) => report).sort((a, b) => b.stale - a.stale)[0];

export const nodeConditionType = 'NodeAgentsHealthy';

export interface NodeFinding {
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
}

export interface NodeEvidence {
  /** The one that speaks for the agent's replicas. */
  report?: NodeReport;
  /** Of the last report, or without one, how long this replica has waited. */
  ageMs: number;
  hearingForMs: number;
  /** The cluster has itself been called silent, and no report has come for as long. */
  clusterSilent: boolean;
  /** The condition on the object. */
  current?: { status: string };
}

/** What the condition should say. Undefined when it is to be left as it is, or left out. */
export function judgeNodes({
  report,
  ageMs,
  hearingForMs,
  clusterSilent,
  current,
}: NodeEvidence): NodeFinding | undefined {
  const { shortestValidityMs, longestValidityMs, firstReportMs } = nodeLimits;
  const validForMs = Math.min(Math.max(report?.validForMs ?? firstReportMs, shortestValidityMs), longestValidityMs);
  if (clusterSilent || Math.min(ageMs, hearingForMs) >= validForMs) {
    const message = "The cluster's agent has stopped reporting on node agents.";
    // One that was removed after the reports stopped is not put back.
    return current && { status: 'Unknown', reason: 'NodeAgentReportsStopped', message };
  }
  // After a deaf spell an old report is not held against the cluster, but neither does it speak for it again.
  return report && ageMs < validForMs ? reported(report) : undefined;
}

function reported({ total, stale, names }: NodeReport): NodeFinding {
  if (total === 0) return { status: 'Unknown', reason: 'NoNodeAgents', message: 'No node agent has a Lease.' };
  // The total is left out, or every node that an autoscaler adds would cost a write.
  if (stale === 0)
    return { status: 'True', reason: 'NodeAgentsRenewing', message: 'Every node agent is renewing its Lease.' };
  const who = stale === 1 ? '1 node agent has' : `${stale} node agents have`;
  const more = stale > names.length ? ` and ${stale - names.length} more` : '';
  const list = names.length > 0 ? `: ${names.join(', ')}${more}` : '';
  return { status: 'False', reason: 'NodeAgentsStale', message: `${who} stopped renewing${list}.` };
}
