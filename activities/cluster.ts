import { activityInfo, ApplicationFailure, cancellationSignal } from '@temporalio/activity';
import { describeError } from '../clients/waiting.js';
import { limits } from '../domain/protocol/limits.js';
import { type LookRequest, type LookResult, type Purpose, purposes } from '../domain/protocol/looks.js';
import { cleanText } from '../domain/text/text.js';
import { look, type LookContext } from './look.js';

export type ClusterActivities = Record<Purpose, (request: LookRequest) => Promise<LookResult>>;

/** One clean line for the history, in place of an error with its stack and causes. */
export function asFailure(error: unknown): ApplicationFailure {
  const failure = ApplicationFailure.create({
    message: cleanText(describeError(error), limits.messageBytes),
    type: error instanceof Error ? error.name : 'Error',
  });
  failure.stack = '';
  return failure;
}

export function clusterActivities(context: LookContext): ClusterActivities {
  const activity = (purpose: Purpose) => async (request: LookRequest) => {
    const allowed = { startToCloseMs: activityInfo().startToCloseTimeoutMs, cancelled: cancellationSignal() };
    try {
      const result = await look(
        { ...context, runId: activityInfo().workflowExecution?.runId },
        purpose,
        request,
        allowed,
      );
      return activityInfo().isLocal ? { ...result, request } : result;
    } catch (error) {
      context.metrics.failedLooks.inc({ activity: purpose });
      context.log.warn(
        { cluster: request.name, activity: purpose, why: describeError(error) },
        'a look failed, and will be tried again',
      );
      throw asFailure(error);
    }
  };
  return Object.fromEntries(purposes.map((purpose) => [purpose, activity(purpose)])) as ClusterActivities;
}
