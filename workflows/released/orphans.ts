import {
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  isCancellation,
  proxyActivities,
  rootCause,
  setCurrentDetails,
  setHandler,
} from '@temporalio/workflow';
import { crossOver, listenForCrossOver } from './cross-over.js';
import { runIsFull } from './renewal.js';
import { waits } from './rules/orphan-gate.js';
import { afterLook, type Keeper, nextLook, type OrphanResult } from './rules/orphan-keeper.js';
import { isWellFormed } from './rules/signals.js';
import { formatTime } from './rules/text.js';

/** Holds the timers of one cluster's orphans, and ends when it has none. Each run begins with a look. */
export async function orphans(carried: Keeper): Promise<void> {
  let keeper = carried;
  let woken: boolean;
  setHandler(defineSignal('changed'), () => void (woken = true));
  setHandler(defineSignal<[unknown]>('permit'), (payload) => {
    const signal = { name: 'permit' as const, payload };
    if (!isWellFormed(signal)) return;
    keeper = { ...keeper, permit: signal.payload };
    woken = true;
  });
  setHandler(defineQuery<Keeper>('keeper'), () => keeper);
  const asked = listenForCrossOver();

  do {
    if (asked()) return crossOver(keeper);
    woken = false;
    const { permit } = keeper;
    const result = await look(keeper);
    keeper = afterLook(keeper, result, permit);
    if (woken) continue;
    if (result.progress === 'over') return;
    const { inMs, summary } = nextLook(keeper, result, Date.now());
    setCurrentDetails(details(result, `${formatTime(Date.now() + inMs)} (${summary})`));
    if (inMs > 0) await condition(() => asked() || woken, inMs, { summary });
  } while (!runIsFull());
  return continueAsNew<typeof orphans>(keeper);
}

/** One attempt only: a retry is a new look, which checks everything again. */
async function look({ cluster, memory, permit }: Keeper): Promise<OrphanResult> {
  const deleting = permit !== undefined || memory?.serving === true;
  const activities = proxyActivities<
    Record<'deleteOrphans' | 'reviewOrphans', (request: object) => Promise<OrphanResult>>
  >({
    startToCloseTimeout: 30_000,
    heartbeatTimeout: '10s',
    retry: { maximumAttempts: 1 },
    summary: deleting ? 'check again, and delete the orphans that are due' : 'compare the works, mark and clear',
  });
  try {
    const activity = deleting ? activities.deleteOrphans : activities.reviewOrphans;
    return await activity({ cluster, memory, permit, clockMs: Date.now() });
  } catch (error) {
    if (isCancellation(error)) throw error;
    return { count: 0, progress: 'waiting', wait: 'Failed', problem: rootCause(error) ?? 'unknown failure' };
  }
}

/** Markdown, so a problem's text, which may be an agent's, is left to the activity's result. */
function details({ count, wait }: OrphanResult, next: string): string {
  const lines = [wait !== 'Failed' && `Orphans: ${count}.`, wait && `${wait}: ${waits[wait]}.`, `Next look: ${next}.`];
  return lines.filter(Boolean).join('\n\n');
}
