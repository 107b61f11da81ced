import { evictionClaims } from '../../../domain/eviction/permits.js';
import type { Chronicle, Entry } from '../../../domain/history/entries.js';
import type { Approval } from '../../../domain/liveness/evidence.js';
import { decide, isVouchedAfterLook } from '../../../domain/liveness/look.js';
import { next } from '../../../domain/liveness/next.js';
import type { Cluster, Policy } from '../../../domain/liveness/policy.js';
import type { Standing } from '../../../domain/liveness/standing.js';
import { type Input, newClusterState } from '../../../domain/protocol/state.js';
import { Members } from '../../../domain/relay/fleet.js';
import { evidenceOf } from '../../../domain/relay/member.js';
import { Relay } from '../../../domain/relay/relay.js';
import { lookRequest, nextLook, nextQuestionMs, takeIn } from '../../../workflows/cluster/timekeeping.js';

export const T0 = Date.UTC(2030, 0, 1);
export const tickMs = 500;

export const policy: Policy = {
  heartbeatIntervalMs: 10_000,
  gracePeriodMs: 40_000,
  startupGracePeriodMs: 60_000,
  evictionDelayMs: 120_000,
  failureThresholdMs: 30_000,
  recoveryThresholdMs: 0,
  orphanEvictionDelayMs: 'never',
  mode: 'enforce',
  maxHoldMs: 3_600_000,
};

/** What the cluster does, for so many seconds at a time. */
export type Script = ['well' | 'ill' | 'silent', number][];
type Span = [fromSeconds: number, untilSeconds: number];

export interface Troubles {
  /** Looks fail, without writing. */
  failing?: Span;
  /** Looks write, and then fail. */
  losing?: Span;
  paused?: Span;
  deaf?: Span;
  /** The brake is on throughout. */
  massOutage?: boolean;
  holdUntilSeconds?: number;
  /** It has a witness, which answers only then. */
  answers?: Span;
  /** An incident is open then, and closed after. */
  incident?: Span;
  allowed?: { seconds: number; action: 'approve' | 'evict' };
}

/** Plays a script through the relay, the workflow's state machine and the looks, and gives the history. */
export function play(script: Script, settings: Partial<Policy> = {}, troubles: Troubles = {}): Chronicle {
  const hold = troubles.holdUntilSeconds === undefined ? undefined : { untilMs: T0 + troubles.holdUntilSeconds * 1000 };
  const cluster: Cluster = {
    name: 'edge',
    uid: 'u',
    accepted: true,
    deleting: false,
    hold,
    group: 'ap',
    witness: troubles.answers && { url: 'https://edge.example', id: 'w' },
    policy: { ...policy, ...settings },
  };
  const doing = script.flatMap(([what, seconds]) => Array(seconds).fill(what));
  const members = new Members();
  const member = members.upsert(cluster, undefined, false, T0);
  const relay = new Relay(members, {
    checkpointInterval: 'auto',
    brakeThreshold: 'off',
  });
  const approvals = new Map<string, Approval>();
  let state = newClusterState(cluster.name);
  let stored: Standing | undefined;
  let hearing = { sinceMs: T0 - 3_600_000, sinceSeq: 0 };
  const entries: Entry[] = [{ kind: 'started', state, continued: false, runId: 'r', eventId: 1, atMs: T0 }];
  const untilMs = T0 + doing.length * 1000;

  for (let nowMs = T0, seq = 1; nowMs < untilMs; nowMs += tickMs, seq++) {
    const seconds = (nowMs - T0) / 1000;
    const during = (span?: Span) => span !== undefined && seconds >= span[0] && seconds < span[1];
    const feed = (input: Input) => {
      state = takeIn(state, input, nowMs);
      entries.push({ ...input, runId: 'r', eventId: entries.length + 1, atMs: nowMs });
    };
    if (during(troubles.deaf)) hearing = { sinceMs: nowMs + tickMs, sinceSeq: seq + 1 };
    const pulse = { atMs: nowMs, seq, maxGapMs: 2_000, previous: { atMs: nowMs, hearing } } as any;
    if (troubles.massOutage) pulse.brakes = { fleetUntilMs: Infinity, groups: [] };
    if (troubles.incident) {
      const open = { id: 'i-1', causes: [{ rule: 'share', group: 'ap', down: 4, of: 4 }], fromMs: T0 };
      const closed = seconds >= troubles.incident[1] ? [{ id: 'i-1', why: 'repaired' }] : [];
      pulse.incidents = { open: during(troubles.incident) ? [open] : [], closed, down: 4 };
    }
    const { action, seconds: allowedAt } = troubles.allowed ?? {};
    if (action && seconds === allowedAt) {
      approvals.set('u', { action, outageMs: stored!.downSinceMs!, reason: 'it is gone' });
      if (action === 'evict') relay.review(member, 'drift', nowMs);
    }
    const paused = during(troubles.paused);
    const pauseReason = paused ? 'upgrade' : undefined;
    const moment = { nowMs, pulse: during(troubles.deaf) ? undefined : pulse, paused, pauseReason, approvals };

    if (seconds % 10 === 0 && doing[seconds] !== 'silent' && !during(troubles.deaf)) {
      members.hear(member, 'nats', { healthy: doing[seconds] === 'well' }, { epoch: 1, seq, atMs: nowMs });
      relay.onBeat(member, nowMs);
    }
    relay.scan(moment, nowMs);
    for (let out; (out = relay.take(moment, nowMs)); relay.done(out, true, nowMs))
      feed({ kind: 'signal', signal: out.signal });
    if (!state.permit && evictionClaims([member], moment).length > 0)
      feed({ kind: 'signal', signal: { name: 'permit', payload: { version: 1, uid: 'u', untilMs: nowMs + 10_000 } } });

    if (nextQuestionMs(state) <= nowMs) {
      const reply = during(troubles.answers)
        ? ({ says: 'alive', detail: '200' } as const)
        : ({ says: 'none', detail: 'timed out' } as const);
      feed({ kind: 'asked', answer: { ...reply, id: 'w', uid: 'u', atMs: nowMs } });
    }
    const { purpose, atMs } = nextLook(state)!;
    if (atMs > nowMs) continue;
    const request = lookRequest(state, nowMs);
    const { dropped, standing, evidence } = decide(purpose, request, cluster, stored, evidenceOf(member, moment));
    if (!during(troubles.failing)) members.upsert(cluster, (stored = standing), false, nowMs);
    const seen = { cluster, standing, evidence };
    const result = {
      outcome: dropped ? 'dropped' : 'written',
      ...seen,
      next: next(seen, isVouchedAfterLook(request, seen), 790_000),
      vouchForMs: 790_000,
    } as const;
    if (during(troubles.failing) || during(troubles.losing)) feed({ kind: 'failed', purpose, message: 'timed out' });
    else feed({ kind: 'looked', purpose, startedAtMs: nowMs, result: { ...result, deliveries: [] } });
  }
  return { name: cluster.name, entries, untilMs };
}
