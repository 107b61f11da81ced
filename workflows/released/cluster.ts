import { condition, continueAsNew, defineQuery, defineSignal, setHandler } from '@temporalio/workflow';
import { crossOver, listenForCrossOver } from './cross-over.js';
import { look } from './look.js';
import { deliverOutbox } from './outbox.js';
import { runIsFull, runIsOld } from './renewal.js';
import { type Actor, step } from './rules/actor.js';
import { plan } from './rules/plan.js';
import { type ClusterSignal, isWellFormed, tellsOfBacklog } from './rules/signals.js';
import { timerSummary } from './rules/story.js';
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
  const asked = listenForCrossOver();
  deliverOutbox(
    () => actor.outbox,
    (delivery) => (actor = step(actor, { kind: 'delivered', delivery }, Date.now())),
  );

  // Unlike `actor.backlog`, this ends with the next look. Histories replay only if it does.
  for (let lookInBacklog = false; ;) {
    if (inbox.length > 0) lookInBacklog = inbox.some(({ signal }) => tellsOfBacklog(signal));
    for (const { signal, atMs } of inbox.splice(0)) actor = step(actor, { kind: 'signal', signal }, atMs);
    const next = plan(actor);
    if (!next && actor.outbox.length === 0) return;
    if (asked()) return crossOver({ ...actor, review: true });
    // The daily review finds what no watch reports, such as a namespace deleted while the hub was down.
    if (runIsFull()) return continueAsNew<typeof cluster>(runIsOld() ? { ...actor, review: true } : actor);

    const due = next !== undefined && next.atMs <= Date.now();
    show(actor, due);
    if (!next) await condition(() => asked() || inbox.length > 0 || actor.outbox.length === 0);
    else if (!due) {
      const timeoutMs = (next.timerAtMs ?? next.atMs) - Date.now();
      await condition(() => asked() || inbox.length > 0, timeoutMs, { summary: timerSummary(next, actor) });
    } else {
      const input = await look(next.purpose, actor, lookInBacklog);
      actor = step(actor, input, Date.now());
      lookInBacklog = false;
    }
  }
}
