import {
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  isCancellation,
  proxyActivities,
  rootCause,
  setHandler,
} from '@temporalio/workflow';
import type { ClusterActivities } from '../activities/cluster.js';
import { type Actor, type Input, step } from '../domain/actor.js';
import { lookTimeoutMs, type Purpose } from '../domain/look.js';
import { lookRequest, plan } from '../domain/plan.js';
import { type ClusterSignal, isWellFormed } from '../domain/signals.js';
import { lookSummary, timerSummary } from '../domain/story.js';
import { deliverOutbox } from './outbox.js';
import { runIsFull, runIsOld } from './renewal.js';
import { show } from './show.js';

/** One cluster's actor. It feeds signals, timers and results to the rules in domain/, and performs the looks they plan. */
export async function cluster(carried: Actor): Promise<void> {
  let actor = carried;

  // Signals wait here during a look, so that its result, which is older, is always taken in first.
  const inbox: { signal: ClusterSignal; atMs: number }[] = [];
  for (const name of ['heartbeat', 'roster', 'permit'] as const) {
    setHandler(defineSignal<[unknown]>(name), (payload) => {
      const signal = { name, payload };
      if (isWellFormed(signal)) inbox.push({ signal, atMs: Date.now() });
    });
  }
  setHandler(defineQuery<Actor>('actor'), () => actor);
  deliverOutbox(
    () => actor.outbox,
    (delivery) => (actor = step(actor, { kind: 'delivered', delivery }, Date.now())),
  );

  for (;;) {
    for (const { signal, atMs } of inbox.splice(0)) actor = step(actor, { kind: 'signal', signal }, atMs);
    const next = plan(actor);
    if (!next && actor.outbox.length === 0) return;
    // The daily review finds what no watch reports, such as a namespace deleted while the hub was down.
    if (runIsFull()) return continueAsNew<typeof cluster>(runIsOld() ? { ...actor, review: true } : actor);

    const due = next !== undefined && next.atMs <= Date.now();
    show(actor, due);
    if (!next) await condition(() => inbox.length > 0 || actor.outbox.length === 0);
    else if (!due)
      await condition(() => inbox.length > 0, next.atMs - Date.now(), { summary: timerSummary(next, actor) });
    else {
      const input = await look(next.purpose, actor);
      actor = step(actor, input, Date.now());
    }
  }
}

/** One attempt only: the rules plan the next, so each failure is in the history and none holds up newer input. */
async function look(purpose: Purpose, actor: Actor): Promise<Input> {
  const startedAtMs = Date.now();
  const activities = proxyActivities<ClusterActivities>({
    startToCloseTimeout: lookTimeoutMs,
    retry: { maximumAttempts: 1 },
    summary: lookSummary(purpose, actor),
  });
  try {
    return { kind: 'looked', purpose, startedAtMs, result: await activities[purpose](lookRequest(actor, startedAtMs)) };
  } catch (error) {
    if (isCancellation(error)) throw error;
    return { kind: 'failed', purpose, message: rootCause(error) ?? 'unknown failure' };
  }
}
