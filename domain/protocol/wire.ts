import { z } from 'zod';
import { endings } from '../eviction/incident.js';
import { modes } from '../liveness/policy.js';
import {
  incidentRules,
  lastRevision,
  replies,
  type Standing,
  states,
  verdicts,
  waitReasons,
} from '../liveness/standing.js';
import type { Pulse } from '../relay/pulse.js';

/** Schemas of what the hub stores outside Temporal. A later release may add fields to any of them. */

export const time = z.number().min(0).max(1e14);
const hearing = z.object({ sinceMs: time, sinceSeq: z.number() });
const position = z.object({ epoch: z.number(), seq: z.number(), atMs: time });

const gaps = z.array(hearing.extend({ lengthMs: time }));

export const delay = z.union([time, z.literal('never')]);

const hubFacts = z.object({
  platform: z.string(),
  defaults: z.object({
    heartbeatIntervalMs: time,
    gracePeriodMs: time,
    startupGracePeriodMs: time,
    evictionDelayMs: delay,
    failureThresholdMs: time,
    recoveryThresholdMs: time,
    orphanEvictionDelayMs: delay,
    agentDownDelayMs: delay.optional(),
    mode: z.enum(modes),
    maxHoldMs: time,
    illHealthIsSilence: z.boolean().optional(),
    hasLease: z.boolean().optional(),
    graceInIntervals: z.number().optional(),
  }),
  brakeGroupLabel: z.string(),
  witnessSecretNamespaces: z.array(z.string()).optional(),
  argocdNamespace: z.string().optional(),
  argocdSkip: z.boolean().optional(),
  publishClusterProfiles: z.string().optional(),
  mirrorLeases: z.boolean(),
  manageLifecycle: z.boolean(),
  guard: z.boolean().optional(),
  judgePush: z.boolean().optional(),
  temporalUiUrl: z.string().optional(),
});

export const incidentId = z.string().regex(/^[\w-]{1,64}$/);
const group = z.string().max(128).optional();
const rule = z.enum(incidentRules);
const incident = z.object({
  id: incidentId,
  causes: z.array(z.object({ rule, group, down: z.number(), of: z.number() })).min(1),
  openedMs: time,
  fromMs: time,
  size: z.number(),
  membersOnly: z.boolean().optional(),
  announced: z.boolean().optional(),
  returnedMs: time.optional(),
  approvedFromMs: time.optional(),
});
const incidents = z.object({
  open: z.array(incident),
  closed: z.array(z.object({ id: incidentId, atMs: time, why: z.enum(endings), into: incidentId.optional() })),
  down: z.number(),
});

const pulseSchema: z.ZodType<Pulse> = z.object({
  version: z.literal(1),
  holder: z.string(),
  epoch: z.number(),
  previous: z.object({ atMs: time, hearing, gaps: gaps.optional() }).optional(),
  maxGapMs: z.number(),
  tenure: z.enum(['held', 'ailing', 'released']),
  brakes: z.object({ fleetUntilMs: time.optional(), groups: z.array(z.object({ name: z.string(), untilMs: time })) }),
  incidents: incidents.optional().catch(undefined),
  bridgeSinceMs: time.optional(),
  bridge: z.object({ heardAtMs: time, gaps }).optional(),
  // A hub of another release must still read the rest. Without this part, the check for one mode sees no rival.
  hub: hubFacts.optional().catch(undefined),
});

/** Unknown fields are kept, so that a replica which rewrites a standing takes nothing from a later release's. */
const standingSchema: z.ZodType<Standing> = z.looseObject({
  version: z.literal(1),
  uid: z.string(),
  revision: z.number().int().min(0).max(lastRevision),
  terms: z.string().max(64),
  verdict: z.enum(verdicts),
  reason: z.string().regex(/^[\w,:]{0,128}$/),
  message: z.string().max(1024),
  sinceMs: time,
  beatAtMs: time.optional(),
  change: z.looseObject({ atMs: time, from: z.enum(states) }).optional(),
  watchedSinceMs: time.optional(),
  heard: z.boolean(),
  viaLease: z.boolean().optional(),
  clusterId: z.string().max(256).optional(),
  rebound: z.looseObject({ token: z.string().max(256), atMs: time, lastBeat: position.optional() }).optional(),
  gracePeriodMs: time,
  intervalMs: time.optional(),
  formerGrace: z.looseObject({ periodMs: time, untilMs: time }).optional(),
  restored: z.boolean().optional(),
  downSinceMs: time.optional(),
  incident: z.looseObject({ id: incidentId, rule: rule.catch('share'), group }).optional(),
  reply: z
    .looseObject({ id: z.string().max(64), says: z.enum(replies), detail: z.string().max(256) })
    .optional()
    .catch(undefined),
  aliveBy: z.enum(['direct', 'agent']).optional().catch('direct'),
  aliveUntilMs: time.optional(),
  notReadySinceMs: time.optional(),
  // Each look works this out again, so a reason that is not known here is no cause to lose the rest.
  wait: z.enum(waitReasons).optional().catch(undefined),
  heldSinceMs: time.optional(),
  dataAtRisk: z.string().max(1024).optional().catch(undefined),
  announcedAtMs: time.optional(),
  evictedAtMs: time.optional(),
  allowedBy: z.enum(['approval', 'incidentDelay', 'operator', 'restore']).optional().catch(undefined),
});

/** Reads JSON text, its bytes, or an already parsed value. Undefined when it does not fit the schema. */
export function parseWith<T>(schema: z.ZodType<T>, input: unknown): T | undefined {
  try {
    const value = input instanceof Uint8Array ? new TextDecoder().decode(input) : input;
    return schema.safeParse(typeof value === 'string' ? JSON.parse(value) : value).data;
  } catch {
    return undefined;
  }
}

export const parsePulse = (input: unknown): Pulse | undefined => parseWith(pulseSchema, input);
export const parseStanding = (input: unknown): Standing | undefined => parseWith(standingSchema, input);

/** What came of the last trial of a cluster's witness. Its time is that of the stored message. */
const trialSchema = z.object({
  uid: z.string(),
  id: z.string(),
  says: z.enum(replies),
  detail: z.string(),
  failures: z.number(),
});
export type Trial = z.infer<typeof trialSchema>;
export const parseTrial = (input: unknown): Trial | undefined => parseWith(trialSchema, input);
