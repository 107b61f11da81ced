import { z } from 'zod';
import { modes } from '../liveness/policy.js';
import { type Standing, states, verdicts, waitReasons } from '../liveness/standing.js';
import type { Pulse } from '../relay/pulse.js';

/** Schemas of what the hub stores outside Temporal. A later release may add fields to any of them. */

const time = z.number().min(0).max(1e14);
const hearing = z.object({ sinceMs: time, sinceSeq: z.number() });
const position = z.object({ epoch: z.number(), seq: z.number(), atMs: time });

const delay = z.union([time, z.literal('never')]);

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
    mode: z.enum(modes),
    maxHoldMs: time,
    illHealthIsSilence: z.boolean().optional(),
    hasLease: z.boolean().optional(),
    graceInIntervals: z.number().optional(),
  }),
  brakeGroupLabel: z.string(),
  mirrorLeases: z.boolean(),
  manageLifecycle: z.boolean(),
  temporalUiUrl: z.string().optional(),
});

const pulseSchema: z.ZodType<Pulse> = z.object({
  version: z.literal(1),
  holder: z.string(),
  epoch: z.number(),
  previous: z.object({ atMs: time, hearing }).optional(),
  maxGapMs: z.number(),
  tenure: z.enum(['held', 'ailing', 'released']),
  brakes: z.object({ fleetUntilMs: time.optional(), groups: z.array(z.object({ name: z.string(), untilMs: time })) }),
  bridgeSinceMs: time.optional(),
  // Only commands read this, so a hub of another release must never be put off by it.
  hub: hubFacts.optional().catch(undefined),
});

/** Unknown fields are kept, so that a replica which rewrites a standing takes nothing from a later release's. */
const standingSchema: z.ZodType<Standing> = z.looseObject({
  version: z.literal(1),
  uid: z.string(),
  revision: z.number().int().min(0).max(1e12),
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
  formerGrace: z.looseObject({ periodMs: time, untilMs: time }).optional(),
  notReadySinceMs: time.optional(),
  // Each look works this out again, so a reason that is not known here is no cause to lose the rest.
  wait: z.enum(waitReasons).optional().catch(undefined),
  heldSinceMs: time.optional(),
  announcedAtMs: time.optional(),
  evictedAtMs: time.optional(),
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
