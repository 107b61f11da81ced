import { z } from 'zod';
import type { Beat } from '../liveness/beat.js';
import type { Hearing } from '../liveness/hearing.js';
import type { Timings } from '../liveness/policy.js';
import { limits } from '../protocol/limits.js';
import { parseWith } from '../protocol/wire.js';

/**
 * A cluster with no agent says nothing unless it is asked, so its silence counts only while the hub proves that it is
 * asking. Each answer is such a proof, and so is each miss: a probe that failed while the hub could get out.
 */

const missSchema = z.object({
  /** Why there was no answer. */
  detail: z.string().max(256),
  /** The trouble is the hub's. Such a record proves nothing, and is only there to say why. */
  deaf: z.boolean().optional(),
  /** The proof before this one. */
  previous: z.object({ atMs: z.number(), sinceMs: z.number() }).optional(),
});

export type Miss = z.infer<typeof missSchema>;
export type StoredMiss = Miss & { seq: number; atMs: number };

export function readMiss(stored: { data: Uint8Array; seq: number; atMs: number } | undefined): StoredMiss | undefined {
  const miss = stored && parseWith(missSchema, stored.data);
  return miss && { ...miss, seq: stored.seq, atMs: stored.atMs };
}

/** What the store holds of one cluster's probes. */
export interface Probed {
  sources: { probe?: Beat };
  miss?: StoredMiss;
}

export const probeTimeoutMs = ({ gracePeriodMs }: Timings): number =>
  Math.ceil(Math.min(limits.questionMs, gracePeriodMs / 3));

/** A longer time without a proof is a deaf spell. It is always under the grace period. */
export const probeGapMs = (policy: Timings): number =>
  policy.heartbeatIntervalMs + probeTimeoutMs(policy) + policy.gracePeriodMs / 8;

/** The miss, unless an answer has come since. */
export const lastMiss = ({ sources: { probe }, miss }: Probed): StoredMiss | undefined =>
  miss && miss.atMs >= (probe?.atMs ?? -Infinity) ? miss : undefined;

/** The last proof, and since when the proofs are unbroken. Undefined while the hub is deaf to this cluster. */
export function probeProof(probed: Probed, policy: Timings, nowMs: number): Miss['previous'] {
  const gapMs = probeGapMs(policy);
  const miss = lastMiss(probed);
  const last = miss ?? probed.sources.probe;
  if (!last || miss?.deaf || Math.abs(nowMs - last.atMs) > gapMs) return undefined;
  if (!miss) return { atMs: last.atMs, sinceMs: 0 };
  // From the two store times, so that a miss which lay in a buffer claims nothing.
  const { atMs, previous } = miss;
  const unbroken = previous !== undefined && atMs >= previous.atMs && atMs - previous.atMs <= gapMs;
  return { atMs, sinceMs: unbroken ? Math.min(previous.sinceMs, atMs) : atMs };
}

/** For a cluster with no agent, both the store and the probes must be hearing. */
export function withProbeHearing(
  hearing: Hearing | undefined,
  probed: Probed,
  policy: Timings,
  nowMs: number,
): Hearing | undefined {
  const proof = probeProof(probed, policy, nowMs);
  return hearing && proof && { ...hearing, sinceMs: Math.max(hearing.sinceMs, proof.sinceMs) };
}
