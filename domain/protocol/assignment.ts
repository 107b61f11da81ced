import { z } from 'zod';
import type { Cluster } from '../liveness/policy.js';
import type { Standing } from '../liveness/standing.js';
import { parseWith } from './wire.js';

const askSchema = z.object({
  clusterId: z.string().nullish(),
  /** The agent has stopped beating already, so the hub may answer from its cache, and check that only now and then. */
  stopped: z.boolean().nullish(),
});

const assignmentSchema = z.object({
  version: z.literal(1),
  status: z.enum(['accepted', 'not-accepted', 'unknown', 'conflict']),
  intervalMs: z.number().min(100).optional(),
  gracePeriodMs: z.number().min(300).optional(),
});

/** An agent's request for its assignment. An empty body will do. */
export type Ask = z.infer<typeof askSchema>;
export type Assignment = z.infer<typeof assignmentSchema>;

export const parseAsk = (body: Uint8Array): Ask => parseWith(askSchema, body) ?? {};
export const parseAssignment = (body: Uint8Array): Assignment | undefined => parseWith(assignmentSchema, body);

export function assign(cluster: Cluster | undefined, standing: Standing | undefined, clusterId?: string): Assignment {
  if (!cluster) return { version: 1, status: 'unknown' };
  const { heartbeatIntervalMs: intervalMs, gracePeriodMs } = cluster.policy;
  const boundId =
    cluster.rebind === undefined || cluster.rebind === standing?.rebound?.token ? standing?.clusterId : undefined;
  const conflict = clusterId !== undefined && boundId !== undefined && clusterId !== boundId;
  return {
    version: 1,
    status: !cluster.accepted ? 'not-accepted' : conflict ? 'conflict' : 'accepted',
    intervalMs,
    gracePeriodMs,
  };
}

/** A refused agent beats on: its beats are what keeps the name from being evicted while the clash lasts. */
export const shouldBeat = ({ status }: Assignment): boolean => status === 'accepted' || status === 'conflict';
