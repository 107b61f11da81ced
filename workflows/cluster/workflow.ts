import type { SearchAttributeUpdatePair } from '@temporalio/common';
import {
  continueAsNew,
  isCancellation,
  proxyActivities,
  proxyLocalActivities,
  rootCause,
  setCurrentDetails,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import type { ClusterActivities } from '../../activities/cluster.js';
import type { WitnessActivities } from '../../activities/witness.js';
import { purposeWords } from '../../domain/protocol/looks.js';
import { witnessTaskQueue } from '../../domain/protocol/names.js';
import { searchAttributes } from '../../domain/protocol/search.js';
import type { ClusterState } from '../../domain/protocol/state.js';
import { codeSpan } from '../../domain/text/text.js';
import { deliver } from '../deliveries.js';
import { temporalHost } from '../host.js';
import { type ClusterHost, runCluster } from './loop.js';

/** One cluster's workflow: its loop, with Temporal's timers, activities and UI. */
export async function cluster(carried: ClusterState): Promise<void> {
  const state = await runCluster(carried, {
    ...temporalHost(),
    look,
    ask,
    deliver: ({ sink, transition }) => deliver(sink, transition),
    show,
  });
  if (state) await continueAsNew<typeof cluster>(state);
}

const look: ClusterHost['look'] = async (purpose, request, { summary, local, timeoutMs }) => {
  const startedAtMs = Date.now();
  const options = { retry: { maximumAttempts: 1 }, summary, startToCloseTimeout: timeoutMs };
  const activities = local
    ? proxyLocalActivities<ClusterActivities>(options)
    : proxyActivities<ClusterActivities>(options);
  try {
    return { kind: 'looked', purpose, startedAtMs, result: await activities[purpose](request) };
  } catch (error) {
    if (isCancellation(error)) throw error;
    return { kind: 'failed', purpose, message: rootCause(error) ?? 'unknown failure' };
  }
};

const witnesses = proxyActivities<WitnessActivities>({
  taskQueue: witnessTaskQueue,
  startToCloseTimeout: '12s',
  retry: { maximumAttempts: 1 },
  summary: "ask the cluster's API server for /livez",
});

const ask: ClusterHost['ask'] = async (name) => {
  try {
    return { kind: 'asked', answer: (await witnesses.askWitness(name)) ?? undefined };
  } catch (error) {
    if (isCancellation(error)) throw error;
    return { kind: 'asked', failure: rootCause(error) ?? 'unknown failure' };
  }
};

/** Search attributes cost an event, so they wait until the workflow has nothing to do. */
const show: ClusterHost['show'] = ({ known, asked, failure }, busy) => {
  const shown = known?.next?.show;
  const lines = [
    shown?.details ?? '- **State:** not enrolled',
    known?.unfinished && `- **Unfinished:** ${codeSpan(known.unfinished.what)}`,
    asked?.failure && `- **Cannot ask its witness:** ${codeSpan(asked.failure)}`,
    failure &&
      `- **Failing:** ${purposeWords[failure.purpose]}, ${failure.attempts} times: ${codeSpan(failure.message)}`,
  ];
  setCurrentDetails(lines.filter(Boolean).join('\n'));
  if (busy || !shown) return;

  const { state, group, nextDeadline } = searchAttributes;
  const current = workflowInfo().typedSearchAttributes;
  const deadline = shown.deadlineMs === undefined ? null : new Date(shown.deadlineMs);
  const updates: SearchAttributeUpdatePair[] = [];
  if (current.get(state) !== shown.state) updates.push({ key: state, value: shown.state });
  if (current.get(group) !== shown.group) updates.push({ key: group, value: shown.group ?? null });
  if (current.get(nextDeadline)?.getTime() !== deadline?.getTime())
    updates.push({ key: nextDeadline, value: deadline });
  if (updates.length > 0) upsertSearchAttributes(updates);
};
