import { z } from 'zod';
import { limits } from '../domain/protocol/limits.js';
import { isClusterName } from '../domain/protocol/names.js';
import { cleanText } from '../domain/text/text.js';
import type { Impact } from '../reports/impact.js';
import type { KnownHub, Report } from '../reports/status/report.js';
import type { ApprovalPlan, ClosedIncident, Done, EvictionPlan, PastView, WhatIfView } from './api.js';

export const clusterName = z.string().refine(isClusterName, "is no cluster's name");
const reason = z
  .string()
  .transform((text) => cleanText(text, limits.operatorReasonBytes))
  .refine((text) => text !== '', 'is empty: say why, for whoever looks next');
const confirmed = { reason, shown: z.record(z.string(), z.number()), confirm: z.string() };

export const actionSchema = z.discriminatedUnion('action', [
  z.object({ action: z.enum(['pause', 'resume']), reason }),
  z.object({ action: z.literal('hold'), cluster: clusterName, for: z.string(), reason }),
  z.object({ action: z.literal('release'), cluster: clusterName, reason }),
  z
    .object({ action: z.literal('approve'), incident: z.string(), ...confirmed })
    .refine(({ confirm }) => confirm === 'approve', { path: ['confirm'], error: 'must be the word approve' }),
  z
    .object({ action: z.literal('evict'), cluster: clusterName, ...confirmed })
    .refine(({ confirm, cluster }) => confirm === cluster, { path: ['confirm'], error: "must be the cluster's name" }),
]);
export type Action = z.infer<typeof actionSchema>;

/** All that the console reads and does. The commands supply it, so that the two cannot differ. */
export interface Backend {
  apiServer: string;
  readFleet(): Promise<Report>;
  workflowUrl(hub: KnownHub, workflowId: string): string | undefined;
  readPast(cluster: string): Promise<PastView>;
  /** Each setting is `name=value`, as for `--what-if`. */
  whatIf(cluster: string, settings: string[]): Promise<WhatIfView>;
  readImpact(hub: KnownHub, cluster: string): Promise<Impact>;
  readClosedIncidents(): Promise<ClosedIncident[]>;
  planApproval(incident: string, selector: string | undefined): Promise<ApprovalPlan>;
  planEviction(cluster: string): Promise<EvictionPlan>;
  act(action: Action): Promise<Done>;
}
