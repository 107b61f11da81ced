import { z } from 'zod';
import { conditionStatuses } from '../leases/disagreement.js';
import { modes } from '../liveness/policy.js';
import { verdicts } from '../liveness/standing.js';
import { limits } from '../protocol/limits.js';
import { isClusterName } from '../protocol/names.js';
import { delay, incidentId, parseWith, time } from '../protocol/wire.js';
import { cleanText } from '../text/text.js';

/**
 * The journal's format. Each record says how one thing stands from `atMs` on, in store time, so one that is written
 * twice changes nothing. A later release may add fields and kinds.
 */

export const journalStream = 'ROLLCALL_JOURNAL';
const root = 'rollcall.v1.journal';

export const journalSubjects = {
  all: `${root}.>`,
  fleet: `${root}.fleet.>`,
  disagreed: `${root}.cluster.disagreed.>`,
  incidents: `${root}.fleet.incident.*`,
  cluster: (name: string): string => `${root}.cluster.*.${name}`,
};

export const journalLimits = {
  /** The oldest records go first. It takes a quarter at most of an account's storage. */
  bytes: 256 * 1024 * 1024,
  /** Records that wait in a hub's memory while the stream takes none. */
  queued: 50_000,
  /** How often a hub that goes on hearing says so. */
  hearingEveryMs: 300_000,
} as const;

const text = z.string().transform((value) => cleanText(value, limits.messageBytes));
const ofCluster = { atMs: time, cluster: z.string().refine(isClusterName) };

const recordSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('verdict'),
    ...ofCluster,
    verdict: z.enum([...verdicts, 'deleted']),
    reason: text.optional(),
    message: text.optional(),
    /** When what the verdict tells of began: the last beat before a silence, or the first of good or ill health. */
    beganMs: time.optional(),
    group: text.optional(),
    /** It is heard through its Lease, so the hub is deaf to it while the Lease bridge is. */
    viaLease: z.boolean().optional(),
    settings: z.object({ gracePeriodMs: time, evictionDelayMs: delay, mode: z.enum(modes) }).optional(),
  }),
  z.object({ kind: z.literal('eviction'), ...ofCluster, announced: z.boolean(), allowedBy: text.optional() }),
  /** What is known of an outage under way. With none of its fields, there is nothing to say any more. */
  z.object({
    kind: z.literal('outage'),
    ...ofCluster,
    wait: text.optional(),
    diagnosis: text.optional(),
    incident: text.optional(),
  }),
  /** The platform's condition, as its own controller or agent wrote it. */
  z.object({
    kind: z.literal('stock'),
    ...ofCluster,
    status: z.enum(conditionStatuses),
    reason: text.optional(),
    lastBeatMs: time.optional(),
  }),
  /** The stock controller took back a verdict during which rollcall had the cluster Ready. `status` reads only these. */
  z.object({ kind: z.literal('disagreed'), ...ofCluster }),
  /** Without `untilMs`, a release. */
  z.object({ kind: z.literal('hold'), ...ofCluster, untilMs: time.optional(), reason: text.optional() }),
  z.object({ kind: z.literal('rebind'), ...ofCluster, token: text }),
  z.object({
    kind: z.literal('approval'),
    ...ofCluster,
    action: z.enum(['approve', 'evict']),
    outageMs: time,
    reason: text.optional(),
  }),
  /** The reasons that an operator gave in the console. The hub's own records say whether the hold or the pause ended. */
  z.object({ kind: z.literal('release'), ...ofCluster, reason: text }),
  z.object({ kind: z.literal('resume'), atMs: time, reason: text }),
  z.object({ kind: z.literal('pause'), atMs: time, paused: z.boolean(), reason: text.optional() }),
  z.object({
    kind: z.literal('incident'),
    atMs: time,
    id: incidentId,
    /** Why it opened, or why it closed. */
    why: text,
    open: z.boolean(),
  }),
  /** The hub heard, and kept this journal, from `fromMs` to `atMs`. All other time is unknown. */
  z.object({ kind: z.literal('hearing'), atMs: time, fromMs: time, source: z.enum(['nats', 'lease']) }),
]);

export type JournalRecord = z.infer<typeof recordSchema>;
export type RecordOf<Kind extends JournalRecord['kind']> = Extract<JournalRecord, { kind: Kind }>;
export type ClusterRecord = Extract<JournalRecord, { cluster: string }>;

/** Undefined for what this release cannot read. */
export const parseRecord = (input: unknown): JournalRecord | undefined => parseWith(recordSchema, input);

/** One subject for each thing that records tell of, so that its last message is how that stands now. */
export function subjectOf(record: JournalRecord): string {
  if ('cluster' in record) return `${root}.cluster.${record.kind}.${record.cluster}`;
  const which = record.kind === 'incident' ? `.${record.id}` : record.kind === 'hearing' ? `.${record.source}` : '';
  return `${root}.fleet.${record.kind}${which}`;
}

export const ofKind = <Kind extends JournalRecord['kind']>(records: JournalRecord[], kind: Kind): RecordOf<Kind>[] =>
  records.filter((record): record is RecordOf<Kind> => record.kind === kind);

/** The journal as it was read at `nowMs`. */
export interface Journal {
  nowMs: number;
  /** In the order in which they were written. */
  records: JournalRecord[];
  /** Messages that this release cannot read. */
  unreadable: number;
}
