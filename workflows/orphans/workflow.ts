import { continueAsNew, isCancellation, proxyActivities, rootCause, setCurrentDetails } from '@temporalio/workflow';
import type { OrphanActivities } from '../../activities/orphans/index.js';
import type { OrphansState, OrphanResult } from '../../domain/orphans/state.js';
import { orphanLimits } from '../../domain/orphans/names.js';
import { isWellFormed } from '../../domain/protocol/signals.js';
import { waits } from '../../domain/text/orphan-waits.js';
import { formatTime } from '../../domain/text/text.js';
import { temporalHost } from '../host.js';
import { afterLook, nextLook } from './timekeeping.js';

/** Holds the timers of one cluster's orphans, and ends when it has none. Each run begins with a look. */
export async function orphans(carried: OrphansState): Promise<void> {
  const host = temporalHost();
  let state = carried;
  let woken: boolean;
  host.onSignal('changed', () => void (woken = true));
  host.onSignal('permit', (payload) => {
    const signal = { name: 'permit' as const, payload };
    if (!isWellFormed(signal)) return;
    state = { ...state, permit: signal.payload };
    woken = true;
  });
  host.onQuery('keeper', () => state);

  do {
    woken = false;
    const { permit } = state;
    const result = await look(state);
    state = afterLook(state, result, permit);
    if (woken) continue;
    if (result.progress === 'over') return;
    const { inMs, summary } = nextLook(state, result, Date.now());
    setCurrentDetails(details(result, `${formatTime(Date.now() + inMs)} (${summary})`));
    if (inMs > 0) await host.wait(() => woken, inMs, summary);
  } while (!host.runIsOver());
  return continueAsNew<typeof orphans>(state);
}

/** One attempt only: a retry is a new look, which checks everything again. */
async function look({ cluster, memory, permit }: OrphansState): Promise<OrphanResult> {
  const deleting = permit !== undefined || memory?.serving === true;
  const activities = proxyActivities<OrphanActivities>({
    startToCloseTimeout: orphanLimits.lookTimeoutMs,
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
