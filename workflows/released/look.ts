import { isCancellation, patched, proxyActivities, proxyLocalActivities, rootCause } from '@temporalio/workflow';
import type { Actor, Input } from './rules/actor.js';
import { localLookTimeoutMs, lookTimeoutMs, type LookRequest, type LookResult, type Purpose } from './rules/look.js';
import { lookRequest } from './rules/plan.js';
import { lookSummary } from './rules/story.js';

type ClusterActivities = Record<Purpose, (request: LookRequest) => Promise<LookResult>>;

/**
 * One attempt only: the rules plan the next, so each failure is in the history and none holds up newer input.
 * In a backlog it is a local activity, which costs Temporal half as much but leaves only its result in the history.
 * An eviction never is, since its attempt must be on record before it is made; nor is a retry, which may hang again.
 */
export async function look(purpose: Purpose, actor: Actor, backlog: boolean): Promise<Input> {
  const startedAtMs = Date.now();
  const options = { retry: { maximumAttempts: 1 }, summary: lookSummary(purpose, actor) };
  const activities =
    backlog && purpose !== 'evict' && !actor.failure && patched('local-looks-in-a-backlog')
      ? proxyLocalActivities<ClusterActivities>({ ...options, startToCloseTimeout: localLookTimeoutMs })
      : proxyActivities<ClusterActivities>({ ...options, startToCloseTimeout: lookTimeoutMs });
  try {
    return { kind: 'looked', purpose, startedAtMs, result: await activities[purpose](lookRequest(actor, startedAtMs)) };
  } catch (error) {
    if (isCancellation(error)) throw error;
    return { kind: 'failed', purpose, message: rootCause(error) ?? 'unknown failure' };
  }
}
