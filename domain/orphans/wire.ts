import { z } from 'zod';
import { isClusterName } from '../protocol/names.js';
import { type Wait, waits } from '../text/orphan-waits.js';
import type { Census } from './census.js';
import type { Release } from './gate.js';
import { orphanLimits } from './names.js';
import type { Listing, Pending } from './pending.js';
import { whys } from './records.js';

const version = z.literal(1);
const time = z.number().min(-1e14).max(1e14);
const age = z.number().min(0).max(1e13);
const count = z.number().int().min(0);
const name = z.string().refine(isClusterName);
const token = z.string().regex(/^[\w-]{1,128}$/);
const start = { sinceMs: time, foundMs: time };

/** What an agent publishes when its inventory changes. The hub then asks for it, a page at a time. */
export const noticeSchema = z.object({
  version,
  digest: token,
  /** In a notice that only repeats the last: the inventory's `contents`. */
  unchanged: token.optional(),
});

const target = z.object({ name, uid: token, work: name });
const targets = <T extends z.ZodType>(each: T): z.ZodArray<T> => z.array(each).max(orphanLimits.batch);

/** Every replica of an agent gets every command. One that names a replica is for that one alone. */
const addressed = { version, replica: token.optional() };

export const commandSchema = z.discriminatedUnion('op', [
  // With `works`, the records of those alone, read uncached. An agent that does not know the field sends all.
  z.object({ ...addressed, op: z.literal('inventory'), after: z.string().optional(), works: targets(name).optional() }),
  z.object({ ...addressed, op: z.literal('ticket') }),
  z.object({ ...addressed, op: z.literal('mark'), targets: targets(target.extend({ ageMs: age })) }),
  z.object({ ...addressed, op: z.literal('clear'), targets: targets(target) }),
  z.object({ ...addressed, op: z.literal('delete'), targets: targets(target), ticket: token, hubHash: token }),
]);
export type Command = z.infer<typeof commandSchema>;
export type Target = z.infer<typeof target>;

const record = target.extend({
  createdMs: time.optional(),
  unowned: z.boolean().optional(),
  mark: z.object({ by: z.enum(['rollcall', 'other']), ageMs: age }).optional(),
});
export const pageSchema = z.object({
  replica: token.optional(),
  hubHash: token,
  /** Of the records and of the replica's session, which is new after each outage. */
  digest: token,
  /** A digest of the records alone, on which replicas agree. */
  contents: token.optional(),
  records: z.array(record),
  more: z.boolean(),
});
export const ticketSchema = z.object({ ticket: token });
/** `gone`: no record has that name and UID, or it is being deleted. */
export const outcomesSchema = z.object({
  outcomes: z.array(
    z.object({ uid: token, outcome: z.enum(['done', 'gone', 'refused', 'failed']), why: z.string().optional() }),
  ),
});
export const refusalSchema = z.object({ error: z.string() });
export type Page = z.infer<typeof pageSchema>;
export type Outcome = z.infer<typeof outcomesSchema>['outcomes'][number];

export const censusSchema: z.ZodType<Census> = z.object({
  version,
  atMs: time,
  affected: count,
  doubtful: count,
  counted: count,
  brakedUntilMs: time.optional(),
  unsure: z.boolean(),
});

export const releaseSchema: z.ZodType<Release> = z.object({ version, uid: z.string(), throughMs: time });

export const pendingSchema: z.ZodType<Pending> = z.object({
  version,
  uid: z.string(),
  count,
  unowned: count,
  delayMs: z.union([age, z.literal('never')]),
  starts: z.array(z.object(start)),
  heldSinceMs: time.optional(),
  servedAtMs: time.optional(),
  serving: z.boolean().optional(),
  wait: z.enum(Object.keys(waits) as Wait[]).optional(),
  problem: z.string().optional(),
});

export const listingSchema: z.ZodType<Listing> = z.object({
  version,
  groups: z.array(z.object({ ...start, why: z.enum(whys), prefix: z.string(), names: z.array(z.string()) })),
  unowned: z.array(z.string()),
});
