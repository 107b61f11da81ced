import { isStatus } from '../clients/kubernetes/errors.js';
import { describeError } from '../clients/waiting.js';
import type { Evidence } from '../domain/liveness/evidence.js';
import { silenceDeadlineMs } from '../domain/liveness/judge.js';
import { decide, type Decision, isVouchedAfterLook, withoutHalfEviction } from '../domain/liveness/look.js';
import { next } from '../domain/liveness/next.js';
import type { Cluster } from '../domain/liveness/policy.js';
import { latestStanding, type Standing } from '../domain/liveness/standing.js';
import { backoffMs } from '../domain/protocol/backoff.js';
import { limits } from '../domain/protocol/limits.js';
import type { LookRequest, LookResult, Purpose } from '../domain/protocol/looks.js';
import { keys } from '../domain/protocol/names.js';
import { type CheckpointInterval, vouchForMs } from '../domain/relay/checkpoint.js';
import { cleanText } from '../domain/text/text.js';
import { readCluster } from '../platforms/cluster.js';
import { marksOf } from '../platforms/marks.js';
import { type ApiReads, mostApiReads, readingOnce } from './api-reads.js';
import { readEvidence, type EvidenceReaders } from './evidence.js';
import type { Entry, Standings } from './standings.js';
import { forImpactRead, tell, type TellContext } from './tell.js';

export interface LookContext extends TellContext {
  standings: Standings;
  readers: EvidenceReaders;
  checkpointInterval: CheckpointInterval;
}

class StaleEvidence extends Error {
  override name = 'StaleEvidence';
}

class TooEarly extends Error {
  override name = 'TooEarly';

  constructor(readonly byMs: number) {
    super(`the grace period has ${byMs} ms to run`);
  }
}

/** Looks, judges and writes. A conflict starts the whole check again, so a late write cannot land over newer truth. */
export async function look(
  context: LookContext,
  purpose: Purpose,
  request: LookRequest,
  allowed: { startToCloseMs: number; cancelled?: AbortSignal },
): Promise<LookResult> {
  // It gives up before Temporal does, so that no attempt is still writing when the next begins.
  const timeout = context.clock.timeout(allowed.startToCloseMs - 1_000);
  const signal = allowed.cancelled ? AbortSignal.any([allowed.cancelled, timeout]) : timeout;
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt(context, purpose, request, signal, attempts === 1);
    } catch (error) {
      if (error instanceof TooEarly) {
        await context.clock.sleep(error.byMs + 1, signal);
        continue;
      }
      const conflict = isStatus(error, 409);
      if (conflict) context.metrics.conflicts.inc();
      if (!(conflict || error instanceof StaleEvidence) || attempts >= limits.conflictAttempts) throw error;
      await context.clock.sleep(context.clock.random() * backoffMs(attempts, 20, 1_000), signal);
    }
  }
}

async function attempt(
  context: LookContext,
  purpose: Purpose,
  request: LookRequest,
  signal: AbortSignal,
  mayWait: boolean,
): Promise<LookResult> {
  const { kube, clock, reading, standings, readers } = context;
  const { platform, defaults } = reading;

  const askedAtMs = clock.monotonicMs();
  const found = await kube.get({ resource: platform.resource, name: request.name }, { signal });
  if (!found) return { outcome: 'gone' };
  const answerMs = clock.monotonicMs() - askedAtMs;

  const cluster = readCluster(reading, found);
  const stored = withoutHalfEviction(
    await standings.read(found),
    request.standing,
    found.metadata.labels?.[keys.state],
  );
  const before = latestStanding(cluster.uid, request.standing, stored);

  // This may be a long read, so it comes before the evidence, which must be fresh.
  const readsData = purpose === 'evict' || before?.dataAtRisk !== undefined;
  const dataAtRisk = readsData
    ? await platform.dataAtRisk?.(kube, cluster.name, forImpactRead(clock, signal))
    : undefined;

  const once = readingOnce(kube, readers, signal);
  const readAndDecide = async (asked: LookRequest): Promise<Decision> => {
    const evidence: Evidence = { ...(await readEvidence(once.readers, cluster, before, signal)), dataAtRisk };
    if (!before && defaults.mode !== 'observe') evidence.marks = marksOf(platform, found);
    if (mayWait && purpose === 'markUnknown' && before) {
      const earlyMs = (silenceDeadlineMs(before, cluster.policy, evidence) ?? Infinity) - evidence.nowMs;
      if (earlyMs > 0 && earlyMs <= limits.earlyLookMs) throw new TooEarly(earlyMs);
    }
    return decideWithControls(once, evidence, (read) => decide(purpose, asked, cluster, stored, read));
  };
  let readAtMs = clock.monotonicMs();
  let decision = await readAndDecide(request);

  // A slow API server makes the evidence too old every time. So the store is read again, with that server's answers kept.
  const tookMs = clock.monotonicMs() - readAtMs;
  if (tookMs > limits.evidenceAgeMs && tookMs < mostApiReads * answerMs + limits.evidenceAgeMs / 2) {
    const permit = request.permit && { ...request.permit, untilMs: request.permit.untilMs + tookMs };
    readAtMs = clock.monotonicMs();
    decision = await readAndDecide({ ...request, permit });
  }
  const { standing, evidence, dropped, transitions } = decision;
  const inIncidents = (standing.incident ?? before?.incident) ? readers.members.inIncidents.size : 0;
  const observed = { cluster, standing, evidence };
  const forMs = vouchForMs(context.checkpointInterval, readers.members.size, cluster.policy.gracePeriodMs);
  const seen = {
    ...observed,
    slow: answerMs > limits.slowAnswerMs || undefined,
    crowded: (standing.incident && inIncidents > limits.largeIncident) || undefined,
    vouchForMs: forMs,
    next: next(observed, isVouchedAfterLook(request, observed), forMs),
  };
  if (dropped)
    return { outcome: 'dropped', ...seen, deliveries: await tell(context, transitions, inIncidents, signal) };

  // A process that was frozen since it read must not act on what it remembers.
  if (clock.monotonicMs() - readAtMs > limits.evidenceAgeMs)
    throw new StaleEvidence('the evidence was too old by the time it was read');
  const mayBeBack = evidence.nowMs < (silenceDeadlineMs(standing, cluster.policy, evidence) ?? Infinity);
  const entry = { object: found, cluster, stored, situation: { mode: defaults.mode, mayBeBack } };
  const { object, written } = await standings.write(entry, standing, signal);
  measureLag(context, before, decision, cluster, clock.monotonicMs() - readAtMs);

  const deliveries = await tell(context, transitions, inIncidents, signal);
  const routine = ['markReady', 'markUnhealthy', 'markUnknown', 'requestEviction'].includes(purpose);
  const reconciles = !routine || request.unfinished || cluster.deleting || standing.terms !== before?.terms;
  const unfinished = reconciles ? await reconcile(context, { ...entry, object }, standing, signal) : undefined;
  return { outcome: written ? 'written' : 'unchanged', ...seen, deliveries, unfinished };
}

/** No eviction happens with the pause unread, or on an approval that only a watch has seen. Other looks read neither. */
async function decideWithControls(
  controls: ApiReads,
  evidence: Evidence,
  decideBy: (evidence: Evidence) => Decision,
): Promise<Decision> {
  const unread = decideBy(evidence);
  if (unread.standing.wait === undefined) return unread;
  const withPause = { ...evidence, paused: await controls.isPaused() };
  const decision = decideBy(withPause);
  const { uid, evictedAtMs } = decision.standing;
  if (evictedAtMs === undefined || !evidence.approval) return decision;
  return decideBy({ ...withPause, approval: (await controls.approvals()).get(uid) });
}

function measureLag(
  { metrics }: LookContext,
  before: Standing | undefined,
  decision: Decision,
  cluster: Cluster,
  tookMs: number,
): void {
  const { standing, evidence } = decision;
  if (!before || before.verdict === 'silent' || standing.verdict !== 'silent') return;
  const deadlineMs = silenceDeadlineMs(before, cluster.policy, evidence) ?? evidence.nowMs;
  metrics.verdictLag.observe(Math.max(0, evidence.nowMs + tookMs - deadlineMs) / 1000);
}

/** The verdict is written by now, so a failure here is only reported, to be tried again. */
async function reconcile(
  context: LookContext,
  { object, cluster, situation }: Entry,
  standing: Standing,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { kube, reading, events, metrics, log } = context;
  try {
    for (const message of cluster.problems ?? [])
      await events.warn(cluster, { reason: 'InvalidSetting', message }, signal);
    if (reading.defaults.mode === 'observe') return undefined;
    const reconciled = await reading.platform.reconcile?.(kube, object, standing, signal, situation);
    for (const warning of reconciled?.warnings ?? []) await events.warn(cluster, warning, signal);
    return reconciled?.unfinished;
  } catch (error) {
    const why = cleanText(describeError(error), limits.messageBytes);
    metrics.failedLooks.inc({ activity: 'tend' });
    log.warn({ cluster: cluster.name, why }, 'work around a cluster failed, and will be tried again');
    return why;
  }
}
